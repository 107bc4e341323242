\name{hdlss_classifier}
\alias{hdlss_classifier}
\alias{hdlss_method}
\alias{hdlss_threshold}
\alias{hdlss_shrinkage}
\alias{hdlss_engine}
\alias{update.hdlss_classifier}
\title{A Model for tidymodels}
\description{
A \pkg{parsnip} model that \code{\link{hdlss}} fits. Its other options go to \code{set_engine}.
}
\usage{
hdlss_classifier(mode = "classification", engine = "hdlssstat", method = NULL,
                 max_features = NULL, threshold = NULL, shrinkage = NULL, penalty = NULL)

\method{update}{hdlss_classifier}(object, parameters = NULL, method = NULL, max_features = NULL,
       threshold = NULL, shrinkage = NULL, penalty = NULL, fresh = FALSE, ...)

hdlss_method(values = c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"))

hdlss_threshold(range = c(0, 5), trans = NULL)

hdlss_shrinkage(range = c(0.05, 1), trans = NULL)

hdlss_engine(x, y, ...)
}
\arguments{
\item{mode, engine}{these have one value each.}
\item{method, max_features, threshold, shrinkage, penalty}{as for \code{\link{hdlss}}. Each may be
  \code{tune()}. The last three are options of some methods only.}
\item{range, trans}{as for any \pkg{dials} parameter.}
\item{x, y}{features and labels, matched by position.}
\item{values}{the methods to tune over.}
\item{object, parameters, fresh, \dots}{as for any \pkg{parsnip} model.}
}
\details{
A recipe's steps happen before \code{hdlss} sees the data, so the fit's own held-out error does not
redo them. Assess such a workflow by resampling it whole.
}
\value{A model specification. \code{hdlss_method}, \code{hdlss_threshold} and
\code{hdlss_shrinkage} give \pkg{dials} parameters. \code{hdlss_engine} is what \pkg{parsnip} calls:
\code{\link{hdlss}}, without the backticks that a formula puts round names such as \code{HLA-DRB1}.}
\examples{
if (requireNamespace("parsnip", quietly = TRUE)) {
  model <- parsnip::set_engine(hdlss_classifier(method = "lda"), "hdlssstat", priors = "equal")
  predict(parsnip::fit(model, Species ~ ., iris), iris[c(1, 71), ], type = "prob")
}
}
