# Plots. Python hands over each one's marks as tables, which base graphics or ggplot2 then draw.

plot.hdlss <- function(x, kind = NULL, ..., newdata = NULL, y = NULL) {
  draw_figure(fit_figure(x, kind, list(...), newdata, y))
  invisible(x)
}

plot.hdlss_assessment <- function(x, kind = "roc", ...) {
  draw_figure(assessment_figure(x, kind, list(...)))
  invisible(x)
}

plot.hdlss_comparison <- function(x, ...) {
  draw_figure(comparison_figure(x, list(...)))
  invisible(x)
}

plot.hdlss_pooled <- function(x, ...) {
  draw_figure(pooled_figure(x, list(...)))
  invisible(x)
}

autoplot.hdlss <- function(object, kind = NULL, ..., newdata = NULL, y = NULL) {
  as_ggplots(fit_figure(object, kind, list(...), newdata, y))
}

autoplot.hdlss_assessment <- function(object, kind = "roc", ...) {
  as_ggplots(assessment_figure(object, kind, list(...)))
}

autoplot.hdlss_comparison <- function(object, ...) as_ggplots(comparison_figure(object, list(...)))

autoplot.hdlss_pooled <- function(object, ...) as_ggplots(pooled_figure(object, list(...)))

plot_kinds <- function(fit) python_value("plot_kinds", python_results(fit))

fit_figure <- function(fit, kind, options, newdata, y) {
  results <- python_results(fit)
  look <- options[names(options) %in% look_options]
  options[names(look)] <- NULL
  if (!is.null(newdata)) {
    per_row <- names(options) %in% c("batch", "covariates")
    new <- new_samples(fit, newdata, list(batch = options$batch, covariates = options$covariates))
    labels <- python_factor(factor_by_row(new_labels(y, newdata, fit), new$x, "labels"), new$x)
    options <- c(options[!per_row], new$options, list(labels = labels, new = new$frame))
  }
  figure(look, "results", results, kind, python_options(options))
}

assessment_figure <- function(assessment, kind, look) {
  figure(look, "assessment", stored_assessment(assessment, "x"), kind)
}

comparison_figure <- function(comparison, look) {
  stored <- lapply(comparison$assessments, stored_assessment, "x")
  figure(look, "comparison", stored, comparison$scheme)
}

pooled_figure <- function(pooled, look) figure(look, "pooled", python_evidence(pooled))

look_options <- c("main", "xlab", "ylab", "xlim", "ylim", "which")

# A title and panels. Each panel has its `axes`, `layers` of marks, and perhaps a `key`.
figure <- function(look, ...) {
  do.call(refuse_dots, look[!(names(look) %||% character(length(look))) %in% look_options])
  found <- python_value("plot", ...)
  panels <- lapply(found$panels, r_panel, look)
  which <- look[["which"]]
  if (!is.null(which)) {
    if (!is.numeric(which) || length(which) != 1 || !which %in% seq_along(panels)) {
      refuse("`which` must be one panel's number, from 1 to ", length(panels), ".", kind = "option")
    }
    panels <- list(standing_alone(panels[[which]], panels))
  }
  if (length(panels) == 1) panels[[1]]$title <- look[["main"]] %||% panels[[1]]$title
  list(title = look[["main"]] %||% found$title, panels = panels)
}

# The panels of a row share the names on its left and the key on its right.
standing_alone <- function(panel, panels) {
  row <- Filter(function(other) other$row == panel$row, panels)
  panel$axes$y$names <- row[[1]]$axes$y$names
  panel$key <- row[[length(row)]]$key
  panel
}

r_panel <- function(panel, look) {
  panel$layers <- lapply(panel$layers, function(layer) {
    list(kind = layer$kind, marks = r_data_frame(layer$marks))
  })
  if (!is.null(panel$key)) panel$key$entries <- r_data_frame(panel$key$entries)
  for (side in c("x", "y")) {
    axis <- panel$axes[[side]]
    axis$label <- look[[paste0(side, "lab")]] %||% axis$label
    axis$limits <- look[[paste0(side, "lim")]] %||% axis$limits
    panel$axes[[side]] <- axis
  }
  panel
}

# The numbers of rows and columns that the panels take.
panel_grid <- function(panels) {
  c(max(vapply(panels, `[[`, 1, "row")), max(vapply(panels, `[[`, 1, "column")))
}

has_title <- function(title) !identical(title, "")
