fit <- lda_fit(Species ~ ., iris)

is_ordinary <- function(value) {
  if (is.list(value)) all(vapply(value, is_ordinary, NA)) else is.atomic(value)
}

test_that("results are ordinary R objects that print", {
  expect_output(print(fit), "Linear discriminant analysis: 150 samples, 4 features")
  for (result in list(summary(fit), loo(fit), evaluate(fit, iris))) {
    expect_true(is_ordinary(result))
    expect_output(print(result), "0.020 (3 of 150)", fixed = TRUE)
  }
  expect_equal(summary(fit)$error_estimate$error_rate, 3 / 150)
  expect_identical(cross_validate(fit, 3, repeats = 2)$observed, rep(species, 2))
})

test_that("diagnostics are data frames of numbers", {
  checks <- diagnostics(fit)
  expect_true(is_ordinary(checks))
  row <- subset(checks$normality, class == "setosa" & test == "Shapiro-Wilk: Sepal.Length")
  expect_equal(row$pvalue, shapiro.test(iris$Sepal.Length[1:50])$p.value, tolerance = 1e-6)
  expect_equal(round(checks$box_m$statistic, 3), 140.943)
})

test_that("a sample like no class has a low typicality in each", {
  typicality <- predict(fit, rbind(colMeans(flowers[1:50, ]), 20), "typicality")
  expect_equal(typicality[1, "setosa"], 1)
  expect_lt(max(typicality[2, ]), 1e-6)
})

test_that("reports are written", {
  file <- report(fit, tempfile(fileext = ".html"))
  expect_match(readLines(file, warn = FALSE), "versicolor", all = FALSE)
})

test_that("the Python object converts its results, and leaves the fit as it was", {
  before <- posterior(fit)
  expect_identical(as_python(fit)$nobs, 150L)
  expect_s3_class(as_python(fit)$predict_proba(), "data.frame")
  expect_identical(posterior(fit), before)
})

test_that("plain reticulate gives vectors and labelled tables", {
  found <- in_new_process(quote({
    res <- reticulate::import("hdlssstat")$fit(iris["Species"], iris[1:4], method = "lda")
    list(res$predict(iris[c(1, 71), 1:4]), rownames(res$means))
  }))
  expect_identical(as.character(found[[1]]), c("setosa", "virginica"))
  expect_identical(found[[2]], levels(species))
  expect_identical(rownames(as_python(fit)$means), levels(species))
})

test_that("plain reticulate prints the same summary", {
  hs <- reticulate::import("hdlssstat")
  printed <- capture.output(hs$fit(species, iris[1:4], method = "lda")$summary())
  expect_identical(printed, capture.output(summary(lda_fit(flowers, species))))
})
