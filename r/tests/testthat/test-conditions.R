test_that("Python's errors are plain R conditions", {
  error <- tryCatch(hdlss(flowers, species, "nsc", treshold = 1), error = identity)
  expect_identical(class(error), c("hdlss_option_error", "hdlss_error", "error", "condition"))
  expect_match(conditionMessage(error), "^Method 'nsc' has no option 'treshold'. Did you mean")
  expect_no_match(conditionMessage(error), "\n|py_last_error")
  expect_refused(hdlss(flowers[1:53, ], species[1:53], "qda", shrinkage = 0), "'versicolor'")
  expect_refused(selected_features(lda_fit(flowers, species)), "nsc", "undefined")
})

test_that("Python's warnings are R warnings", {
  source <- "lambda a, b: __import__('warnings').warn('rough metric') or abs(a - b).sum()"
  data <- wide_data(12)
  metric <- reticulate::py_eval(source, convert = FALSE)
  seen <- character()
  withCallingHandlers(
    hdlss(data$x, data$y, "rank", metric = metric),
    hdlss_warning = function(warning) {
      seen <<- c(seen, conditionMessage(warning))
      invokeRestart("muffleWarning")
    }
  )
  expect_identical(unique(seen), "rough metric")
})

test_that("misshapen data name their remedy", {
  expect_refused(hdlss(species, flowers), "hdlss(x, y)")
  expect_refused(hdlss(t(flowers), species), "Transpose the features with t()")
  expect_refused(hdlss(iris, species), "Column 'Species' is not numeric")
  expect_refused(hdlss(as.matrix(iris), species), "not all numbers")
  expect_refused(hdlss(flowers, c(1, 1:149) / 7), "Labels must be classes")
  expect_refused(hdlss(list(flowers, species)), "pamr")
  expect_refused(hdlss(flowers), "Give features and labels")
})

test_that("RETICULATE_PYTHON is respected", {
  code <- quote(tryCatch(khan_data(), hdlss_setup_error = conditionMessage))
  absent <- file.path(tempfile(), "python")
  expect_match(in_new_process(code, c(RETICULATE_PYTHON = absent)), absent, fixed = TRUE)
})

test_that("with no Python named, the one on the PATH is used and none is downloaded", {
  python <- reticulate::py_exe()
  code <- quote({
    Sys.unsetenv(c("RETICULATE_PYTHON", "VIRTUAL_ENV"))
    hdlss(Species ~ ., iris, "lda", priors = c(0.2, 0.3, 0.5))
    reticulate::py_exe()
  })
  path <- paste(dirname(python), Sys.getenv("PATH"), sep = .Platform$path.sep)
  expect_identical(dirname(in_new_process(code, c(PATH = path))), dirname(python))
})

test_that("new data on another scale are refused by name, in R's terms", {
  data <- wide_data()
  fit <- lda_fit(data$x, data$y)
  error <- tryCatch(predict(fit, data$x + 8), error = identity)
  expect_identical(class(error)[1:3], c("hdlss_shift_error", "hdlss_data_error", "hdlss_error"))
  expect_match(conditionMessage(error), "allow_shift = TRUE", fixed = TRUE)
  expect_refused(evaluate(fit, data$x + 8, data$y), "another scale", "shift")
  expect_equal(evaluate(fit, data$x + 8, data$y, allow_shift = TRUE)$n_unlike, 30)
  for (type in c("class", "posterior")) {
    expect_warning(
      predict(fit, data$x + 8, type, allow_shift = TRUE), "30 rows",
      class = "hdlss_unlike_row_warning"
    )
  }
})

test_that("a wild cell is named in a warning each time, and after saving too", {
  data <- wide_data()
  fit <- lda_fit(data$x, data$y)
  new <- data$x
  new["s2", "g5"] <- 9999
  for (each in list(fit, fit, unserialize(serialize(fit, NULL)))) {
    expect_warning(called <- predict(each, new), "'s2', 'g5'", class = "hdlss_unlike_row_warning")
    expect_identical(which(is.na(unname(called))), 2L)
  }
  expect_no_warning(predict(fit, data$x))
})
