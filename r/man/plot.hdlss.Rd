\name{plot.hdlss}
\alias{plot.hdlss}
\alias{plot_kinds}
\title{Plot a Fit}
\description{
Draws one of the Python package's plots on the current device, as an image of at least 200 dots an
inch that fills the current figure region.
}
\usage{
\method{plot}{hdlss}(x, kind = NULL, ...)

plot_kinds(fit)
}
\arguments{
\item{x, fit}{a fit from \code{\link{hdlss}}.}
\item{kind}{one of \code{plot_kinds(x)}; by default the plot most typical of the method.}
\item{\dots}{the plot's own options, such as \code{top} for \code{"centroids"} or \code{features}
  for \code{"regions"}. Graphical parameters are not taken.}
}
\value{\code{plot} gives the fit, invisibly. \code{plot_kinds} gives a character vector.}
\examples{
fit <- hdlss(Species ~ ., data = iris, method = "lda")
plot_kinds(fit)
plot(fit, "regions", features = c("Petal.Length", "Petal.Width"))
}
