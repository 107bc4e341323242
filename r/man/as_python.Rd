\name{as_python}
\alias{as_python}
\title{The Python Results Behind a Fit}
\description{
Gives the Python results object, for use with Python code. \code{\link{hdlss_result}} gives its
tables as R objects. Values passed to it go through
\pkg{reticulate} unguarded, so they lose their names, levels and \code{NA}s.
}
\usage{
as_python(fit)
}
\arguments{
\item{fit}{a fit from \code{\link{hdlss}}.}
}
\value{A \pkg{reticulate} object, which lasts as long as the R process.}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
as_python(fit)$summary()$as_latex()
}
