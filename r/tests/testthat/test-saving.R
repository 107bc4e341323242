test_that("a fit read in a new process does all that it did", {
  data <- wide_data()
  frame <- data.frame(data$x, y = data$y, site = gl(2, 15))
  fits <- list(
    hdlss(y ~ . + log(abs(g1)), frame, "nsc", seed = 3),
    hdlss(data$x, data$y)
  )
  new <- transform(frame, g1 = g1 + 1)
  uses <- quote(lapply(fits, function(fit) {
    list(
      capture.output(fit), predict(fit, new), predict(fit, new, "posterior"), coef(fit),
      summary(fit), diagnostics(fit)
    )
  }))
  files <- tempfile(fileext = c(".rds", ".png", ".pdf"))
  saveRDS(list(fits = fits, new = new), files[1])
  found <- in_new_process(bquote(with(readRDS(.(files[1])), {
    png(.(files[2]))
    plot(fits[[1]])
    dev.off()
    report(fits[[1]], .(files[3]))
    list(.(uses), loo(fits[[1]]))
  })))
  expect_identical(found, list(eval(uses), loo(fits[[1]])))
  expect_gt(sd(png::readPNG(files[2])), 0)
  expect_identical(readChar(files[3], 4), "%PDF")
})

reread <- function(fit) unserialize(serialize(fit, NULL))

test_that("every method predicts from the saved rule, without its training data", {
  data <- wide_data()
  for (method in c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa")) {
    fit <- hdlss(data$x, data$y, method)
    saved <- reread(fit)
    saved$x[] <- NA
    expect_identical(posterior(saved, data$x), posterior(fit, data$x))
    expect_identical(coef(saved), coef(fit))
    expect_identical(evaluate(saved, data$x, data$y), evaluate(fit, data$x, data$y))
  }
})

test_that("a fit with a function for its metric is saved too", {
  data <- wide_data(12)
  fit <- hdlss(data$x, data$y, "rank", metric = function(a, b) max(abs(a - b)))
  expect_identical(posterior(reread(fit)), posterior(fit))
})

test_that("a saved fit is never described by another model", {
  fit <- reread(lda_fit(flowers, species))
  fit$options$estimator <- "mle"
  expect_refused(summary(fit), "another model", "restore")
  expect_close(posterior(fit), predict(MASS::lda(flowers, species))$posterior)
})

test_that("fits saved by release 0.1.0 answer as they did", {
  saved <- readRDS(test_path("saved", "0.1.0.rds"))
  for (name in names(saved$fits)) {
    fit <- saved$fits[[name]]
    then <- saved$then[[name]]
    expect_close(posterior(fit, saved$new), then$posterior, 1e-12)
    expect_close(coef(fit), then$coef, 1e-12)
    expect_close(predict(fit, saved$new, "typicality"), then$typicality)
    expect_s3_class(summary(fit), "summary.hdlss")
    expect_close(posterior(fit, saved$new), then$posterior, 1e-12)
  }
})

test_that("fits saved by release 0.2.0 answer as they did", {
  saved <- readRDS(test_path("saved", "0.2.0.rds"))
  for (name in names(saved$fits)) {
    fit <- saved$fits[[name]]
    then <- saved$then[[name]]
    expect_close(posterior(fit, then$new), then$posterior, 1e-12)
    expect_close(coef(fit), then$coef, 1e-12)
    expect_s3_class(summary(fit), "summary.hdlss")
    expect_close(posterior(fit, then$new), then$posterior, 1e-12)
  }
  expect_s3_class(at_prevalence(saved$assessment, 0.1), "data.frame")
})
