\name{hdlss_result}
\alias{hdlss_result}
\title{Any Table or Figure of a Fit}
\description{Gives a result of the Python package, by its name there, as an ordinary R object.}
\usage{
hdlss_result(fit, name = NULL, ...)
}
\arguments{
\item{fit}{a fit from \code{\link{hdlss}}.}
\item{name}{one of the names that \code{hdlss_result(fit)} lists for the fit's method.}
\item{\dots}{the result's options, such as \code{permutations} for \code{"fdr"}.}
}
\details{
\tabular{ll}{
Any fit \tab \code{"plan"}, \code{"checks"}, \code{"resubstitution"} \cr
With \code{max_features} \tab \code{"panel_path"}, \code{"substitutes"}; \code{"formula"} for the
  default method \cr
With a cut-off \tab \code{"positive_cutoff"} \cr
With \code{covariates} \tab \code{"added_value"}, \code{"covariate_effects"} \cr
\code{"lda"}, \code{"qda"}, \code{"distance"} \tab \code{"means"}, \code{"manova"},
  \code{"univariate"}, \code{"canonical"}, \code{"steps"} \cr
\code{"nsc"} \tab \code{"threshold"}, \code{"path"}, \code{"fdr"} \cr
\code{"logistic"} \tab \code{"params"}, \code{"odds_ratios"}, \code{"penalty"}, \code{"path"},
  \code{"formula"} \cr
A scikit-learn classifier \tab \code{"params"}, \code{"feature_importance"} \cr
\code{"auto"} \tab \code{"members"}, \code{"feature_importance"}
}
A result that a fit does not have is an \code{hdlss_undefined_error} that says why.
}
\value{
A data frame, a vector or a list. A table of numbers alone has its labels as row names; any other
has them as its first columns. The \code{"formula"} prints as tables, and holds \code{scales},
\code{weights} and \code{intercepts}.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
hdlss_result(fit)
hdlss_result(fit, "manova")
}
