data <- droplevels(iris[51:150, ])

test_that("logistic regression gives glmnet's coefficients, and its other results", {
  skip_if_not_installed("glmnet")
  fit <- hdlss(Species ~ ., data, method = "logistic", penalty = 0.05, l1_ratio = 0.5)
  x <- as.matrix(data[1:4])
  tight <- list(thresh = 1e-16)
  if ("control" %in% names(formals(glmnet::glmnet))) tight <- list(control = tight)
  given <- list(x, data$Species, "binomial", alpha = 0.5, lambda = 0.05)
  net <- do.call(glmnet::glmnet, c(given, tight))
  expected <- as.matrix(coef(net))[, 1]
  expected <- expected[expected != 0]
  expect_identical(rownames(coef(fit))[-1], names(expected)[-1])
  expect_close(hdlss_result(fit, "params")$virginica, unname(expected), 1e-4)
  expect_close(log(hdlss_result(fit, "odds_ratios")$virginica), unname(expected[-1]), 1e-4)
  rule <- hdlss_result(fit, "formula")
  z <- scale(x[, rownames(rule$scales)], rule$scales$a, rule$scales$b)
  by_hand <- plogis(rule$intercepts[["virginica"]] + z %*% rule$weights$virginica)
  expect_close(by_hand, predict(net, x, type = "response"), 1e-4)
  expect_named(hdlss_result(fit, "path"), c("penalty", "n_features", "cv_error", "cv_log_loss"))
})

test_that("a panel holds the features that are included", {
  panel <- function(...) lda_fit(Species ~ ., data, max_features = 2, ...)$required
  expect_false("Sepal.Width" %in% panel())
  expect_contains(panel(include = "Sepal.Width"), "Sepal.Width")
  expect_setequal(panel(include = factor(names(data)[1:2])), names(data)[1:2])
  expect_refused(panel(include = 2), "names of features", "option")
})

test_that("a scikit-learn classifier is a method, also after saving", {
  hdlssstat:::bridge()
  nearest <- reticulate::import("sklearn.neighbors")$KNeighborsClassifier(1L)
  d <- wide_data()
  fit <- hdlss(d$x, d$y, method = nearest, calibrate = FALSE)
  distances <- as.matrix(dist(d$x)) + diag(Inf, 30)
  expected <- d$y[apply(distances, 1, which.min)]
  for (each in list(fit, unserialize(serialize(fit, NULL)))) {
    expect_identical(loo(each)$class, expected)
    expect_identical(predict(each, d$x), d$y)
  }
  found <- compare_methods(fit, list("nsc", nearest = nearest), folds = 1:30 %% 2)
  other_fold <- outer(1:30 %% 2, 1:30 %% 2, "!=")
  expected <- d$y[apply(ifelse(other_fold, distances, Inf), 1, which.min)]
  expect_identical(found$assessments$nearest$class, expected)
  expect_refused(coef(fit), "feature_importance", "undefined")
})

test_that("a model file that holds patients' values has a warning class of its own", {
  fit <- hdlss(Species ~ ., data, method = "rank")
  expect_warning(write_model(fit, tempfile()), class = "hdlss_training_rows_warning")
})
