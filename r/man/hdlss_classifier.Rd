\name{hdlss_classifier}
\alias{hdlss_classifier}
\alias{hdlss_method}
\alias{update.hdlss_classifier}
\title{A Model for tidymodels}
\description{
A \pkg{parsnip} model that \code{\link{hdlss}} fits. Its other options go to \code{set_engine}.
}
\usage{
hdlss_classifier(mode = "classification", engine = "hdlssstat", method = NULL,
                 max_features = NULL)

\method{update}{hdlss_classifier}(object, parameters = NULL, method = NULL, max_features = NULL,
       fresh = FALSE, ...)

hdlss_method(values = c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"))
}
\arguments{
\item{mode, engine}{these have one value each.}
\item{method, max_features}{as for \code{\link{hdlss}}. Either may be \code{tune()}.}
\item{values}{the methods to tune over.}
\item{object, parameters, fresh, \dots}{as for any \pkg{parsnip} model.}
}
\details{
A recipe's steps happen before \code{hdlss} sees the data, so the fit's own held-out error does not
redo them. Assess such a workflow by resampling it whole.
}
\value{A model specification. \code{hdlss_method} gives the \pkg{dials} parameter for \code{method}.}
\examples{
if (requireNamespace("parsnip", quietly = TRUE)) {
  model <- parsnip::set_engine(hdlss_classifier(method = "lda"), "hdlssstat", priors = "equal")
  predict(parsnip::fit(model, Species ~ ., iris), iris[c(1, 71), ], type = "prob")
}
}
