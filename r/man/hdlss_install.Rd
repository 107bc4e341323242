\name{hdlss_install}
\alias{hdlss_install}
\title{Install the Python Package}
\description{
Installs the Python package that does the computing, in a virtual environment under
\code{tools::R_user_dir("hdlssstat")}. That environment is then used unless \pkg{reticulate} has
been told of another, as by \env{RETICULATE_PYTHON}. Call it again after upgrading the R package.
}
\usage{
hdlss_install(source = NULL, python = NULL)
}
\arguments{
\item{source}{the project's git URL, with \code{@} and a tag or commit if wanted, or the folder of a
  clone. By default, the URL and commit from which \code{remotes::install_git} installed the R
  package. The package is never installed by name: on PyPI that name is not the project's.}
\item{python}{Python 3.11 or later, to make the environment from; by default that on the
  \env{PATH}.}
}
\value{The path of the environment's Python, invisibly.}
\examples{
\dontrun{
hdlss_install("~/hdlssstat")
}
}
