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

test_that("a saved fit that would now be another model is refused", {
  fit <- unserialize(serialize(lda_fit(flowers, species), NULL))
  fit$options$estimator <- "mle"
  expect_refused(predict(fit), "another model", "restore")
})
