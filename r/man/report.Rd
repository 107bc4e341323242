\name{report}
\alias{report}
\alias{report.hdlss}
\alias{write_model}
\alias{read_model}
\title{Reports and Model Files}
\description{
\code{report} writes the study's record, for review or filing. \code{write_model} writes a model
file, which \code{read_model}, the Python package and its
command line open. That file knows a formula's finished
features, such as \code{log(x)}, by their names, and does not compute them.
}
\usage{
report(object, ...)

\method{report}{hdlss}(object, file, ..., validation = NULL, about = NULL, evidence = NULL,
  plots = NULL)

write_model(fit, file)

read_model(file)
}
\arguments{
\item{object, fit}{a fit from \code{\link{hdlss}}.}
\item{file}{a path. A report's ends in \file{.html}, \file{.pdf} or \file{.json}.}
\item{validation}{what \code{\link{evaluate}} gave for this fit on another cohort, or a list of those
  that names each cohort.}
\item{about}{named text that only the author can give, such as \code{title} and
  \code{intended_use}. An unknown name is an error that lists the known ones.}
\item{evidence}{a list of what \code{\link{compare_with}}, \code{by_subgroup} or \code{pool_cohorts}
  gave, named by their headings.}
\item{plots}{more kinds of plot for the appendix. \code{"markers"} and \code{"heatmap"} show
  samples' values.}
\item{\dots}{must be empty.}
}
\value{
The path, invisibly. \code{read_model} gives a fit that predicts, summarises and evaluates. What
needs the training data, such as \code{loo}, is an \code{hdlss_undefined_error}.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
report(fit, tempfile(fileext = ".json"))
}
