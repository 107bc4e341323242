test_that("steps give what R gives when it takes them first", {
  axes <- prcomp(log2(flowers), scale. = TRUE, rank. = 2)$x
  fit <- lda_fit(flowers, species, preprocess = list("log", "standardize", list("pca", 2)))
  expect_close(posterior(fit), predict(MASS::lda(axes, species))$posterior)
  expect_refused(lda_fit(flowers, species, preprocess = "logg"), "'log'", "option")
})

test_that("after screening, only the features with the largest F are needed", {
  data <- wide_data()
  f <- apply(data$x, 2, function(v) oneway.test(v ~ data$y, var.equal = TRUE)$statistic)
  kept <- data$x[, sort(order(-f)[1:4])]
  expected <- predict(MASS::lda(kept, data$y))$posterior
  for (step in list(list(list("screen", 4)), c("screen", 4), list(c("screen", 4)))) {
    fit <- lda_fit(data$x, data$y, preprocess = step, calibrate = FALSE)
    expect_identical(fit$required, colnames(kept))
    expect_close(posterior(fit, kept[, 4:1]), expected)
    expect_close(posterior(fit, unname(kept)), expected)
  }
})

test_that("calibrate overrides the default either way", {
  data <- wide_data()
  nsc <- function(...) hdlss(data$x, data$y, "nsc", ...)
  capture.output(trained <- pamr::pamr.train(list(x = t(data$x), y = data$y)))
  in_pamr <- function(threshold) pamr::pamr.predict(trained, t(data$x), threshold, "posterior")
  tuned <- nsc(calibrate = FALSE)
  textbook <- in_pamr(as_python(tuned)$threshold)
  expect_close(posterior(tuned), textbook)
  expect_gt(max(abs(posterior(nsc()) - textbook)), 0.01)
  expect_close(posterior(nsc(threshold = 1)), in_pamr(1))
  expect_gt(max(abs(posterior(nsc(threshold = 1, calibrate = TRUE)) - in_pamr(1))), 0.01)
})

test_that("given folds are used, as a vector or as pamr's list", {
  fit <- lda_fit(flowers, species)
  data <- list(x = t(flowers), y = species)
  set.seed(1)
  capture.output(folds <- pamr::pamr.cv(pamr::pamr.train(data), data)$folds)
  expected <- matrix(NA, 150, 3)
  fold_of <- character(150)
  for (k in seq_along(folds)) {
    rows <- folds[[k]]
    rest <- MASS::lda(flowers[-rows, ], species[-rows], prior = rep(1, 3) / 3)
    expected[rows, ] <- predict(rest, flowers[rows, ])$posterior
    fold_of[rows] <- letters[k]
  }
  expect_close(cross_validate(fit, folds)$posterior, expected)
  expect_close(cross_validate(fit, fold_of)$posterior, expected)
  expect_refused(cross_validate(fit, folds[-1]), "row number once", "option")
  expect_refused(cross_validate(fit, folds, repeats = 2), "repeats", "option")
})
