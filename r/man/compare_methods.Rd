\name{compare_methods}
\alias{compare_methods}
\alias{permutation_test}
\alias{learning_curve}
\title{Set a Fit Against Other Methods, Chance, or Fewer Samples}
\description{
\code{compare_methods} cross-validates several methods on a fit's data, all on the same folds.
\code{permutation_test} redoes the whole procedure on shuffled labels. \code{learning_curve} redoes
it on part of the samples, to show whether more would help.
}
\usage{
compare_methods(fit, methods = NULL, folds = 10, repeats = 1)

permutation_test(fit, permutations = 99, folds = NULL)

learning_curve(fit, shares = c(0.2, 0.35, 0.5, 0.75, 1))
}
\arguments{
\item{fit}{a fit from \code{\link{hdlss}}. In a comparison, its options of every method, such as
  \code{batch} and \code{max_features}, hold for all; its method's own options hold for none.}
\item{methods}{names of methods; by default all. In a list, an entry may have options, as in
  \code{list(small = list("nsc", threshold = 2), "lda")}. These may override \code{preprocess},
  \code{max_features}, \code{covariates} and others that change no fold.}
\item{folds, repeats}{as for \code{\link{cross_validate}}. A permutation test takes a number,
  and then compares errors. By default it compares a calibrated model's log loss on its own inner
  folds, which is much quicker, and any other model's error in 10 folds.}
\item{permutations}{how many times to shuffle the labels.}
\item{shares}{the shares of each training part to fit to, in 5-fold cross-validation.}
}
\value{
\code{compare_methods} gives a list that prints as a table. It holds the data frames \code{table},
\code{paired_tests} (of the errors) and \code{differences} (of AUC and log loss), and each method's
\code{assessments}.

\code{permutation_test} gives a list with \code{measure}, \code{statistic},
\code{null_distribution} and
\code{pvalue}. \code{learning_curve} gives a data frame.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
compare_methods(fit, list("lda", centroids = list("nsc", threshold = 1)), folds = 5)
permutation_test(fit, permutations = 19, folds = 3)
learning_curve(fit, c(0.2, 1))
}
