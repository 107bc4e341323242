\name{loo}
\alias{loo}
\alias{loo.hdlss}
\alias{cross_validate}
\alias{evaluate}
\title{Held-Out Performance}
\description{
\code{loo} and \code{cross_validate} predict each sample, or group, by the whole procedure redone
without it: preprocessing, tuning and calibration. Only the priors keep their full-sample values.
\code{evaluate} uses a test set.
}
\usage{
loo(object, ...)

cross_validate(fit, folds = 10, repeats = 1)

evaluate(fit, newdata, y = NULL, allow_shift = FALSE)
}
\arguments{
\item{object, fit}{a fit from \code{\link{hdlss}}.}
\item{\dots}{must be empty.}
\item{folds}{the number of stratified folds; or the fold of each sample; or a list of each fold's
  row numbers, such as the \code{folds} of \code{pamr.cv}.}
\item{repeats}{how many times to draw the folds, if they are not given.}
\item{newdata, allow_shift}{test samples, and whether they may be on another scale, as for
  \code{\link{predict.hdlss}}.}
\item{y}{their classes; by default the formula's response, or the \pkg{pamr} list's \code{y}.}
}
\value{
A list that prints as tables, and includes
\item{scheme}{how the predictions were made.}
\item{error_rate, n_errors, nobs}{the share and number misclassified, and the number assessed.}
\item{conf_int}{the 95\% Clopper-Pearson interval of the error rate, widened under
  cross-validation.}
\item{n_dropped, n_unlike}{of a test set: the samples left out for missing values, and those unlike
  the training samples.}
\item{baseline_error, balanced_error, mean_cost, auc, brier, log_loss, calibration_error}{other
  measures.}
\item{confusion}{a table of true by predicted classes.}
\item{sensitivity, specificity}{a value for each class.}
\item{observed, class, posterior}{the true class, predicted class and posteriors of each sample
  assessed, one repeat after another.}
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda", subset = c(TRUE, FALSE))
loo(fit)
cross_validate(fit, folds = 5)$error_rate
evaluate(fit, iris[c(FALSE, TRUE), ])$confusion
}
