test_that("every method gives the posteriors of a separate Python process, to 1e-12", {
  data <- wide_data(42)
  x <- data$x[1:30, ]
  y <- data$y[1:30]
  new <- data$x[31:42, ]
  folder <- tempfile()
  dir.create(folder)
  writeBin(c(t(x)), file.path(folder, "x"))
  writeBin(c(t(new)), file.path(folder, "new"))
  writeLines(as.character(y), file.path(folder, "y"))
  methods <- c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa")
  fits <- lapply(methods, function(method) hdlss(x, y, method))
  arguments <- shQuote(c(test_path("posteriors.py"), folder, methods))
  expect_identical(system2(reticulate::py_exe(), arguments), 0L)

  for (i in seq_along(methods)) {
    expected <- matrix(readBin(file.path(folder, methods[i]), "double", 36), 12, byrow = TRUE)
    expect_true(any(expected > 0.01 & expected < 0.99))
    expect_close(posterior(fits[[i]], new), expected, 1e-12)
    by_formula <- hdlss(y ~ ., data.frame(x, y), methods[i])
    expect_close(posterior(by_formula, new), expected, 1e-12)
    by_list <- hdlss(list(x = t(x), y = y), methods[i])
    expect_close(posterior(by_list, t(new)), expected, 1e-12)
    expect_true(is.matrix(coef(fits[[i]])) && is.double(coef(fits[[i]])))
    expect_output(print(diagnostics(fits[[i]])), "Normality")
  }
})

test_that("LDA and QDA agree with MASS", {
  fit <- lda_fit(Species ~ ., data = iris)
  mass <- MASS::lda(Species ~ ., iris)
  expect_identical(predict(fit, iris), predict(mass, iris)$class)
  expect_equal(posterior(fit, iris), predict(mass, iris)$posterior, tolerance = 1e-10)
  expect_equal(abs(coef(fit)), abs(coef(mass)), tolerance = 1e-10)

  held_out <- loo(hdlss(flowers, species, "qda"))
  expected <- MASS::qda(flowers, species, CV = TRUE)
  expect_close(held_out$posterior, expected$posterior)
  expect_identical(held_out$class, expected$class)
  counts <- table(true = species, predicted = expected$class)
  expect_identical(unclass(held_out$confusion), unclass(counts))
  # Four errors in 150, both divided by the variance inflation of cross-validation.
  counts <- c(4, 146) / (1.4 + 0.6 * (4 / 150) / (2 / 3))
  expect_equal(held_out$conf_int, qbeta(c(0.025, 0.975), counts[1] + 0:1, counts[2] + 1:0))
  expect_equal(evaluate(fit, iris)$conf_int, c(binom.test(3, 150)$conf.int))
})

test_that("shrunken centroids agree with pamr on the Khan data", {
  khan <- khan_data()
  data <- list(x = t(khan$x), y = khan$y)
  fit <- hdlss(data, "nsc", threshold = 4.34)
  utils::capture.output(trained <- pamr::pamr.train(data))
  expected <- pamr::pamr.predict(trained, t(khan$test_x), 4.34, type = "posterior")
  expect_close(posterior(fit, t(khan$test_x)), expected)
  genes <- pamr::pamr.predict(trained, data$x, 4.34, type = "nonzero")
  expect_setequal(selected_features(fit)$feature, colnames(khan$x)[genes])
  expect_equal(evaluate(fit, list(x = t(khan$test_x), y = khan$test_y))$n_errors, 0)
})
