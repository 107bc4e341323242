\name{hdlss_caret}
\alias{hdlss_caret}
\title{A Model for caret}
\description{
The \code{method} for \code{caret::train}. Other options of \code{\link{hdlss}} go to \code{train}.
}
\usage{
hdlss_caret(method = "auto", tune = NULL)
}
\arguments{
\item{method}{as for \code{\link{hdlss}}.}
\item{tune}{the names of the options to tune. By default \code{"threshold"} for \code{"nsc"},
  \code{"penalty"} for \code{"logistic"}, \code{"shrinkage"} for \code{"lda"} and \code{"qda"}, and
  otherwise \code{"max_features"}. Any option but these four needs a \code{tuneGrid}.}
}
\details{
The best of the resampled figures is optimistic, having been picked from several. The final model's
own held-out error takes the chosen values as given, so it is too. Samples take no weights.
}
\value{A list that describes the model. The \code{finalModel} of \code{train} is an \code{hdlss} fit.}
\examples{
if (requireNamespace("caret", quietly = TRUE)) {
  folds <- caret::trainControl("cv", 2)
  caret::train(Species ~ ., iris, method = hdlss_caret("nsc"), trControl = folds)
}
}
