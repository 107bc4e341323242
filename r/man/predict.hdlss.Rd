\name{predict.hdlss}
\alias{predict.hdlss}
\title{Classify Samples}
\description{Gives the class, the posterior probabilities or the typicality of each sample.}
\usage{
\method{predict}{hdlss}(object, newdata, type = c("class", "posterior", "typicality"), ...,
        min_gap = 0, allow_shift = FALSE)
}
\arguments{
\item{object}{a fit from \code{\link{hdlss}}.}
\item{newdata}{new samples, laid out as the training data were: after a fit to a \pkg{pamr} list,
  a list or a matrix with genes in rows. A vector is one sample. Features are matched by name if
  both sides have names, and else by position. Only those in \code{object$required} are needed. By
  default the training samples, whose predictions flatter the model: see \code{\link{loo}}.}
\item{type}{what to give. A typicality is the chance that a member of the class is more unusual
  than the sample; it is small in every column for a sample that is like no class.}
\item{\dots}{must be empty.}
\item{min_gap}{the class is \code{NA} if the two largest posteriors differ by less than this.}
\item{allow_shift}{whether to predict a wide table that is plainly on another scale than the
  training data, which is otherwise an \code{hdlss_shift_error}. A sample that is plainly unlike the
  training samples is classified, with an \code{hdlss_unlike_row_warning}.}
}
\value{
For \code{"class"}, a factor with the levels of the training labels. Otherwise a matrix with a row
for each sample and a column for each fitted class.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
predict(fit, iris[c(1, 71), ])
predict(fit, iris[c(1, 71), ], type = "posterior")
}
