test_that("SPSS's declared missing values are missing, wherever the column is used", {
  coded <- plain <- transform(iris, Species = as.integer(Species))
  plain$Sepal.Width[3] <- plain$Petal.Width[60] <- plain$Species[110] <- NA
  code <- function(values, ...) haven::labelled_spss(replace(values, is.na(values), -99L), ...)
  coded$Sepal.Width <- code(plain$Sepal.Width, na_values = -99)
  coded$Petal.Width <- code(plain$Petal.Width, na_range = c(-Inf, 0))
  coded$Species <- code(plain$Species, c(a = 1L, b = 2L, c = 3L), na_values = -99L)
  drop <- function(...) lda_fit(..., missing = "drop")

  expect_refused(lda_fit(coded[1:4], species), "Row '3', column 'Sepal.Width' is missing")
  expected <- predict(MASS::lda(Species ~ ., plain))$posterior
  expect_close(fitted(drop(coded[1:4], coded$Species)), expected)
  expect_close(fitted(drop(haven::as_factor(Species) ~ ., coded)), expected)
  formula <- Species ~ I(Sepal.Width^2) + Petal.Width:Sepal.Length
  fit <- drop(formula, coded, subset = Petal.Width < 2.4)
  expected <- predict(MASS::lda(formula, plain, subset = Petal.Width < 2.4))$posterior
  expect_close(fitted(fit), expected)
  expect_identical(which(is.na(predict(fit, coded))), c(3L, 60L))
  expect_equal(evaluate(fit, coded)$n_dropped, 3)
  expect_refused(lda_fit(flowers, species, covariates = coded$Sepal.Width), "Row '3'")
})

test_that("64-bit integers give their values", {
  plain <- transform(iris, count = round(Petal.Width * 10))[c("Species", "Sepal.Width", "count")]
  long <- transform(plain, count = bit64::as.integer64(count))
  for (formula in c(Species ~ ., Species ~ I(0.25 * count) + Sepal.Width:count)) {
    expected <- predict(MASS::lda(formula, plain))$posterior
    expect_close(posterior(lda_fit(formula, long), long), expected)
  }
  cells <- structure(bit64::as.integer64(round(flowers * 10)), dim = dim(flowers))
  expect_identical(lda_fit(cells, species)$x, unname(round(flowers * 10)))
  ids <- bit64::as.integer64("9007199254740992") + rep(0:9, 15)
  expect_identical(as.integer(lda_fit(flowers, species, groups = ids)$groups), rep(1:10, 15))
})
