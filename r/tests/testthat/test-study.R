study <- messy_study()
old <- study$frame[study$old, ]
new <- study$frame[study$new, ]
fit <- hdlss(
  status ~ ., old,
  missing = "impute", groups = patient, batch = site, covariates = c(age, sex),
  max_features = 4, positive = "cancer", sensitivity = 0.8
)
external <- evaluate(fit, new)
methods <- list(small = list("nsc", threshold = 0.5), genes = list("lda", covariates = NULL))
comparison <- compare_methods(fit, methods, folds = 3)

test_that("every option and result equals that of a separate Python process, to 1e-12", {
  folder <- tempfile()
  dir.create(folder)
  write.csv(study$samples, file.path(folder, "samples.csv"))
  writeBin(study$samples$age, file.path(folder, "age"))
  writeBin(c(t(replace(study$x, is.na(study$x), NaN))), file.path(folder, "x"))
  expect_identical(system2(reticulate::py_exe(), shQuote(c(test_path("study.py"), folder))), 0L)

  counts <- round(2^replace(study$x, is.na(study$x), 8))[study$old, ]
  other <- lda_fit(
    counts, old$status,
    groups = FALSE, calibrate = TRUE, preprocess = list("counts", list("screen", 9)),
    positive = "healthy", specificity = 0.8
  )
  results <- list(
    posterior = posterior(fit, new),
    called = predict(fit, new) == "cancer",
    set = predict(fit, new, "set", level = 0.8),
    explain = explain(fit, new),
    typicality = predict(fit, new, "typicality"),
    cutoff = hdlss_result(fit, "positive_cutoff"),
    weights = hdlss_result(adapt(fit, new, mix = "training"), "formula")$weights,
    added_value = hdlss_result(fit, "added_value"),
    covariate_effects = hdlss_result(fit, "covariate_effects"),
    panel_path = hdlss_result(fit, "panel_path"),
    held_out = error_estimate(fit)$metrics,
    by_batch = error_estimate(fit)$by_batch,
    metrics = external$metrics,
    at_prevalence = at_prevalence(external, 0.1),
    roc = external$roc,
    net_benefit = external$net_benefit,
    risk_calibration = external$risk_calibration,
    comparison = comparison$table,
    differences = comparison$differences[c("difference", "lower", "upper")],
    counts = posterior(other),
    counts_cutoff = hdlss_result(other, "positive_cutoff"),
    learning_curve = learning_curve(other, c(0.6, 1)),
    permutations = permutation_test(other, 3, 3)$null_distribution
  )
  expect_setequal(paste0(names(results), ".result"), dir(folder, "[.]result$"))
  for (name in names(results)) {
    expected <- readBin(file.path(folder, paste0(name, ".result")), "double", 1e4)
    found <- as.double(unlist(results[[name]]))
    expect_identical(is.finite(found), is.finite(expected), label = name)
    expect_lt(max(abs(found - expected)[is.finite(expected)]), 1e-12, label = name)
  }
})

test_that("new data need only the panel, the batch and the covariates", {
  expect_length(fit$required, 4)
  expect_identical(posterior(fit, new[c(fit$required, "sex", "site", "age")]), posterior(fit, new))
  given <- posterior(fit, study$x[study$new, ], batch = new$site, covariates = new[20:1, 4:5])
  expect_identical(given, posterior(fit, new))
  expect_close(posterior(fit, new[1, -2], batch = new$site[1]), given[1, , drop = FALSE], 1e-12)
  expect_error(predict(fit, new, batch = FALSE), "adapt", class = "hdlss_error")
  expect_warning(
    predict(fit, new, batch = FALSE, allow_shift = TRUE), "batch",
    class = "hdlss_warning"
  )
  expect_refused(predict(fit, new[names(new) != "age"]), "Pass them for the new rows too")
})

test_that("a saved fit still notices absent features, and training rows in a test set", {
  lacking <- new[names(new) != fit$required[1]]
  blank <- replace(new, fit$required[1], NA)
  # A row with a gap of its own may now lack too much for a call.
  risks <- function(...) suppressWarnings(posterior(...), classes = "hdlss_unlike_row_warning")
  for (each in list(fit, unserialize(serialize(fit, NULL)))) {
    expect_warning(found <- risks(each, lacking), class = "hdlss_absent_feature_warning")
    expect_identical(found, risks(fit, blank))
    expect_equal(evaluate(each, rbind(new, na.omit(old)[1:3, ]))$n_seen, 3)
  }
})

test_that("the formula and the cut-off, applied by hand, give the calls", {
  genes <- hdlss(
    study$x[study$old, ], old$status,
    missing = "impute", max_features = 3, positive = "cancer", sensitivity = 0.8
  )
  rule <- hdlss_result(genes, "formula")
  x <- na.omit(study$x[study$new, rownames(rule$scales)])
  z <- with(rule$scales, tanh(log1p((t(x) - a) / b) / c))
  risk <- plogis(rule$intercepts[["cancer"]] + colSums(rule$weights$cancer * z))
  expect_lt(max(abs(risk - posterior(genes, x)[, "cancer"])), 1e-10)
  cutoff <- hdlss_result(genes, "positive_cutoff")
  expect_identical(predict(genes, x) == "cancer", unname(risk >= cutoff))
})

test_that("the parts of a call add up to its log odds", {
  parts <- explain(fit, new)
  odds <- attr(parts, "odds")
  logs <- log(posterior(fit, new))
  expect_identical(odds$called, predict(fit, new))
  expected <- logs[cbind(1:20, odds$called)] - logs[cbind(1:20, odds$against)]
  expect_equal(unname(rowSums(parts)) + odds$baseline, expected, tolerance = 1e-10)
})

test_that("a saved assessment is plotted, and goes into a report", {
  saved <- unserialize(serialize(external, NULL))
  file <- tempfile(fileext = ".png")
  for (draw in expression(plot(saved), plot(saved, "net_benefit"), plot(comparison))) {
    png(file)
    eval(draw)
    dev.off()
    expect_gt(sd(png::readPNG(file)), 0)
  }
  expect_refused(report(fit, file, validation = new), "must be an assessment", "option")
  about <- c(title = "Four genes for cancer", intended_use = "Triage before biopsy")
  cohorts <- list(`Second wave` = saved)
  reread <- unserialize(serialize(fit, NULL))
  file <- report(reread, tempfile(fileext = ".html"), validation = cohorts, about = about)
  page <- paste(readLines(file, warn = FALSE), collapse = " ")
  for (text in c(about, "Second wave", sprintf("%.3f", external$auc))) {
    expect_match(page, text, fixed = TRUE)
  }
})

test_that("a model file opens in Python with its summary", {
  loaded <- reticulate::import("hdlssstat")$load(write_model(fit, tempfile()))
  expect_identical(loaded$summary()$as_text(), summary(fit)$text)
})

test_that("a model file that Python wrote predicts in R", {
  hs <- reticulate::import("hdlssstat")
  file <- tempfile()
  labels <- data.frame(kind = as.integer(species) * 10L)
  hs$fit(labels, iris[1:4], method = "lda")$save(file)
  model <- unserialize(serialize(read_model(file), NULL))
  expected <- predict(MASS::lda(flowers, labels$kind))
  expect_identical(predict(model, iris[5:1]), expected$class)
  expect_close(posterior(model, flowers), expected$posterior)
  expect_equal(evaluate(model, cbind(flowers, labels))$n_errors, 3)
  expect_equal(summary(model)$error_estimate$n_errors, 3)
  expect_refused(loo(model), "training data", "undefined")
  expect_refused(predict(model), "training data", "undefined")

  own <- read_model(write_model(fit, file))
  expect_identical(posterior(own, new, batch = "site"), posterior(fit, new))
})

test_that("the plan and the checks reach R, and a label among the features is refused", {
  set.seed(1)
  y <- rep(0:1, 15)
  x <- matrix(rpois(30 * 200, outer(1 + 2 * y, rlnorm(200))), 30)
  fit <- hdlss(x / rowSums(x), y)
  plan <- hdlss_result(fit, "plan")
  expect_identical(plan$stage, c("thin", "method", "calibrate"))
  expect_match(plan$why[1], "inferred: the values are reads scaled by depth")
  checks <- hdlss_result(fit, "checks")
  expect_equal(checks$auc[checks$check == "depth"], 1)
  frame <- data.frame(flowers[1:30, ], status = y)
  expect_refused(hdlss(frame, frame$status), "'status' is also among the features")
})
