# Unequal errors in the two classes, so that a transposed table gives other rates.
data <- droplevels(iris[51:130, ])
formula <- Species ~ Sepal.Length + Sepal.Width
fit <- lda_fit(formula, data, positive = "virginica")
mass <- MASS::lda(formula, data, CV = TRUE)
held_out <- loo(fit)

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
