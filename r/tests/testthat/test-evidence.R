cohorts <- function(n = 150) {
  set.seed(1)
  y <- factor(rep(c("case", "control"), n / 2))
  x <- matrix(rnorm(n * 6), n, dimnames = list(paste0("s", seq_len(n)), paste0("g", 1:6)))
  list(x = x + 0.6 * (y == "case"), y = y, site = rep(c("P", "Q", "R"), each = n / 3))
}

test_that("a marker is matched by name, and its AUC is Wilcoxon's", {
  d <- cohorts()
  fit <- hdlss(d$x[1:60, ], d$y[1:60], method = "lda", positive = "case")
  test <- evaluate(fit, d$x[61:150, ], d$y[61:150])
  found <- compare_with(test, rev(d$x[, "g1"]), cutoff = 0.3)
  marker <- split(d$x[61:150, "g1"], d$y[61:150])
  area <- unname(wilcox.test(marker$case, marker$control)$statistic) / 45^2
  expect_equal(found["auc", "difference"], test$auc - area)
  expect_equal(
    found["sensitivity", "difference"], test$sensitivity[["case"]] - mean(marker$case >= 0.3)
  )
  expect_output(print(compare_with(test, replace(d$x[, "g1"], 70, NA))), "leave out 1 row")
  expect_equal(compare_with(test, test)$difference, rep(0, 4))
  expect_error(compare_with(test, loo(fit)), "not of the same rows")
  expect_error(compare_with(test, fit), "not an assessment")
})

test_that("subgroups have Fisher's test, and keep samples without one", {
  d <- cohorts()
  held <- loo(hdlss(d$x, d$y, method = "lda"))
  test <- evaluate(hdlss(d$x[1:30, ], d$y[1:30], method = "lda"), d$x[31:150, ], d$y[31:150])
  sex <- replace(rep(c("F", "M", "M"), 40), 1:5, NA)
  errors <- subset(by_subgroup(test, sex), metric == "error")
  expect_equal(errors$subgroup, c("F", "M", "(missing)"))
  expect_equal(errors$pvalue[1], fisher.test(sex, test$class != test$observed)$p.value)
  expect_equal(subset(by_subgroup(held, d$site), metric == "auc")$rows, rep(50, 3))
})

test_that("batches and test sets are pooled, plotted and reported", {
  d <- cohorts()
  fit <- hdlss(d$x, d$y, method = "lda", batch = d$site, positive = "case")
  held <- error_estimate(fit)
  pooled <- pool_cohorts(fit)
  expect_equal(rownames(pooled$table), c("P", "Q", "R", "pooled", "prediction"))
  expect_equal(pooled$table$estimate[1:3], held$by_batch$left_out_auc)
  expect_equal(pool_cohorts(left_out(held))$table, pooled$table)
  expect_equal(pool_cohorts(list(A = held, B = held), "error")$heterogeneity[["tau2"]], 0)
  expect_error(pool_cohorts(list(held, held)), "its own name")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(pooled), pooled)
  expect_identical(plot(fit, "markers", newdata = d$x[1:50, ], y = d$y[1:50], batch = "P"), fit)

  file <- tempfile(fileext = ".html")
  evidence <- list("By site" = by_subgroup(held, d$site), "Against g1" = compare_with(held, d$x[, 1]))
  report(fit, file, evidence = unserialize(serialize(evidence, NULL)), plots = "heatmap")
  page <- paste(readLines(file, warn = FALSE), collapse = "")
  for (words in c("By site", "Against g1", "Each column is one")) expect_match(page, words)
})

test_that("an ordered factor has a weighted kappa", {
  grade <- factor(iris$Species, c("versicolor", "setosa", "virginica"), ordered = TRUE)
  held <- loo(hdlss(iris[1:2], grade, method = "lda"))
  counts <- unclass(held$confusion)
  weights <- abs(row(counts) - col(counts))
  chance <- outer(rowSums(counts), colSums(counts)) / sum(counts)
  expected <- 1 - sum(weights * counts) / sum(weights * chance)
  expect_equal(weighted_kappa(held, "linear")[["estimate"]], expected)
  expect_equal(held$metrics["weighted_kappa", "lower"], weighted_kappa(held)[["lower"]])
  expect_error(weighted_kappa(loo(hdlss(Species ~ ., iris, method = "lda"))), "ordered factor")
})
