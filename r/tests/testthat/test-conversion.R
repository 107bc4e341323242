test_that("levels keep their order, unused ones and ordering included", {
  y <- factor(species, c("virginica", "none", "setosa", "versicolor"), ordered = TRUE)
  fit <- lda_fit(flowers, y)
  expect_identical(predict(fit, flowers[c(1, 51, 101), ]), y[c(1, 51, 101)])
  expected <- predict(MASS::lda(flowers, species))$posterior[, c(3, 1, 2)]
  expect_identical(colnames(posterior(fit)), colnames(expected))
  expect_close(posterior(fit), expected)
})

test_that("NA in labels or groups of any type is missing, never a value", {
  two <- species == "virginica"
  kinds <- list(factor(two), as.character(two), as.integer(two), as.double(two), two)
  kinds <- lapply(kinds, replace, 2, NA)
  kinds <- c(kinds, list(addNA(kinds[[1]]), replace(as.double(two), 2, NaN)))
  expected <- predict(MASS::lda(flowers[-2, ], two[-2]), flowers)$posterior
  for (y in kinds) {
    expect_refused(lda_fit(flowers, y), "Row '2' has no label")
    expect_close(posterior(lda_fit(flowers, y, missing = "drop")), expected)
  }
  expect_refused(lda_fit(flowers, species, groups = c(NA, 2:150)), "Row '1' has no group")
})

test_that("NA in integer and logical features is missing", {
  counts <- matrix(as.integer(flowers * 10), 150, dimnames = dimnames(flowers))
  counts[3, 2] <- NA
  expect_refused(lda_fit(counts, species), "Row '3', column 'Sepal.Width' is missing")
  flags <- data.frame(flowers, long = replace(flowers[, 1] > 6, 4, NA))
  expect_refused(lda_fit(flags, species), "Row '4', column 'long' is missing")

  fit <- lda_fit(counts, species, missing = "drop")
  expect_identical(nobs(fit), 149L)
  expect_identical(predict(fit, counts[2:4, ]), replace(species[2:4], 2, NA))
  expect_identical(unname(posterior(fit)[3, ]), rep(NA_real_, 3))
  expect_identical(rownames(loo(fit)$posterior), as.character(c(1:2, 4:150)))
})

test_that("labels stay as typed", {
  latin1 <- iconv("b\u00e9nin", "UTF-8", "latin1")
  labels <- c("NA", "\u80f6\u8d28\u7624", latin1)
  y <- factor(species, labels = labels)
  fit <- lda_fit(flowers, y, priors = setNames(c(0.5, 0.3, 0.2), rev(labels)))
  expect_identical(predict(fit, flowers[c(1, 51, 101), ]), y[c(1, 51, 101)])
  expect_identical(fit$priors, setNames(c(0.2, 0.3, 0.5), labels))
  expect_match(summary(fit)$text, labels[2], fixed = TRUE)
  expect_identical(lda_fit(flowers, c(10, 2, 1e5)[species])$classes, c("2", "10", "1e+05"))
})

test_that("priors and costs are matched by name", {
  expected <- predict(MASS::lda(flowers, species, prior = c(0.1, 0.2, 0.7)))$posterior
  named <- c(virginica = 0.7, setosa = 0.1, versicolor = 0.2)
  for (priors in list(named, as.list(named), as.table(named), c(0.1, 0.2, 0.7))) {
    expect_close(posterior(lda_fit(flowers, species, priors = priors)), expected)
  }
  expect_refused(lda_fit(flowers, species, priors = c(0.5, 0.5)), "each of the classes", "option")
  costs <- matrix(c(0, 1, 1, 1, 0, 1, 1, 50, 0), 3, dimnames = rep(list(levels(species)), 2))
  cheapest <- max.col(-predict(MASS::lda(flowers, species))$posterior %*% costs, "first")
  for (given in list(costs[3:1, c(2, 1, 3)], unname(costs))) {
    expect_identical(as.integer(predict(lda_fit(flowers, species, costs = given))), cheapest)
  }
})

test_that("named labels are matched to the row names", {
  data <- wide_data()
  named <- setNames(data$y, rownames(data$x))
  expect_identical(lda_fit(data$x, rev(named))$y, data$y)
  expect_identical(lda_fit(data$x, data.frame(named)[30:1, , drop = FALSE])$y, data$y)
  names(named)[4] <- "other"
  expect_refused(lda_fit(data$x, named), "the labels lack 's4'")
})

test_that("options arrive as meant", {
  fit <- lda_fit(flowers, species)
  expect_identical(cross_validate(fit, folds = 5)$scheme, "5-fold cross-validation")
  expect_refused(cross_validate(fit, folds = 5.5), "whole number", "option")
  expect_refused(lda_fit(flowers, species, stepwise = NA), "`stepwise` holds NA", "option")
  expect_identical(
    coef(hdlss(flowers, species, "nsc", threshold = quantile(0:4, 0.5))),
    coef(hdlss(flowers, species, "nsc", threshold = 2L))
  )
  grouped <- lda_fit(flowers, species, groups = rep(1:10, 15))
  expect_identical(loo(grouped)$scheme, "leave-one-group-out")
})

test_that("an R function serves as a metric", {
  data <- wide_data(12)
  own <- hdlss(data$x, data$y, "rank", metric = function(a, b) sum(abs(a - b)))
  expect_close(posterior(own), posterior(hdlss(data$x, data$y, "rank", metric = "manhattan")))
})

test_that("sparse matrices keep their zeros and their names", {
  data <- wide_data()
  x <- pmax(data$x, 0)
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  expected <- posterior(hdlss(x, data$y, "nsc", threshold = 1))
  fit <- hdlss(sparse, data$y, "nsc", threshold = 1)
  expect_s4_class(fit$x, "dgCMatrix")
  expect_equal(posterior(fit, sparse[, 60:1]), expected, tolerance = 1e-10)
  by_gene <- list(x = methods::as(Matrix::t(sparse), "TsparseMatrix"), y = data$y)
  expect_close(posterior(hdlss(by_gene, "nsc", threshold = 1), by_gene), expected)
})
