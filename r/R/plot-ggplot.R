# A figure's marks, as ggplot2 objects.

utils::globalVariables(".data")

# Panels have their own scales, labels and keys, which facets cannot, so each is a plot.
as_ggplots <- function(figure) {
  plots <- lapply(figure$panels, as_ggplot)
  if (length(plots) == 1) {
    return(plots[[1]])
  }
  small <- ggplot2::theme(
    text = ggplot2::element_text(size = 8), legend.key.size = grid::unit(0.7, "lines")
  )
  plots <- lapply(plots, `+`, small)
  structure(plots, title = figure$title, shape = panel_grid(figure$panels), class = "hdlss_plots")
}

print.hdlss_plots <- function(x, ...) {
  grid::grid.newpage()
  grid::grid.draw(x)
  invisible(x)
}

grid.draw.hdlss_plots <- function(x, recording = TRUE) {
  shape <- attr(x, "shape")
  title <- attr(x, "title")
  heading <- grid::unit(has_title(title) * (line_count(title) + 0.5), "lines")
  heights <- grid::unit.c(heading, grid::unit(rep(1, shape[1]), "null"))
  layout <- grid::grid.layout(shape[1] + 1, shape[2], heights = heights)
  grid::pushViewport(grid::viewport(layout = layout))
  on.exit(grid::popViewport())
  grid::grid.text(title, gp = grid::gpar(fontsize = 11), vp = grid::viewport(layout.pos.row = 1))
  for (i in seq_along(x)) {
    place <- arrayInd(i, rev(shape))
    print(x[[i]], vp = grid::viewport(layout.pos.row = place[2] + 1, layout.pos.col = place[1]))
  }
}

as_ggplot <- function(panel) {
  axes <- panel$axes
  label <- function(text) if (has_title(text)) text
  ggplot2::ggplot() +
    lapply(panel$layers, function(layer) ggplot_layer(layer$kind, layer$marks)) +
    ggplot_key(panel$key) +
    ggplot_scale(ggplot2::scale_x_continuous, axes$x, axes$top) +
    ggplot_scale(ggplot2::scale_y_continuous, axes$y, axes$right) +
    ggplot2::coord_cartesian(axes$x$limits, axes$y$limits, expand = FALSE) +
    ggplot2::labs(title = label(panel$title), x = label(axes$x$label), y = label(axes$y$label))
}

# Sizes come in points, and ggplot2 has a unit for each kind of mark.
ggplot_layer <- function(kind, marks) {
  place <- ggplot2::aes(.data$x, .data$y, group = .data$group)
  colour <- marks$colour
  switch(kind,
    points = ggplot2::geom_point(
      place, marks,
      colour = colour, fill = colour, shape = marks$shape, size = marks$size / 2.8, na.rm = TRUE
    ),
    lines = ggplot2::geom_path(
      place, marks,
      colour = colour, linetype = marks$dashes, linewidth = marks$width / 2.13, na.rm = TRUE
    ),
    polygons = ggplot2::geom_polygon(place, marks, fill = colour),
    rectangles = ggplot2::geom_rect(
      ggplot2::aes(xmin = .data$x, xmax = .data$xend, ymin = .data$y, ymax = .data$yend), marks,
      fill = colour, colour = colour, linewidth = 0.2
    ),
    text = ggplot2::geom_text(
      place, marks,
      label = marks$label, colour = colour, vjust = marks$rise, size = marks$size / ggplot2::.pt
    )
  )
}

ggplot_scale <- function(scale, axis, opposite) {
  unnamed <- ggplot2::waiver()
  ticks <- function(axis) {
    if (is.null(axis$names)) {
      return(list())
    }
    list(breaks = as.double(axis$at), labels = as.character(axis$names))
  }
  second <- if (!is.null(opposite)) {
    name <- if (has_title(opposite$label)) opposite$label
    do.call(ggplot2::dup_axis, c(list(name = name), ticks(opposite)))
  }
  crowded <- if (length(axis$names) > 25) {
    small <- ggplot2::element_text(size = 220 / length(axis$names))
    ggplot2::theme(axis.text.x = small, axis.text.y = small)
  }
  do.call(scale, c(ticks(axis), list(
    transform = if (axis$log) "log10" else if (diff(axis$limits) < 0) "reverse" else "identity",
    guide = ggplot2::guide_axis(angle = if (isTRUE(axis$upright)) 90 else unnamed, theme = crowded),
    sec.axis = second %||% unnamed
  )))
}

# The marks have their colours already, so the legend comes from layers that draw nothing.
ggplot_key <- function(key) {
  if (is.null(key)) {
    return(NULL)
  }
  entries <- key$entries
  rows <- data.frame(x = NA_real_, y = NA_real_, entry = factor(seq_len(nrow(entries))))
  mapping <- ggplot2::aes(.data$x, .data$y, colour = .data$entry)
  look <- list(shape = entries$shape, linetype = entries$dashes, fill = entries$colour, size = 3)
  list(
    ggplot2::geom_path(mapping, rows[rep(seq_len(nrow(rows)), 2), ], na.rm = TRUE),
    ggplot2::geom_point(mapping, rows, na.rm = TRUE),
    ggplot2::scale_colour_manual(
      name = if (has_title(key$title)) key$title, values = entries$colour, labels = entries$label,
      guide = ggplot2::guide_legend(override.aes = look)
    )
  )
}
