skip_if_not_installed("ggplot2")

fit <- lda_fit(Species ~ ., iris)
petals <- c("Petal.Length", "Petal.Width")

# The colour of each pixel of a drawing, and the drawing's value.
drawn <- function(code) {
  file <- tempfile(fileext = ".png")
  png(file, 1280, 880, res = 160)
  value <- tryCatch(code, finally = dev.off())
  pixels <- png::readPNG(file)
  list(value = value, colours = matrix(rgb(pixels[, , 1], pixels[, , 2], pixels[, , 3]), 880))
}

marks <- function(plot, geom) {
  is_wanted <- vapply(plot$layers, function(layer) inherits(layer$geom, geom), NA)
  ggplot2::layer_data(plot, which(is_wanted)[1])
}

test_that("a ROC curve has its own coordinates, for abline() to draw in", {
  test <- loo(lda_fit(Species ~ Sepal.Length, droplevels(iris[51:150, ]), positive = "virginica"))
  found <- drawn({
    plot(test, xlim = c(0, 1), ylim = c(0, 1), main = "Mine")
    par("usr")
  })
  expect_identical(found$value, c(0, 1, 0, 1))
  expect_refused(plot(test, colour = "red"), "Unused argument 'colour'", "option")
})

test_that("beside a legend, additions land on the data, and the margins are left alone", {
  draw <- function(addition) {
    drawn({
      margins <- par("mar")
      plot(fit, "regions", features = petals)
      addition
      expect_identical(par("mar"), margins)
    })$colours
  }
  is_setosa <- function(colours) {
    channels <- col2rgb(colours)
    matrix(channels["blue", ] - channels["red", ] > 100, nrow(colours))
  }
  plain <- is_setosa(draw(NULL))
  covered <- is_setosa(draw(points(iris[1:50, petals], pch = 16, cex = 1.3)))
  # The legend, which has a blue point too, is on the right.
  expect_gt(sum(plain[, 1:640]), 500)
  expect_identical(sum(covered[, 1:640]), 0L)
  ruled <- draw(abline(h = 1, col = "red", lwd = 3))
  expect_gt(sum(ruled == "#FF0000"), 500)
  expect_false(any(ruled[, 1100:1280] == "#FF0000"))
})

test_that("autoplot() holds the data's own numbers", {
  plot <- ggplot2::autoplot(fit, "regions", features = petals, xlab = "Length")
  expect_s3_class(plot, "ggplot")
  expect_equal(unname(as.list(marks(plot, "GeomPoint")[c("x", "y")])), unname(as.list(iris[petals])))
  expect_identical(plot$labels$x, "Length")
  counts <- table(species, MASS::lda(flowers, species, CV = TRUE)$class)
  cells <- marks(ggplot2::autoplot(loo(fit), "confusion"), "GeomText")
  expect_identical(as.integer(cells$label), counts[cbind(1 - cells$y, 1 + cells$x)])
})

test_that("one of several panels can be had alone", {
  expect_length(ggplot2::autoplot(fit, "markers"), 4)
  one <- ggplot2::autoplot(fit, "markers", which = 2)
  expect_equal(marks(one, "GeomPoint")$x, iris[[one$labels$title]])
  expect_identical(ggplot2::get_guide_data(one, "y")$.label, levels(species))
  expect_refused(plot(fit, "markers", which = 5), "from 1 to 4", "option")
})

test_that("a skewed marker is drawn on a log axis, in its own units", {
  d <- wide_data(36, 6)
  x <- exp(3 * d$x)
  one <- ggplot2::autoplot(lda_fit(x, d$y), "markers", which = 1)
  expect_equal(sort(marks(one, "GeomPoint")$x), sort(log10(unname(x[, one$labels$title]))))
})

test_that("every kind of plot is drawn both ways, on a pdf, with no warning", {
  d <- wide_data(36, 8)
  x <- exp(2 * d$x)
  x[1, ] <- 0
  two <- factor(d$y == "a", labels = c("$1 or $2", "case"))
  panel <- lda_fit(x, two, max_features = 3, positive = "case", batch = gl(3, 12))
  fits <- list(
    panel, hdlss(d$x, two, "logistic"), hdlss(d$x, d$y, "nsc"), hdlss(d$x, d$y, "rank"),
    hdlss(d$x, d$y, "mfa")
  )
  plots <- list(list(pool_cohorts(panel)), list(compare_methods(fit, c("lda", "qda"), 2)))
  seen <- character()
  for (each in fits) {
    kinds <- setdiff(plot_kinds(each), seen)
    plots <- c(plots, lapply(kinds, function(kind) list(each, kind)))
    seen <- c(seen, kinds)
  }
  expect_contains(seen, c("roc", "overview", "heatmap", "centroids", "coefficients", "profiles"))
  pdf(NULL)
  on.exit(dev.off())
  settings <- par(c("mar", "mfrow", "oma", "cex", "mgp"))
  for (arguments in plots) {
    expect_no_warning(do.call(plot, arguments))
    expect_no_warning(print(do.call(ggplot2::autoplot, arguments)))
  }
  expect_identical(par(names(settings)), settings)
})
