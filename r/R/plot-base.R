# A figure's marks, drawn with base graphics.

draw_figure <- function(figure) {
  if (length(figure$panels) == 1) {
    return(draw_panel(figure$panels[[1]]))
  }
  before <- graphics::par(c("mfrow", "cex", "mex", "oma", "mar", "mgp", "tcl"))
  on.exit(graphics::par(before))
  shape <- panel_grid(figure$panels)
  graphics::par(
    mfrow = shape, oma = c(0, 0, has_title(figure$title) * (line_count(figure$title) + 0.6), 0),
    mar = c(3.2, 3.2, 2, 0.8), mgp = c(2, 0.6, 0), tcl = -0.3
  )
  graphics::par(cex = min(0.8, graphics::par("cex"), graphics::par("fin") / 2.4))
  # The panels of a column share their margins, so that they line up.
  columns <- vapply(figure$panels, `[[`, 1, "column")
  for (panel in figure$panels) {
    needed <- lapply(figure$panels[columns == panel$column], function(each) fitting(each)$margins)
    draw_panel(panel, do.call(pmax, needed))
  }
  graphics::title(figure$title, outer = TRUE, font.main = 1, cex.main = 1.1)
}

draw_panel <- function(panel, margins = NULL) {
  grDevices::dev.hold()
  on.exit(grDevices::dev.flush())
  axes <- panel$axes
  room <- fitting(panel)
  usual <- graphics::par("mar")
  is_widened <- any((margins %||% room$margins) > usual)
  if (is_widened) graphics::par(mar = margins %||% room$margins)
  on.exit(if (is_widened) restore_margins(usual), add = TRUE)
  graphics::plot.new()
  log <- paste(c("x", "y")[c(axes$x$log, axes$y$log)], collapse = "")
  graphics::plot.window(axes$x$limits, axes$y$limits, log, xaxs = "i", yaxs = "i")
  for (layer in panel$layers) draw_marks(layer$kind, layer$marks)
  graphics::box(bty = "l")
  for (side in seq_along(axis_sides)) {
    draw_axis(axes[[axis_sides[side]]], side, room$sizes[side], room$label_lines[side])
  }
  middle <- mean(graphics::par("plt")[1:2])
  width <- 2 * min(middle, 1 - middle) * graphics::par("fin")[1]
  size <- min(1.1, 0.95 * width / text_inches(panel$title, 1))
  graphics::title(panel$title, line = room$title_line, font.main = 1, cex.main = size)
  if (!is.null(panel$key)) draw_key(panel$key, room$key_size)
}

axis_sides <- c("x", "y", "top", "right")

# The sizes of text that fit the figure, and the margins, in lines, that it then needs.
fitting <- function(panel) {
  inches <- graphics::par("fin")
  line <- graphics::par("cin")[2] * graphics::par("cex") * graphics::par("mex")
  sizes <- depths <- rep(1, 4)
  for (side in seq_along(axis_sides)) {
    axis <- panel$axes[[axis_sides[side]]]
    if (length(axis$names) == 0) next
    along <- inches[2 - side %% 2]
    if (side %% 2 == 0 || axis$upright) {
      across <- 0.28 * inches[1 + side %% 2] / text_inches(axis$names, 1)
      sizes[side] <- min(0.9, across, 0.8 * along / (line * sum(line_count(axis$names))))
      depths[side] <- text_inches(axis$names, sizes[side]) / line
    } else {
      sizes[side] <- min(0.9, 0.6 * along / (length(axis$names) * text_inches(axis$names, 1)))
      depths[side] <- sizes[side] * max(line_count(axis$names))
    }
  }
  start <- graphics::par("mgp")
  label_lines <- pmax(c(start[1], start[1], 0, 0), start[2] + depths + 0.3)
  labels <- vapply(axis_sides, function(side) line_count(panel$axes[[side]]$label %||% ""), 1)
  needed <- ifelse(labels > 0, label_lines + labels, start[2] + depths + 0.2)
  needed[!axis_sides %in% names(panel$axes)] <- 0
  title_line <- needed[[3]] + 0.6
  needed[3] <- title_line + 1.1 * line_count(panel$title)
  key <- panel$key
  key_size <- NULL
  if (!is.null(key)) {
    width <- text_inches(c(key$entries$label, key$title), 1) + 3.8 * line
    height <- line * (sum(line_count(key$entries$label)) + 2)
    share <- if (key$inside) 0.6 else 0.33
    key_size <- min(0.85, share * inches[1] / width, 0.8 * inches[2] / height)
    if (!key$inside) needed[4] <- key_size * width / line
  }
  list(
    margins = pmax(graphics::par("mar"), unname(needed)), sizes = sizes, label_lines = label_lines,
    title_line = title_line, key_size = key_size
  )
}

text_inches <- function(text, size) max(graphics::strwidth(text, "inches", cex = size), 1e-3)

line_count <- function(text) lengths(strsplit(as.character(text), "\n", fixed = TRUE))

# Other margins would move the coordinates under the marks. These are stretched to stay in place,
# so that abline() and points() land where they should, and the next plot has the user's margins.
restore_margins <- function(margins) {
  drawn <- graphics::par(c("plt", "usr", "xlog", "ylog"))
  graphics::par(mar = margins)
  wider <- graphics::par("plt")
  stretch <- function(i) {
    drawn$usr[i[1]] + (wider[i] - drawn$plt[i[1]]) * diff(drawn$usr[i]) / diff(drawn$plt[i])
  }
  graphics::par(usr = c(stretch(1:2), stretch(3:4)))
  edges <- ifelse(rep(c(drawn$xlog, drawn$ylog), each = 2), 10^drawn$usr, drawn$usr)
  do.call(graphics::clip, as.list(edges))
}

# Sizes come in points. A symbol is 5.4 points across, a line 0.75 wide, and text 12 high.
draw_marks <- function(kind, marks) {
  if (kind %in% c("lines", "polygons")) {
    for (one in split(marks, marks$group)) {
      if (kind == "lines") {
        width <- one$width[1] / 0.75
        graphics::lines(one$x, one$y, col = one$colour[1], lty = one$dashes[1], lwd = width)
      } else {
        graphics::polygon(one$x, one$y, col = one$colour[1], border = NA)
      }
    }
    return(invisible())
  }
  colour <- marks$colour
  switch(kind,
    points = {
      # A point on the edge, such as a sensitivity of one, is drawn whole.
      shown <- is_inside(marks$x, graphics::grconvertX) & is_inside(marks$y, graphics::grconvertY)
      graphics::points(
        replace(marks$x, !shown, NA), marks$y,
        pch = marks$shape, col = colour, bg = colour, cex = marks$size / 5.4, xpd = TRUE
      )
    },
    rectangles = graphics::rect(
      marks$x, marks$y, marks$xend, marks$yend,
      col = colour, border = colour, lwd = 0.5
    ),
    text = graphics::text(
      marks$x, marks$y, marks$label,
      adj = c(0.5, marks$rise[1]), col = colour, cex = marks$size / 12
    )
  )
}

is_inside <- function(values, convert) abs(convert(values, "user", "npc") - 0.5) <= 0.5 + 1e-9

draw_axis <- function(axis, side, size, label_line) {
  if (is.null(axis)) {
    return(invisible())
  }
  if (is.null(axis$names)) {
    graphics::axis(side, las = 1, cex.axis = 0.9)
  } else if (length(axis$names) > 0) {
    is_across <- side %% 2 == 0 || axis$upright
    graphics::axis(
      side, axis$at, axis$names,
      las = if (is_across) 2 else 1, cex.axis = size, lwd = 0, lwd.ticks = as.numeric(side != 4),
      # A name that seems to overlap must still be shown; along the top they are only counts.
      gap.axis = if (side == 3) NA else -1, padj = if (is_across) 0.5 else if (side == 1) 1 else 0,
      mgp = graphics::par("mgp") * c(1, if (side == 1 && !is_across) 0.4 else 0.8, 1)
    )
  }
  extra <- if (side == 1) max(0, line_count(axis$label) - 1) else 0
  graphics::mtext(axis$label, side, label_line + extra, cex = graphics::par("cex"), las = 0)
}

draw_key <- function(key, size) {
  entries <- key$entries
  lines <- if (any(entries$dashes != "blank")) list(lty = entries$dashes, lwd = 1.5)
  do.call(graphics::legend, c(lines, list(
    x = if (key$inside) "bottomright" else "topleft",
    legend = entries$label, title = if (has_title(key$title)) key$title, title.adj = 0.3,
    inset = c(if (key$inside) 0 else 1.02, 0), xpd = NA, bty = "n", cex = size, pt.cex = 1.4 * size,
    col = entries$colour, pt.bg = entries$colour, pch = entries$shape
  )))
}
