\name{hdlss}
\alias{hdlss}
\alias{hdlssstat}
\alias{hdlssstat-package}
\alias{hdlss.default}
\alias{hdlss.formula}
\alias{hdlss.list}
\title{Fit a Classifier}
\description{
Fits a classifier that stays sound when features far outnumber samples, from a formula, from
features and labels, from a Bioconductor experiment, or from a data list of the \pkg{pamr} package.
}
\usage{
hdlss(x, ...)

\method{hdlss}{formula}(formula, data = NULL, method = "auto", priors = NULL, ...,
      groups = NULL, batch = NULL, covariates = NULL, subset = NULL)

\method{hdlss}{default}(x, y, method = "auto", priors = NULL, ...,
      groups = NULL, batch = NULL, covariates = NULL, assay = NULL)

\method{hdlss}{list}(x, method = "auto", priors = NULL, ...,
      groups = NULL, batch = NULL, covariates = NULL)
}
\arguments{
\item{x}{a numeric matrix, data frame or sparse matrix with samples in rows. Or a
  \code{SummarizedExperiment}, \code{ExpressionSet} or \code{DGEList}; of the last, the counts are
  used, and not \code{norm.factors}. Or a \pkg{pamr} list:
  \code{x} with genes in rows, \code{y}, and optionally \code{geneid}, \code{genenames} and
  \code{samplelabels}.}
\item{y}{the class of each sample: a factor or a vector. If it has names and \code{x} has row
  names, they are matched. Or the name of a column of \code{x} or of its sample table.}
\item{formula}{such as \code{tumour ~ . - id + log(age)}. Factors become indicators of each level
  but the first. A term that learns from all rows, such as \code{scale(x)}, is refused, as it
  would leak into held-out errors.}
\item{data}{a data frame or list of the formula's variables.}
\item{method}{\code{"auto"} (a weighted ensemble), \code{"rank"} (rank profiles), \code{"nsc"}
  (nearest shrunken centroids), \code{"logistic"} (penalised logistic regression), \code{"lda"},
  \code{"qda"}, \code{"distance"} or \code{"mfa"} (marginal Fisher analysis). Or a scikit-learn
  classifier, made through \pkg{reticulate}; write its whole numbers as in \code{5L}.}
\item{priors}{prior probabilities, named by class or in the order of the levels in use; or
  \code{"equal"} or \code{"proportional"}.}
\item{\dots}{the options below, by name.}
\item{groups}{a value for each sample, such as its patient. A group never straddles a
  cross-validation split. In wide data, near-copies are grouped unasked, unless this is
  \code{FALSE}.}
\item{batch}{the run, plate or site of each sample. Its differences are removed inside each fold,
  and held-out figures credit only what separates the classes within batches.}
\item{covariates}{numbers or categories, such as age and stage, that are always in the model and
  never count towards a panel: a data frame, or the values of one covariate.}
\item{assay}{which of an experiment's assays holds the features. It is needed if a
  \code{SummarizedExperiment} has several.}
\item{subset}{the rows to use: a condition, or row numbers or names. As in \code{lda}, a condition
  sees the columns, then the variables of the function that wrote the formula.}
}
\section{Naming columns}{
\code{groups}, \code{batch} and \code{covariates} may name columns of \code{data}, of a data frame
\code{x} or of an experiment's sample table, or elements of a \pkg{pamr} list:
\code{batch = "site"}, \code{covariates = c("age", "stage")} or \code{covariates = ~ age + stage}.
Beside a formula the quotes may be left out. These columns are then no features, and are looked for
in new data under the same names.
}
\section{Options of every method}{
\describe{
\item{\code{missing}}{\code{"raise"} (the default) makes \code{NA} an error. \code{"drop"} leaves
  incomplete samples out of the fit, and predicts \code{NA} for a sample that lacks a feature.
  \code{"impute"} fills gaps in inside each fold, and in new data.}
\item{\code{na.action}}{\code{na.omit} and \code{na.exclude} mean \code{missing = "drop"}, and
  \code{na.fail} means \code{"raise"}. As for \code{lm}, \code{fitted(fit)} and \code{predict(fit)}
  lack the incomplete samples after \code{na.omit}, and are \code{NA} for them after
  \code{na.exclude}.}
\item{\code{max_features}}{the most features that the model may need, or \code{"auto"}.}
\item{\code{include}}{the names of features that the panel must hold. They count towards its size.}
\item{\code{positive}}{the class that a diagnostic test is for; of 0/1 or logical labels, 1.}
\item{\code{sensitivity}, \code{specificity}}{one of them sets a cut-off from held-out scores. Both
  set two, with no call between them.}
\item{\code{confidence}}{the share of studies in which those targets are to be met.}
\item{\code{cutoff}}{a risk to call \code{positive} from, or the two ends of a grey zone.}
\item{\code{costs}}{the cost of missing each class, or a matrix of true by predicted classes.}
\item{\code{preprocess}}{steps that are redone in every fold, as in
  \code{list("log", list("screen", 500))}: \code{"counts"}, \code{"log"}, \code{"standardize"},
  \code{list("screen", n)} and \code{list("pca", n)}.}
\item{\code{calibrate}}{\code{"auto"} (the default) calibrates the posteriors on held-out samples
  unless the rule is given in full, when they are those of \pkg{pamr} or \pkg{MASS}. \code{TRUE}
  and \code{FALSE} override that.}
\item{\code{seed}}{fixes the folds; 0 by default. \code{set.seed} has no effect.}
\item{\code{n_jobs}}{the number of workers for folds; -1 is every core.}
}
}
\section{Main options of each method}{
\tabular{ll}{
\code{"rank"} \tab \code{metric}, \code{ranks}, \code{pooling}, \code{landmarks} \cr
\code{"nsc"} \tab \code{threshold}, \code{offset_percent}, \code{sign_contrast},
  \code{threshold_scale}, \code{hetero} \cr
\code{"logistic"} \tab \code{penalty} and \code{l1_ratio}, which are \pkg{glmnet}'s \code{lambda} and
  \code{alpha} \cr
\code{"lda"}, \code{"qda"} \tab \code{shrinkage}, \code{estimator}, \code{prediction},
  \code{stepwise} \cr
\code{"distance"} \tab \code{covariance}, \code{shrinkage}, \code{weights}, \code{kernel} \cr
\code{"mfa"} \tab \code{n_components}, \code{k1}, \code{k2}, \code{penalty}
}
They are those of the Python package. An unknown option is an error that lists the known ones.
}
\section{Saving}{
A fit holds its training data, so share it only where the data may go. It also holds the fitted
rule, from which classes, posteriors and coefficients come after \code{\link{readRDS}}. The first
call of anything else, such as \code{summary}, fits the data again; if that no longer gives the same
posteriors, it is an error, unless another release saved the fit: the saved rule then stands. A fit
whose metric or kernel is a function is always fitted again, as is a scikit-learn classifier whose rule
has no model file. Such a classifier is kept, unfitted, as a Python pickle, which can run code: open
only fits that you trust.
}
\section{Python}{
Python is found as \pkg{reticulate} finds it, starting with the environment variable
\env{RETICULATE_PYTHON} and ending with that of \code{\link{hdlss_install}}, then the \env{PATH}.
None is downloaded.
}
\section{Conditions}{
Errors have the class \code{hdlss_error}, and one of \code{hdlss_data_error},
\code{hdlss_option_error}, \code{hdlss_undefined_error}, \code{hdlss_setup_error},
\code{hdlss_restore_error} and \code{hdlss_python_error}. New data on another scale give a data
error that is also an \code{hdlss_shift_error}. Python's warnings have the class
\code{hdlss_warning}; that of a sample unlike the training samples is also an
\code{hdlss_unlike_row_warning}, and that of features that new data lack an
\code{hdlss_absent_feature_warning}. \code{\link{write_model}} gives an
\code{hdlss_training_rows_warning} if the file holds values of the training samples.
}
\value{
A list of class \code{hdlss}, which includes
\item{classes}{the levels that were fitted.}
\item{counts, priors}{the size and the prior probability of each class.}
\item{required}{the features that new data must hold.}
\item{x, y, groups, batch, covariates}{the training data, with samples in rows.}
\item{omitted}{the numbers of the rows that were left out for missing values.}
\item{na.action}{those rows as \code{lm} records them, if \code{na.action} left any out.}
\item{call}{the call, for \code{\link{update}}.}
}
\seealso{
\code{\link{predict.hdlss}}, \code{\link{summary.hdlss}}, \code{\link{loo}},
\code{\link{plot.hdlss}}, \code{\link{diagnostics}}, \code{\link{report}},
\code{\link{hdlss_result}}, \code{vignette("diagnostic-test", "hdlssstat")}
}
\examples{
hdlss(Species ~ ., data = iris, method = "lda")

khan <- khan_data()
hdlss(khan$x, khan$y, method = "rank")
hdlss(list(x = t(khan$x), y = khan$y), method = "nsc", threshold = 4.34)

hdlss(Species ~ ., iris, method = "logistic", penalty = 0.05, l1_ratio = 0.5)
hdlss(Species ~ ., iris, method = "lda", max_features = 2, include = "Sepal.Width")$required
hdlss(Species ~ ., iris, method = reticulate::import("sklearn.naive_bayes")$GaussianNB())
}
