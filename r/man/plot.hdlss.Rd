\name{plot.hdlss}
\alias{plot.hdlss}
\alias{plot.hdlss_assessment}
\alias{plot.hdlss_comparison}
\alias{autoplot.hdlss}
\alias{autoplot.hdlss_assessment}
\alias{autoplot.hdlss_comparison}
\alias{autoplot.hdlss_pooled}
\alias{plot_kinds}
\title{Plot a Fit, an Assessment or a Comparison}
\description{
\code{plot} draws with base graphics, in the data's coordinates, so that \code{abline} and
\code{points} can add to it. \code{autoplot} gives the same plot for \pkg{ggplot2}. Both show the
numbers of the Python package's plot.
}
\usage{
\method{plot}{hdlss}(x, kind = NULL, ..., newdata = NULL, y = NULL)

\method{plot}{hdlss_assessment}(x, kind = "roc", ...)

\method{plot}{hdlss_comparison}(x, ...)

\method{autoplot}{hdlss}(object, kind = NULL, ..., newdata = NULL, y = NULL)

\method{autoplot}{hdlss_assessment}(object, kind = "roc", ...)

\method{autoplot}{hdlss_comparison}(object, ...)

\method{autoplot}{hdlss_pooled}(object, ...)

plot_kinds(fit)
}
\arguments{
\item{x, object, fit}{a fit from \code{\link{hdlss}}. The first two may also be an assessment, as from
  \code{\link{evaluate}}, or come from \code{\link{compare_methods}} or \code{\link{pool_cohorts}}.}
\item{kind}{one of \code{plot_kinds(x)}; by default the plot most typical of the method. For
  an assessment, \code{"roc"}, \code{"calibration"}, \code{"net_benefit"}, \code{"confusion"} or
  \code{"probabilities"}.}
\item{\dots}{the plot's own options, such as \code{top} for \code{"centroids"} or \code{features}
  for \code{"regions"}. Also \code{main}, \code{xlab}, \code{ylab}, \code{xlim} and \code{ylim}; and
  \code{which}, the number of one panel to show alone.}
\item{newdata, y}{a test set and its labels, as in \code{\link{evaluate}}, for \code{"overview"},
  \code{"markers"} or \code{"heatmap"} to show instead of the training samples.}
}
\details{
A plot of several panels, such as \code{"markers"}, takes the whole page. To add to a panel, or to put
it in a layout, pick it with \code{which}. Classes and features lie at 0, 1, 2 and so on along their
axis. A skewed marker has a log axis. If it has zeros, that axis is linear near zero; R has no such
scale, so there the coordinates are not the marker's values.
}
\value{
\code{plot} gives \code{x}, invisibly. \code{autoplot} gives a \code{ggplot}; or for several panels a
list of them, which prints as one page and which \code{ggsave} takes. \code{plot_kinds} gives a
character vector.
}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
plot_kinds(fit)
plot(fit, "regions", features = c("Petal.Length", "Petal.Width"))
abline(h = 1.75, lty = 2)
if (requireNamespace("ggplot2", quietly = TRUE)) {
  ggplot2::autoplot(fit, "scores") + ggplot2::theme_bw()
}
}
