expected <- predict(MASS::lda(flowers, species))$posterior

test_that("features are matched by name, or by position where there are no names", {
  fit <- lda_fit(flowers, species)
  for (new in list(flowers[, 4:1], iris[5:1], unname(flowers))) {
    expect_close(posterior(fit, new), expected)
  }
  expect_close(posterior(lda_fit(unname(flowers), species), flowers), expected)
  expect_refused(predict(fit, flowers[, -2]), "lack 'Sepal.Width'")
  expect_refused(predict(fit, t(flowers)), "Transpose them with t()")
  expect_refused(predict(fit, unname(flowers[, 1:3])), "The model has 4 features")
  expect_refused(predict(fit, data = flowers), "Unused argument 'data'", "option")
  expect_refused(predict(fit, NULL), "`newdata` is NULL")
})

test_that("one row and one column keep their shape", {
  for (fit in list(lda_fit(flowers, species), lda_fit(Species ~ ., iris))) {
    for (new in list(iris[71, ], flowers[71, , drop = FALSE], rev(flowers[71, ]))) {
      expect_close(posterior(fit, new), expected[71, , drop = FALSE])
    }
  }
  expect_identical(dimnames(posterior(fit, iris[71, ])), list("71", levels(species)))
  fit <- lda_fit(iris$Petal.Width, species)
  alone <- predict(MASS::lda(Species ~ Petal.Width, iris))$posterior
  expect_close(posterior(fit, iris$Petal.Width), alone)
  expect_close(posterior(fit, iris$Petal.Width[71]), alone[71, , drop = FALSE])
})

test_that("repeated names are matched only in their training order", {
  colnames(flowers) <- c("a", "b", "a", "c")
  fit <- lda_fit(flowers, species)
  expect_close(posterior(fit, cbind(as.data.frame(flowers), species)), expected)
  expect_refused(predict(fit, flowers[, 4:1]), "Several columns are named 'a'")
})

test_that("a pamr list's ids name the genes and samples", {
  data <- list(
    x = t(flowers), y = species, geneid = paste0("id", 1:4),
    genenames = c("sepal", "sepal", "petal", "petal"), samplelabels = paste0("s", 1:150)
  )
  fit <- lda_fit(data)
  expect_identical(rownames(coef(fit)), data$geneid)
  expect_identical(rownames(posterior(fit, data)), data$samplelabels)
  reversed <- list(x = unname(data$x[4:1, ]), geneid = rev(data$geneid))
  for (new in list(reversed, data$x[4:1, ], unname(data$x))) {
    expect_close(posterior(fit, new), expected)
  }
  expect_close(posterior(fit, data$x[, 71]), expected[71, , drop = FALSE])
  expect_refused(predict(fit, flowers), "genes go in rows")
  expect_refused(lda_fit(list(x = flowers, y = species)), "Transpose")

  genes <- selected_features(hdlss(data, "nsc", threshold = 1))
  expect_identical(genes$genename[order(genes$feature)], data$genenames)
})

test_that("a close call can be left open", {
  gaps <- apply(expected, 1, function(row) -diff(sort(row, decreasing = TRUE))[1])
  calls <- predict(lda_fit(flowers, species), min_gap = 0.5)
  expect_identical(which(is.na(calls)), unname(which(gaps < 0.5)))
})
