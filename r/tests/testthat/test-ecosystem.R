# Unequal errors in the two classes, so that a transposed table gives other rates.
data <- droplevels(iris[51:130, ])
formula <- Species ~ Sepal.Length + Sepal.Width
fit <- lda_fit(formula, data, positive = "virginica")
mass <- MASS::lda(formula, data, CV = TRUE)
held_out <- loo(fit)

test_that("glance counts the samples that got no call", {
  grey <- hdlss(formula, data, method = "lda", positive = "virginica", cutoff = c(0.01, 0.99))
  risk <- mass$posterior[, "virginica"]
  expect_equal(glance(loo(grey))$n_uncalled, sum(risk >= 0.01 & risk < 0.99))
})

test_that("tidy, glance, augment and as.data.frame give the numbers of MASS", {
  trained <- MASS::lda(formula, data)
  expect_identical(tidy(fit)$term, rownames(coef(trained)))
  expect_equal(abs(tidy(fit)$estimate), abs(c(coef(trained))))
  expect_equal(glance(fit)$error_rate, mean(mass$class != data$Species))
  found <- subset(tidy(held_out), metric == "sensitivity")$estimate
  expect_equal(found, mean(mass$class[51:80] == "virginica"))
  rows <- as.data.frame(held_out)
  expect_identical(rows$sample, rownames(data))
  expect_identical(rows$.pred_class, mass$class)
  expect_equal(rows$.pred_virginica, unname(mass$posterior[, 2]))
  for (table in list(augment(fit), augment(fit, data))) {
    expect_identical(table$Sepal.Width, data$Sepal.Width)
    expect_equal(table$.pred_versicolor, unname(predict(trained)$posterior[, 1]))
  }
  expect_equal(predict(fit, data, "prob"), predict(trained)$posterior)
})

test_that("caret reads the confusion table the right way round", {
  expected <- caret::confusionMatrix(mass$class, data$Species, positive = "virginica")$byClass
  expect_gt(abs(expected[["Sensitivity"]] - expected[["Pos Pred Value"]]), 0.05)
  expect_identical(caret::confusionMatrix(held_out)$byClass, expected)
  for (table in list(held_out$confusion, t(held_out$confusion))) {
    expect_identical(caret::confusionMatrix(table, positive = "virginica")$byClass, expected)
  }
  for (name in c(
    "sensitivity", "specificity", "posPredValue", "negPredValue", "precision", "recall", "F_meas"
  )) {
    measure <- getExportedValue("caret", name)
    expect_equal(measure(held_out$confusion), measure(mass$class, data$Species), label = name)
  }
})

test_that("a tidymodels workflow fits and predicts", {
  model <- parsnip::set_engine(hdlss_classifier(method = "nsc"), "hdlssstat", priors = "equal")
  flow <- workflows::workflow(Species ~ ., update(model, method = "lda"))
  trained <- parsnip::fit(flow, data)
  expected <- predict(MASS::lda(Species ~ ., data, prior = c(0.5, 0.5)))
  expect_identical(predict(trained, data)$.pred_class, expected$class)
  expect_close(as.matrix(predict(trained, data, type = "prob")), expected$posterior)
})

test_that("summaries knit as tables, with names as typed", {
  y <- factor(data$Species, labels = c("HLA-A*02", "a|b"))
  found <- evaluate(lda_fit(data[1:2], y), data, y)
  page <- knitr::knit(text = c("```{r, echo = FALSE}", "found", "```"), quiet = TRUE)
  counts <- found$confusion[1, ]
  expect_match(page, sprintf("\\|HLA-A\\\\\\*02 *\\| *%d\\| *%d\\|", counts[1], counts[2]))
  expect_no_match(page, "a|b", fixed = TRUE)
})

test_that("on the page, each title stands before its own table", {
  skip_if_not(rmarkdown::pandoc_available())
  found <- summary(lda_fit(Species ~ ., iris))
  files <- tempfile(fileext = c(".md", ".html"))
  knitr::knit(text = c("```{r, echo = FALSE}", "found", "```"), output = files[1], quiet = TRUE)
  rmarkdown::pandoc_convert(files[1], "html", output = files[2], options = "--wrap=none")
  before <- strsplit(paste(readLines(files[2]), collapse = ""), "<table")[[1]]
  titles <- vapply(found$layout$blocks, `[[`, "", "title")
  shown <- ifelse(endsWith(before, "</em></p>"), sub(".*<p><em>(.*)</em></p>$", "\\1", before), "")
  expect_gt(sum(nzchar(titles)), 1)
  expect_identical(head(shown, -1), titles)
  expect_match(tail(before, 1), "<ol") # The lead refers to the notes by number.
})

test_that("yardstick takes a fit whose labels have an unused level", {
  subset <- iris[51:130, ]
  unused <- lda_fit(formula, subset)
  rows <- as.data.frame(loo(unused))
  found <- yardstick::sens_vec(rows$observed, rows$.pred_class)
  expect_equal(found, mean(mass$class[1:50] == "versicolor"))
  risks <- predict(MASS::lda(formula, data))$posterior[, 1]
  for (table in list(augment(unused), augment(unused, subset))) {
    expect_identical(levels(table$.pred_class), levels(data$Species))
    found <- yardstick::roc_auc_vec(table$Species, table$.pred_versicolor)
    expect_equal(found, yardstick::roc_auc_vec(data$Species, risks))
  }
})

genes <- setNames(data, c("HLA-DRB1", "1007_s_at", "b", "c", "Species"))
fold <- rep(1:2, 40)
training_rows <- list(a = which(fold == 1), b = which(fold == 2))

# The mean accuracy of pamr's rule over the two folds.
pamr_accuracy <- function(threshold) {
  mean(vapply(training_rows, function(rows) {
    given <- list(x = t(data[rows, 1:4]), y = data$Species[rows])
    capture.output(trained <- pamr::pamr.train(given))
    mean(pamr::pamr.predict(trained, t(data[-rows, 1:4]), threshold) == data$Species[-rows])
  }, 1))
}

test_that("parsnip keeps names such as HLA-DRB1", {
  model <- parsnip::set_engine(hdlss_classifier(method = "lda"), "hdlssstat", missing = "impute")
  trained <- parsnip::fit(model, Species ~ ., genes)
  expected <- predict(MASS::lda(Species ~ ., data))$posterior
  expect_identical(trained$fit$required, names(genes)[1:4])
  expect_close(as.matrix(predict(trained, genes, type = "prob")), expected)
  expect_close(posterior(trained$fit, genes), expected)
})

test_that("tune searches a parsnip model", {
  skip_if_not_installed("tune")
  model <- hdlss_classifier(method = "nsc", threshold = tune::tune())
  splits <- lapply(training_rows, function(rows) {
    rsample::make_splits(list(analysis = rows, assessment = setdiff(1:80, rows)), genes)
  })
  grid <- dials::grid_regular(tune::extract_parameter_set_dials(model), levels = 2)
  expect_identical(grid$threshold, c(0, 5))
  found <- tune::tune_grid(
    model, Species ~ ., rsample::manual_rset(splits, c("a", "b")),
    grid = grid, metrics = yardstick::metric_set(yardstick::accuracy)
  )
  expect_equal(tune::collect_metrics(found)$mean, c(pamr_accuracy(0), pamr_accuracy(5)))
})

test_that("caret trains a model, with options and names as given", {
  control <- caret::trainControl("cv", index = training_rows, classProbs = TRUE)
  suppressPackageStartupMessages(
    trained <- caret::train(Species ~ ., genes, method = hdlss_caret("nsc"), trControl = control)
  )
  expect_identical(trained$results$threshold, c(0, 2, 4))
  expect_equal(trained$results$Accuracy, vapply(c(0, 2, 4), pamr_accuracy, 1))
  expect_identical(colnames(trained$finalModel$x), names(genes)[1:4])
  plain <- caret::train(
    genes[1:4], genes$Species, hdlss_caret("lda"),
    priors = "equal", tuneGrid = data.frame(shrinkage = 0), trControl = caret::trainControl("none")
  )
  expected <- predict(MASS::lda(Species ~ ., data, prior = c(0.5, 0.5)))
  expect_identical(predict(plain, genes), expected$class)
  expect_close(as.matrix(predict(plain, genes, "prob")), expected$posterior)
  expect_refused(hdlss_caret("mfa", "k1")$grid(flowers, species), "`tuneGrid`", "option")
})
