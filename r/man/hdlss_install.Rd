\name{hdlss_install}
\alias{hdlss_install}
\title{Install the Python Package}
\description{
Installs the Python package that does the computing, in a virtual environment under
\code{tools::R_user_dir("hdlssstat")}. That environment is then used unless \pkg{reticulate} has
been told of another, as by \env{RETICULATE_PYTHON}. Call it again after upgrading the R package.
The old environment is replaced only once the new one works, so an interrupted call changes nothing.
}
\usage{
hdlss_install(source = NULL, python = NULL)
}
\arguments{
\item{source}{the project's git URL, with \code{@} and a tag or commit if wanted, or the folder of a
  clone. By default, the folder, or the URL and commit, from which \pkg{remotes} installed the R
  package. The package is never installed by name: on PyPI that name is not the project's.}
\item{python}{Python 3.11 or later, to make the environment from; by default that of R's own conda
  environment, if it has one, and otherwise that on the \env{PATH}.}
}
\value{The path of the environment's Python, invisibly.}
\examples{
\dontrun{
hdlss_install("~/hdlssstat")
}
}
