\name{fitted.hdlss}
\alias{fitted.hdlss}
\alias{model.frame.hdlss}
\alias{model.matrix.hdlss}
\alias{formula.hdlss}
\alias{terms.hdlss}
\alias{update.hdlss}
\title{The Generics of R's Models}
\description{A fit's data, formula and fitted probabilities; and the fit again with changes.}
\usage{
\method{fitted}{hdlss}(object, ...)

\method{model.frame}{hdlss}(formula, ...)

\method{model.matrix}{hdlss}(object, ...)

\method{formula}{hdlss}(x, ...)

\method{terms}{hdlss}(x, ...)

\method{update}{hdlss}(object, formula., ..., evaluate = TRUE)
}
\arguments{
\item{object, formula, x}{a fit from \code{\link{hdlss}}.}
\item{formula.}{changes to the formula, such as \code{. ~ . - age}.}
\item{\dots}{for \code{update}, arguments to change, or to remove with \code{NULL}.}
\item{evaluate}{whether to fit, or only to give the call.}
}
\value{
\code{fitted} gives the posteriors of the samples that were fitted, which flatter the model. After
\code{na.exclude} it has a row of \code{NA} for each sample that was left out.
\code{model.frame} gives their labels, variables, covariates, groups and batches, and
\code{model.matrix} their features. \code{formula} has the dot written out. \code{terms} is R's own,
and overflows on many thousands of columns; \code{update} does not.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
head(fitted(fit))
formula(update(fit, . ~ . - Sepal.Width))
}
