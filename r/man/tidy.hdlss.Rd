\name{tidy.hdlss}
\alias{tidy}
\alias{glance}
\alias{augment}
\alias{tidy.hdlss}
\alias{tidy.hdlss_assessment}
\alias{tidy.hdlss_comparison}
\alias{glance.hdlss}
\alias{glance.hdlss_assessment}
\alias{augment.hdlss}
\alias{as.data.frame.hdlss_assessment}
\alias{as.data.frame.hdlss_comparison}
\title{Results as Data Frames}
\description{Methods for the generics of \pkg{broom}, with its column names.}
\usage{
\method{tidy}{hdlss}(x, ...)

\method{tidy}{hdlss_assessment}(x, ...)

\method{glance}{hdlss}(x, ...)

\method{augment}{hdlss}(x, newdata, ...)

\method{as.data.frame}{hdlss_assessment}(x, ...)
}
\arguments{
\item{x}{a fit; an assessment, as from \code{\link{loo}}; or a comparison.}
\item{newdata}{as for \code{\link{predict.hdlss}}. By default the training samples, whose
  predictions flatter the model; \code{as.data.frame(error_estimate(x))} has held-out ones.}
\item{\dots}{for \code{augment}, passed to \code{predict}. Otherwise not used.}
}
\value{
\code{tidy} has a row for each cell of a fit's \code{coef}, each metric of an assessment, or each
method of a comparison. \code{glance} has one row; a fit's has its held-out performance.
Its error leaves out the \code{n_uncalled} samples that got no call.
An assessment's metrics come with their \code{positive} class. \code{brier} is summed over the
classes, so for two it is twice \pkg{yardstick}'s.

\code{augment} adds \code{.pred_class}, and a \code{.pred_} column for each class, to a data frame
or to an experiment's sample table. \code{as.data.frame} has those columns for each sample of an
assessment, with its true class and any fold.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
glance(fit)
tidy(loo(fit))
augment(fit, iris[c(1, 71), ])
}
