# Matplotlib's plots, drawn on the current R device.

plot.hdlss <- function(x, kind = NULL, ..., newdata = NULL, y = NULL) {
  results <- python_results(x)
  options <- list(...)
  if (!is.null(newdata)) {
    per_row <- names(options) %in% c("batch", "covariates")
    new <- new_samples(x, newdata, list(batch = options$batch, covariates = options$covariates))
    labels <- python_factor(factor_by_row(new_labels(y, newdata, x), new$x, "labels"), new$x)
    options <- c(options[!per_row], new$options, list(labels = labels, new = new$frame))
  }
  draw("plot_results", results, kind, python_options(options))
  invisible(x)
}

plot.hdlss_assessment <- function(x, kind = "roc", ...) {
  refuse_dots(...)
  draw("plot_assessment", stored_assessment(x, "x"), kind)
  invisible(x)
}

plot.hdlss_comparison <- function(x, ...) {
  refuse_dots(...)
  draw("plot_comparison", lapply(x$assessments, stored_assessment, "x"), x$scheme)
  invisible(x)
}

plot_kinds <- function(fit) python_value("plot_kinds", python_results(fit))

draw <- function(name, ...) {
  inches <- graphics::par("fin")
  # Vector devices report 72 dots an inch, which would print blurred.
  dpi <- max(200, grDevices::dev.size("px") / grDevices::dev.size("in"))
  found <- python_value(name, ..., inches * dpi)
  size <- as.integer(found$size)
  picture <- structure(as.vector(found$pixels), dim = size, class = "nativeRaster", channels = 4L)

  margins <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(margins))
  graphics::plot.new()
  graphics::plot.window(c(0, size[2]), c(0, size[1]), xaxs = "i", yaxs = "i", asp = 1)
  graphics::rasterImage(picture, 0, 0, size[2], size[1])
}
