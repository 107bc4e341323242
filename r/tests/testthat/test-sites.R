site_study <- function(seed, count = 60, shift = 0) {
  set.seed(seed)
  group <- factor(rep(c("case", "control"), length.out = count))
  x <- matrix(rnorm(count * 10), count, dimnames = list(NULL, paste0("p", 1:10))) + shift
  x[group == "case", 1:3] <- x[group == "case", 1:3] + 2
  data.frame(group, x)
}

test_that("a model is adapted on controls, survives saveRDS, and is exported", {
  fit <- hdlss(group ~ ., site_study(1), max_features = 3, positive = "case")
  reference <- site_study(2, shift = 3)
  new <- site_study(3, 200, shift = 3)
  site <- adapt(fit, reference[reference$group == "control", ], name = "Leeds")
  expect_gt(mean(predict(site, new) == new$group), 0.85)
  same <- adapt(fit, reference[reference$group == "control", -1], labels = "control")
  expect_equal(predict(same, new, "prob"), predict(site, new, "prob"))

  clinic <- adapt(site, priors = c(case = 0.02, control = 0.98), cutoff = c(0.01, 0.3))
  odds <- function(model) qlogis(predict(model, new, "prob")[, "case"])
  expect_equal(odds(clinic), odds(site) + qlogis(0.02), tolerance = 1e-6)
  expect_equal(evaluate(clinic, new)$n_uncalled, sum(is.na(predict(clinic, new))))
  expect_gt(sum(is.na(predict(clinic, new))), 0)
  expect_output(print(summary(clinic)), "Leeds")
  expect_output(print(clinic), "adapted")

  restored <- unserialize(serialize(clinic, NULL))
  source(export(restored, tempfile(fileext = ".R")), local = TRUE)
  expect_equal(hdlss_test(new)$call, as.character(predict(clinic, new)))
})

test_that("unlabelled samples need their mix, and a new batch needs adapting", {
  fit <- hdlss(group ~ ., site_study(1), method = "lda")
  new <- site_study(2, shift = 1)
  expect_error(adapt(fit, new[-1]), "`labels`, or their `mix`")
  stated <- adapt(fit, new[-1], mix = c(case = 0.5, control = 0.5))
  expect_equal(predict(stated, new), predict(adapt(fit, new[-1], mix = "training"), new))
  expect_error(predict(fit, new, batch = "new"), "adapt")
})
