\name{summary.hdlss}
\alias{summary.hdlss}
\alias{print.hdlss}
\alias{coef.hdlss}
\alias{nobs.hdlss}
\alias{selected_features}
\title{Describe a Fit}
\description{The summary of a fit, with its held-out error; its coefficients; its features.}
\usage{
\method{summary}{hdlss}(object, ...)

\method{print}{hdlss}(x, ...)

\method{coef}{hdlss}(object, ...)

\method{nobs}{hdlss}(object, ...)

selected_features(fit)
}
\arguments{
\item{object, x, fit}{a fit from \code{\link{hdlss}}.}
\item{\dots}{not used.}
}
\value{
\code{summary} gives a list that prints and knits as tables. It holds \code{error_estimate} (an assessment
as from \code{\link{loo}}), \code{tables} (data frames of the text shown), \code{lead} (its
first lines), \code{notes} and \code{text}.

\code{coef} gives a matrix: the scalings for \code{"lda"}, the shrunken centroids for
\code{"nsc"}, the class centres for \code{"qda"} and \code{"distance"}, the projection for
\code{"mfa"}, the mean profiles for \code{"rank"}, and the members' weights for \code{"auto"}.

\code{nobs} gives the number of samples fitted.

\code{selected_features} gives a data frame of the features that survive in a fit by \code{"nsc"},
strongest first, with each class's score, the threshold at which the feature drops out, and the
share of cross-validation folds that select it. For \code{"auto"} it gives the most important
features. A \pkg{pamr} list's \code{genenames} are added, if its gene ids are unique.
}
\examples{
khan <- khan_data()
fit <- hdlss(khan$x, khan$y, method = "nsc", threshold = 4.34)
summary(fit)
head(coef(fit))
head(selected_features(fit))
}
