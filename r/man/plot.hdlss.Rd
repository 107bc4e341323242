\name{plot.hdlss}
\alias{plot.hdlss}
\alias{plot.hdlss_assessment}
\alias{plot.hdlss_comparison}
\alias{plot_kinds}
\title{Plot a Fit, an Assessment or a Comparison}
\description{
Draws one of the Python package's plots on the current device, as an image of at least 200 dots an
inch that fills the current figure region.
}
\usage{
\method{plot}{hdlss}(x, kind = NULL, ..., newdata = NULL, y = NULL)

\method{plot}{hdlss_assessment}(x, kind = "roc", ...)

\method{plot}{hdlss_comparison}(x, ...)

plot_kinds(fit)
}
\arguments{
\item{x, fit}{a fit from \code{\link{hdlss}}. \code{x} may also be an assessment, as from
  \code{\link{evaluate}}, or come from \code{\link{compare_methods}}.}
\item{kind}{one of \code{plot_kinds(x)}; by default the plot most typical of the method. For
  an assessment, \code{"roc"}, \code{"calibration"}, \code{"net_benefit"}, \code{"confusion"} or
  \code{"probabilities"}.}
\item{\dots}{the plot's own options, such as \code{top} for \code{"centroids"} or \code{features}
  for \code{"regions"}. Graphical parameters are not taken.}
\item{newdata, y}{a test set and its labels, as in \code{\link{evaluate}}, for \code{"overview"},
  \code{"markers"} or \code{"heatmap"} to show instead of the training samples.}
}
\value{\code{plot} gives \code{x}, invisibly. \code{plot_kinds} gives a character vector.}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
plot_kinds(fit)
plot(fit, "regions", features = c("Petal.Length", "Petal.Width"))
}
