\name{predict.hdlss}
\alias{predict.hdlss}
\alias{explain}
\alias{explain.hdlss}
\title{Classify Samples}
\description{
\code{predict} gives each sample's class, posterior probabilities, prediction set or scores.
\code{explain} gives each feature's part in its call.
}
\usage{
\method{predict}{hdlss}(object, newdata,
        type = c("class", "posterior", "typicality", "prob", "set", "scores",
                 "distances", "atypical", "unlike"),
        ..., batch = NULL, covariates = NULL, min_gap = 0, level = 0.9, alpha = 0.01,
        allow_shift = FALSE)

\method{explain}{hdlss}(x, newdata, ..., batch = NULL, covariates = NULL, allow_shift = FALSE)
}
\arguments{
\item{object, x}{a fit from \code{\link{hdlss}}.}
\item{newdata}{new samples, laid out as the training data were: after a fit to a \pkg{pamr} list,
  a list or a matrix with genes in rows. A vector is one sample, and an experiment serves for any
  fit. Features are matched by name if both sides have names, and else by position. Only those in
  \code{object$required} are needed; with \code{missing = "impute"}, absent ones are filled in, with
  a warning. By default the training samples, whose predictions flatter the model: see
  \code{\link{loo}}.}
\item{type}{what to give; see below.}
\item{\dots}{must be empty.}
\item{batch}{each sample's batch, the name of a column, or one name for all. By default the column
  that held it in training, if the new data have it; \code{FALSE} for none. A fit with batches needs
  one of those: for any other, \code{\link{adapt}} the model.}
\item{covariates}{those of the model, unless \code{newdata} holds them.}
\item{min_gap}{the class is \code{NA} if the two largest posteriors differ by less than this.}
\item{level}{the share of samples whose set should hold their true class.}
\item{alpha}{a sample is atypical if none of its typicalities reaches this.}
\item{allow_shift}{whether to classify samples that are plainly unlike the training samples. They
  otherwise get \code{NA}, with an \code{hdlss_unlike_row_warning}, and a whole table on another
  scale is an \code{hdlss_shift_error}. It also scores samples without their \code{batch}, uncorrected.}
}
\value{
A value, or a row of a matrix, for each sample:
\item{class}{a factor with the levels of the training labels; \code{NA} where no call is made.}
\item{posterior, prob}{the probability of each class.}
\item{typicality}{the chance that a member of each class is more unusual than the sample. It is
  small in every column for a sample that is like no class.}
\item{set}{\code{TRUE} for each class that cannot be ruled out.}
\item{scores}{discriminant scores for \code{"lda"}, the embedding for \code{"mfa"}, and profiles for
  \code{"rank"}.}
\item{distances}{squared distances to each class, for \code{"qda"} and \code{"distance"}.}
\item{atypical}{whether the sample is unlike every class.}
\item{unlike}{why the sample gets no call, in words, or \code{""}.}

\code{explain} gives a matrix of samples by features and covariates: the parts of the log odds of
the call against the next likeliest class. Its attribute \code{"odds"} has those two classes, and
the \code{baseline} that completes the sum. It is defined for rules that add up a term for each
feature, such as \code{"nsc"}, \code{"lda"} and the default with \code{max_features}.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
predict(fit, iris[c(1, 71), ])
predict(fit, iris[c(1, 71), ], type = "posterior")
predict(fit, iris[c(1, 71), ], type = "set", level = 0.98)
explain(fit, iris[c(1, 71), ])
}
