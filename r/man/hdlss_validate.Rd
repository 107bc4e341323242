\name{hdlss_validate}
\alias{hdlss_validate}
\alias{hdlss_verify}
\alias{print.hdlss_validation}
\title{Qualify the Installation}
\description{
\code{hdlss_validate} checks this package, and the Python package under it, against R's own
packages and other known answers, and writes a report that can be filed. It takes a few minutes.
\code{hdlss_verify} checks later that the report is unedited and that nothing installed has changed.
}
\usage{
hdlss_validate(dir, recorded = FALSE, data = NULL, ...)
hdlss_verify(dir)
}
\arguments{
\item{dir}{the folder for \file{validation.html}, \file{validation.pdf} and \file{validation.json}.
  It is made if need be, and one that cannot be written is refused before the run. An earlier report
  moves to a subfolder.}
\item{recorded}{whether to check the Python package against stored R output. Otherwise this R gives
  the expected values, and needs the packages \pkg{pamr}, \pkg{MASS}, \pkg{klaR} and \pkg{pROC}.
  Stored output stands in for any other package that is not installed, and the report says which.
  This package's own cases always run in this R, and need \pkg{MASS}.}
\item{data}{the path of a file of your own, on which the methods are checked too. R reads it a second
  time where it can, and the report says so where it cannot. It needs \code{recorded = FALSE}.}
\item{\dots}{how to read that file: \code{label}, the name of the column of classes, and any other
  option of Python's \code{hs.read}, such as \code{sample_sheet}.}
}
\details{
The cases see neither your variables nor your options, and leave your random numbers as they were.
The Python package rpy2 is not needed.

The report is evidence for your own validation. It is not an approval or a certification.
}
\value{
A list that prints as a short summary.
\item{passed}{\code{TRUE} or \code{FALSE}. A run that does not pass is no error, so a script must
  look at this.}
\item{verdict}{\code{"passed"}, \code{"failed"} or \code{"incomplete"}.}
\item{concerns}{a character vector of all that stands between the result and a pass.}
\item{facts}{a named character vector of the totals, and of the \code{Seal} to copy onto a signed
  record.}
\item{text}{the summary.}
}
\examples{
hdlss_verify(tempfile())$concerns
\dontrun{
stopifnot(hdlss_validate("report")$passed)
hdlss_validate("report", data = "train.csv", label = "tumour")
hdlss_verify("report")
}
}
