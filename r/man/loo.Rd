\name{loo}
\alias{loo}
\alias{loo.hdlss}
\alias{cross_validate}
\alias{error_estimate}
\alias{evaluate}
\alias{at_prevalence}
\alias{net_benefit_at}
\title{Held-Out Performance}
\description{
\code{loo} and \code{cross_validate} predict each sample, or group, by the whole procedure redone
without it: preprocessing, tuning and calibration. Only the priors keep their full-sample values.
\code{error_estimate} is the one of them that the summary shows. \code{evaluate} uses a test set.
}
\usage{
loo(object, ...)

cross_validate(fit, folds = 10, repeats = 1)

error_estimate(fit)

evaluate(fit, newdata, y = NULL, allow_shift = FALSE, groups = NULL, batch = NULL,
         covariates = NULL, positive = NULL)

at_prevalence(assessment, prevalence)

net_benefit_at(assessment, prevalence)
}
\arguments{
\item{object, fit}{a fit from \code{\link{hdlss}}.}
\item{\dots}{must be empty.}
\item{folds}{the number of stratified folds; or the fold of each sample; or a list of each fold's
  row numbers, such as the \code{folds} of \code{pamr.cv}.}
\item{repeats}{how many times to draw the folds, if they are not given.}
\item{newdata, allow_shift, batch, covariates}{test samples and what goes with them, as for
  \code{\link{predict.hdlss}}.}
\item{y}{their classes, or the name of a column; by default the column that held them in training,
  or the \pkg{pamr} list's \code{y}.}
\item{groups}{their subjects, for which the intervals allow; by default the column that held them in
  training, if the new data have it. \code{FALSE} takes every sample as independent.}
\item{positive}{the class that the test is for; by default the fit's. Of 0/1 or logical labels it
  is 1. No other class is taken as positive unless it is named.}
\item{assessment}{what one of the other functions gave.}
\item{prevalence}{the share of positives among those who would be tested.}
}
\value{
\code{at_prevalence} gives \code{metrics}, with the predictive values, error and calibration in the large
that hold at that prevalence.
\code{net_benefit_at} gives \code{net_benefit}, with the samples weighted to that prevalence.
Both need a positive class, which a table prints above itself and keeps in its \code{heading}
attribute. The others give an assessment: a list that prints as tables, and includes
\item{scheme}{how the predictions were made.}
\item{error_rate, n_errors, nobs}{the share and number misclassified, and the number assessed.}
\item{conf_int}{the 95\% Clopper-Pearson interval of the error rate, widened under
  cross-validation.}
\item{delong_conf_int}{DeLong's 95\% interval of the AUC, as \pkg{pROC} gives it. It is too narrow
  near 1, with few cases and under cross-validation; \code{metrics} has one that covers.}
\item{metrics}{a data frame of estimates with 95\% intervals: error and AUC; and for a
  \code{positive} class, sensitivity, specificity, predictive values, likelihood ratios and
  calibration.}
\item{positive}{the class that those are for, or \code{NULL}.}
\item{roc, net_benefit, risk_calibration, by_batch}{data frames, where they are defined.}
\item{n_uncalled}{the samples that got no call. Measures of the calls leave them out.}
\item{n_dropped, n_unlike, n_seen, n_reference}{of a test set: the samples left out for missing values, those
  called only for \code{allow_shift}, those that were training samples, and those that the model was
  adapted on.}
\item{baseline_error, balanced_error, mean_cost, auc, brier, log_loss, calibration_error}{other
  measures. The Brier score is summed over the classes, and runs from 0 to 2. For two classes it is
  twice \pkg{yardstick}'s.}
\item{confusion}{a table of true by predicted classes. \pkg{caret} expects the transpose, and its
  functions get it from this table or from \code{confusionMatrix(assessment)}. For any other
  package that wants predictions in rows, use \code{t}.}
\item{sensitivity, specificity}{a value for each class.}
\item{observed, class, posterior, fold}{the true class, predicted class, posteriors and fold of each sample
  assessed, one repeat after another.}
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda", subset = c(TRUE, FALSE))
loo(fit)
cross_validate(fit, folds = 5)$error_rate
evaluate(fit, iris[c(FALSE, TRUE), ])$confusion
}
