\name{report}
\alias{report}
\alias{report.hdlss}
\title{Write a Report}
\description{Writes a fit's summary, plots and diagnostics to one file.}
\usage{
report(object, ...)

\method{report}{hdlss}(object, file, ...)
}
\arguments{
\item{object}{a fit from \code{\link{hdlss}}.}
\item{file}{a path that ends in \file{.html} or \file{.pdf}.}
\item{\dots}{must be empty.}
}
\value{The path, invisibly.}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
report(fit, tempfile(fileext = ".html"))
}
