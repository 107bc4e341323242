\name{compare_with}
\alias{compare_with}
\alias{by_subgroup}
\alias{pool_cohorts}
\alias{left_out}
\alias{weighted_kappa}
\alias{plot.hdlss_pooled}
\title{Comparisons, Subgroups and Pooled Cohorts}
\description{
Set an assessment against another or against a marker, measure it within subgroups, or pool it over
cohorts. Each works on a test set and on held-out predictions, and allows for groups.
}
\usage{
compare_with(assessment, other, cutoff = NULL, direction = NULL)

by_subgroup(assessment, values)

pool_cohorts(cohorts, measure = "auc")

left_out(assessment)

weighted_kappa(assessment, weights = "quadratic")

\method{plot}{hdlss_pooled}(x, ...)
}
\arguments{
\item{assessment}{an assessment, as from \code{\link{evaluate}} or \code{\link{error_estimate}}.}
\item{other}{another assessment of the same samples, or each sample's value of a marker or score
  for the positive class.}
\item{cutoff}{the value from which the marker calls a sample positive. A logical one needs none.}
\item{direction}{\code{"higher"} or \code{"lower"}: which values of the marker mean positive. By
  default it is the higher, and a marker that plainly runs the other way is refused.}
\item{values}{each sample's subgroup. Named values are matched to the samples by name.}
\item{cohorts}{a named list of assessments; or a fit with \code{batch}, or its held-out assessment,
  whose batches are each left out in turn.}
\item{measure}{\code{"auc"}, \code{"error"}, \code{"sensitivity"} or \code{"specificity"}.}
\item{weights}{\code{"quadratic"} or \code{"linear"}. The labels must be an ordered factor.}
\item{x}{a result of \code{pool_cohorts}.}
\item{\dots}{not used.}
}
\value{
\code{compare_with} gives a data frame of the paired \code{difference} in each measure, with its
\code{lower} and \code{upper} 95\% limits. \code{by_subgroup} gives one with a row for each subgroup
and measure, and the \code{pvalue} of a test that the subgroups differ. Each prints its attribute
\code{notes}, which counts the samples without a call and says why a measure is undefined.

\code{pool_cohorts} gives a list with the \code{table} of the cohorts, their random-effects mean and
the prediction for a new one; and their \code{heterogeneity}. \code{plot} draws its forest plot.
All three can go into a \code{\link{report}} as \code{evidence}.

\code{left_out} gives the assessment in which each batch is predicted by a fit to the others.
\code{weighted_kappa} gives the estimate and its limits.
}
\examples{
khan <- khan_data()
fit <- hdlss(khan$x, khan$y, method = "nsc", threshold = 4.34, positive = "EWS")
external <- evaluate(fit, khan$test_x, khan$test_y)
compare_with(external, khan$test_x[, "V1389"], cutoff = 0.5)
by_subgroup(external, rep(c("F", "M"), 10))
}
