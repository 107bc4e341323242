garden <- transform(iris, soil = gl(3, 1, 150))
mass <- MASS::lda(Species ~ ., garden)
fit <- hdlss(Species ~ ., garden, "lda")

test_that("the formula may stand anywhere", {
  formula <- Species ~ .
  fits <- list(
    garden |> hdlss(Species ~ ., "lda"),
    garden |> hdlss(formula = formula, method = "lda"),
    hdlss(data = garden, formula = formula, method = "lda"),
    hdlss(method = "lda", data = garden, formula)
  )
  expected <- predict(MASS::lda(Species ~ . - soil, garden))$posterior
  for (each in fits) {
    expect_close(posterior(each), predict(mass)$posterior)
    expect_close(posterior(update(each, . ~ . - soil)), expected)
  }
  expect_refused(hdlss(data = garden), "Give features and labels")
})

test_that("a fit answers R's generics as lda's does", {
  expect_equal(fitted(fit), predict(mass)$posterior, tolerance = 1e-10)
  expect_identical(labels(terms(fit)), labels(terms(mass)))
  expect_identical(deparse1(formula(fit)), deparse1(formula(terms(mass))))
  expect_identical(unname(model.matrix(fit)), unname(model.matrix(mass$terms, garden)[, -1]))
  garden$Petal.Width[4] <- NA
  formula <- Species ~ Petal.Width + log(Sepal.Width) + soil
  found <- model.frame(lda_fit(formula, garden, missing = "drop"))
  expected <- model.frame(formula, garden)
  expect_identical(c(found), c(expected))
  expect_identical(rownames(found), rownames(expected))
})

test_that("update changes terms, labels and options, also on thousands of columns", {
  expect_identical(colnames(update(fit, soil ~ .)$x), colnames(flowers))
  expect_setequal(colnames(update(fit, ~ log(Sepal.Width) + . - soil)$x), c(
    colnames(flowers), "log(Sepal.Width)"
  ))
  expect_identical(update(fit, method = NULL, evaluate = FALSE), quote(hdlss(
    formula = Species ~ ., data = garden
  )))
  data <- wide_data(12, 20000)
  wide <- hdlss(y ~ ., data.frame(data$x, y = data$y), "nsc", threshold = 2)
  expect_identical(update(wide, . ~ . - g1)$x, data$x[, -1])
})

test_that("a data frame with a matrix for a column can be predicted", {
  data <- data.frame(length = flowers[, 1], rest = I(flowers[, 2:4]))
  expected <- predict(MASS::lda(flowers, species))$posterior
  expect_close(posterior(lda_fit(data, species), data), expected)
})

test_that("scores and the classical tables are those of MASS and manova", {
  fit <- lda_fit(flowers, species)
  mass <- MASS::lda(flowers, species)
  expect_close(abs(predict(fit, type = "scores")), abs(predict(mass)$x))
  expect_equal(as.matrix(hdlss_result(fit, "means")), mass$means)
  expect_equal(unname(hdlss_result(fit, "proportion_of_trace")), proportions(mass$svd^2))
  wilks <- summary(manova(flowers ~ species), "Wilks")$stats[1, "Wilks"]
  expect_lt(min(abs(unlist(Filter(is.numeric, hdlss_result(fit, "manova"))) - wilks)), 1e-12)
  distances <- predict(hdlss(flowers, species, "qda"), type = "distances")
  expect_equal(unname(distances[, 1]), mahalanobis(flowers, mass$means[1, ], cov(flowers[1:50, ])))
  new <- rbind(usual = flowers[1, ], wild = c(5, 3, 1, 9999))
  expect_identical(predict(fit, new, "atypical"), c(usual = FALSE, wild = TRUE))
  expect_identical(nzchar(predict(fit, new, "unlike")), c(FALSE, TRUE))
  expect_refused(predict(fit, type = "distances"), "no such prediction", "undefined")
  expect_refused(hdlss_result(fit, "manvoa"), "'manova'", "option")
})

test_that("every result of every method is an ordinary R object, or says why it is undefined", {
  is_ordinary <- function(value) {
    if (is.list(value)) all(vapply(value, is_ordinary, NA)) else is.atomic(value)
  }
  rows <- c(51:70, 101:120)
  for (method in c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa")) {
    fit <- hdlss(flowers[rows, ], species[rows], method)
    for (name in setdiff(hdlss_result(fit), c("learning_curve", "permutation_test"))) {
      value <- tryCatch(hdlss_result(fit, name), hdlss_undefined_error = conditionMessage)
      expect_true(is_ordinary(value), label = paste(method, name))
    }
  }
})
