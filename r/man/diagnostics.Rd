\name{diagnostics}
\alias{diagnostics}
\alias{diagnostics.hdlss}
\title{Check a Fit's Assumptions}
\description{Tests normality in each class, and equality of the classes' covariances.}
\usage{
diagnostics(object, ...)
}
\arguments{
\item{object}{a fit from \code{\link{hdlss}}.}
\item{\dots}{must be empty.}
}
\value{
A list that prints as tables, and includes
\item{verdict, pvalue}{one sentence on normality, and the smallest Holm-adjusted p-value.}
\item{normality}{a data frame of the Mardia, Henze-Zirkler and Shapiro-Wilk tests. A test that
  does not apply has \code{NA} and a \code{reason}.}
\item{box_m}{a data frame of Box's M tests.}
\item{tables}{the method's other diagnostics, as data frames.}
}
\examples{
checks <- diagnostics(hdlss(Species ~ ., data = iris, method = "lda"))
checks$verdict
checks$box_m
}
