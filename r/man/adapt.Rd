\name{adapt}
\alias{adapt}
\alias{export}
\title{Take a Locked Model to Another Site}
\description{
\code{adapt} gives a new locked model for a site, a population or a cut-off. \code{export} writes a
model's whole rule as a workbook with live formulas, or as a function in base R.
}
\usage{
adapt(fit, newdata, labels = NULL, mix = NULL, name = NULL, priors = NULL, cutoff = NULL,
      positive = NULL)

export(fit, file)
}
\arguments{
\item{fit}{a fit from \code{\link{hdlss}}, \code{\link{read_model}} or \code{adapt}.}
\item{newdata}{five or more reference samples from the site, with the features in
  \code{fit$required}. Leave it out to change only \code{priors} or \code{cutoff}.}
\item{labels}{each sample's class, the name of a column, or one class for all. Controls alone will
  do. Without \code{mix}, it is by default the column that held the labels in training, and a sample
  whose label is \code{NA} is not used.}
\item{mix}{each class's share among the samples that have no label, by name; or \code{"training"}.}
\item{name}{the site's name, for the record.}
\item{priors}{each class's share in the population for which risks are to be stated. A cut-off that
  was set for a sensitivity or specificity moves with the risks, and so keeps its calls.}
\item{cutoff}{the risk from which a sample is called \code{positive}, or the two ends of a grey
  zone, in which no call is made.}
\item{positive}{the class that \code{cutoff} is for, if the model has none.}
\item{file}{a path that ends in \file{.xlsx} or \file{.R}, and does not exist yet.}
}
\value{
\code{adapt} gives a fit that holds no training data, and whose summary says what it was adapted on.

\code{export} gives \code{file}, invisibly. The file holds the preprocessing, the limits beyond which
no call is made, the cut-offs, the model's hash, and made-up check rows. A model that cannot be
written out whole is an error that says why.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, max_features = 3)
elsewhere <- iris
elsewhere[1:4] <- elsewhere[1:4] + 2
site <- adapt(fit, elsewhere[c(TRUE, FALSE), ], name = "Leeds")
evaluate(site, elsewhere[c(FALSE, TRUE), ])$error_rate

file <- export(site, tempfile(fileext = ".R"))
source(file, local = TRUE)
hdlss_test(elsewhere[c(2, 72), ])
}
