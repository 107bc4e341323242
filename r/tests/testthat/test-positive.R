# The boundary is at 0: three of four cases are found, and one of two controls.
training <- cbind(g = c(3, 2, 1, -1, -2, -3))
test <- cbind(g = c(2.5, 1.5, 0.5, -0.5, 0.7, -2.5))
is_case <- rep(c(TRUE, FALSE), c(4, 2))
fit_to <- function(y) hdlss(training, y, method = "lda", calibrate = FALSE)

test_that("no class is taken as positive, and evaluate() takes one", {
  fit <- fit_to(rep(c("case", "control"), each = 3))
  truth <- ifelse(is_case, "case", "control")
  unnamed <- evaluate(fit, test, truth)
  expect_null(unnamed$positive)
  expect_identical(rownames(unnamed$metrics), c("error", "auc"))
  expect_error(at_prevalence(unnamed, 0.1), "`positive`")
  expect_error(net_benefit_at(unnamed, 0.1), "`positive`")

  found <- evaluate(fit, test, truth, positive = "case")
  expect_equal(found$metrics["sensitivity", "estimate"], 3 / 4)
  expect_identical(unique(tidy(found)$positive), "case")
  benefit <- net_benefit_at(found, 0.05)
  expect_equal(benefit$treat_all[5], 0)
  expect_equal(benefit$model[50], 0.05 * 3 / 4 - 0.95 / 2)
  for (table in list(found$metrics, found$roc, benefit, at_prevalence(found, 0.1))) {
    expect_output(print(table), "as a test for case")
  }
  expect_equal(found$delong_conf_int, c(0.75 - qnorm(0.975) * sqrt(1 / 12), 1))
})

test_that("of 0/1 or logical labels, 1 is positive", {
  for (as_label in list(as.numeric, as.logical, function(y) factor(y, c(TRUE, FALSE)))) {
    found <- evaluate(fit_to(as_label(rep(c(TRUE, FALSE), each = 3))), test, as_label(is_case))
    expect_equal(found$metrics["sensitivity", "estimate"], 3 / 4)
  }
})
