garden <- transform(iris, soil = gl(3, 1, 150, c("sand", "clay", "loam")), shade = 1:150 %% 4 == 0)

test_that("formulas mean what they mean to MASS", {
  expect_like_mass(Species ~ ., garden)
  expect_like_mass(Species ~ . - Sepal.Width - soil, garden)
  expect_like_mass(Species ~ . - (Sepal.Width + shade), garden)
  expect_like_mass(Species ~ log(Petal.Length) + I(Sepal.Width^2) + soil, garden)
  expect_like_mass(Species ~ Petal.Length * soil + Sepal.Width - Petal.Length, garden)
  expect_like_mass(Species ~ Sepal.Width - Sepal.Width + Petal.Width + Sepal.Width, garden)
  expect_like_mass(Species ~ .^2, iris)
  expect_like_mass(Species == "virginica" ~ ., iris)
  expect_identical(c(lda_fit(iris$Species ~ iris$Petal.Width)$x), iris$Petal.Width)
  expect_identical(lda_fit(iris[, 5] ~ ., iris)$x, flowers)
  expect_like_mass(Species ~ ., garden, droplevels(garden[71, ]))
})

test_that("variables may be found beside the formula, and are then asked of new data", {
  expected <- predict(MASS::lda(flowers, species))$posterior
  fit <- lda_fit(species ~ flowers)
  expect_close(posterior(fit, list(flowers = flowers[71:72, ])), expected[71:72, ])
  expect_close(posterior(fit, flowers[71:72, ]), expected[71:72, ])
  expect_refused(predict(fit, iris), "The model needs 'flowers'")
  fit <- lda_fit(iris[, 5] ~ iris[, 1] + iris$Petal.Width, iris)
  expected <- predict(MASS::lda(flowers[, c(1, 4)], species))$posterior
  expect_close(posterior(fit, iris[71:72, ]), expected[71:72, ])

  power <- 2
  fit <- lda_fit(Species ~ I(Petal.Width^power), iris)
  before <- posterior(fit, iris)
  power <- 3
  expect_identical(posterior(fit, iris), before)
})

test_that("removed and grouping columns are neither features nor asked of new data", {
  data <- cbind(iris, id = paste0("s", 1:150), patient = rep(1:10, 15))
  for (fit in list(
    lda_fit(Species ~ . - id, data, groups = patient),
    lda_fit(Species ~ . - id, data, groups = "patient"),
    hdlss(Species ~ . - id, data, "lda", groups = data$patient),
    lda_fit(Species ~ . - id, data, groups = data[["patient"]])
  )) {
    expect_identical(rownames(coef(fit)), colnames(flowers))
    expect_identical(fit$groups, factor(data$patient))
    expect_identical(predict(fit, iris[1, 1:4]), species[1])
  }
  expect_refused(lda_fit(Species ~ ., data), "y ~ . - id")
})

test_that("subset picks rows, and update refits", {
  fit <- hdlss(Species ~ ., iris, "lda", subset = Species != "setosa")
  rest <- droplevels(iris[51:150, ])
  expect_equal(posterior(fit), predict(MASS::lda(Species ~ ., rest))$posterior, tolerance = 1e-10)
  expect_identical(levels(predict(fit)), levels(species))
  expected <- predict(MASS::qda(Species ~ ., rest))$posterior
  expect_close(posterior(update(fit, method = "qda")), expected)
  expect_refused(hdlss(Species ~ ., iris, subset = 100:151), "`subset` must be")
})

test_that("rows with NA in a factor or a term are not dropped in silence", {
  garden$soil[5] <- NA
  expect_refused(lda_fit(Species ~ ., garden), "Row '5', column 'soilclay' is missing")
  expected <- predict(MASS::lda(Species ~ ., garden))$posterior
  expect_close(posterior(lda_fit(Species ~ ., garden, missing = "drop"))[-5, ], expected)
  for (action in list(na.omit, "na.omit")) {
    expect_close(fitted(lda_fit(Species ~ ., garden, na.action = action)), expected)
  }
  expect_refused(lda_fit(Species ~ ., garden, na.action = na.fail), "is missing")
  expect_refused(lda_fit(Species ~ ., garden, na.action = identity), '"impute"', "option")
  expect_refused(
    lda_fit(Species ~ ., garden, na.action = na.omit, missing = "impute"), "disagree", "option"
  )
})

test_that("na.omit and na.exclude shape fitted() and predict() as they do for glm()", {
  flowers <- droplevels(iris[51:150, ])
  flowers$Sepal.Width[3] <- NA
  flowers$Species[60] <- NA
  expected <- predict(MASS::lda(Species ~ ., flowers))$posterior
  for (action in list(na.omit, na.exclude, "na.exclude")) {
    fit <- lda_fit(Species ~ ., flowers, na.action = action)
    model <- glm(Species ~ Sepal.Width, binomial, flowers, na.action = action)
    expect_identical(na.action(fit), na.action(model))
    expect_identical(is.na(fitted(fit)[, 1]), is.na(fitted(model)))
    expect_close(na.omit(fitted(fit)), expected)
    for (found in list(predict(fit), explain(fit)[, 1], augment(fit)$.pred_class)) {
      expect_identical(unname(is.na(found)), unname(is.na(predict(model))))
    }
    expect_identical(nrow(model.frame(fit)), nobs(model))
    expect_length(predict(fit, flowers), 100)
  }
})

test_that("odd and repeated gene names are kept", {
  data <- setNames(iris, c("HLA-DRB1", "1007_s_at", "TP53", "TP53", "tumour type"))
  expected <- predict(MASS::lda(flowers, species))$posterior
  fit <- hdlss(`tumour type` ~ ., data, "lda", subset = 1:150)
  expect_identical(rownames(coef(fit)), names(data)[1:4])
  expect_close(posterior(fit, data), expected)
  fit <- lda_fit(`tumour type` ~ `HLA-DRB1` + log(`1007_s_at`), data)
  expect_equal(unname(fit$x), cbind(iris[[1]], log(iris[[2]])))
  expect_refused(lda_fit(`tumour type` ~ log(TP53), data), "Several columns are named 'TP53'")
})

test_that("20,000 columns fit", {
  data <- wide_data(12, 20000)
  frame <- data.frame(id = rownames(data$x), data$x, y = data$y)
  expected <- posterior(hdlss(data$x, data$y, "nsc", threshold = 2))
  expect_identical(posterior(hdlss(y ~ . - id, frame, "nsc", threshold = 2), frame), expected)
  fit <- hdlss(y ~ . - id + g1:g2, frame, "nsc", threshold = 2)
  expect_setequal(colnames(fit$x), c(colnames(data$x), "g1:g2"))
  listed <- hdlss(reformulate(colnames(data$x)[1:5000], "y"), frame, "nsc", threshold = 2)
  expect_identical(listed$x, data$x[, 1:5000])
  expect_refused(hdlss(y ~ .^2, frame), "at most 100 columns")
})

test_that("a term that learns from other rows is refused", {
  garden$site <- as.character(garden$soil)
  terms <- c(
    "scale(Petal.Width)", "poly(Petal.Width, 2)", "rank(Petal.Width)", "as.numeric(factor(site))",
    "I(site == min(site))"
  )
  for (term in terms) {
    expect_refused(lda_fit(reformulate(term, "Species"), garden), "learns from all rows")
  }
})

test_that("one row alone is coded as it was in training", {
  garden$site <- as.character(garden$soil)
  garden$width <- scale(garden$Sepal.Width)
  for (term in c("as.numeric(soil)", "relevel(factor(site), 'loam')", "factor(site)", "width")) {
    formula <- reformulate(c("Petal.Width", term), "Species")
    expected <- predict(MASS::lda(formula, garden))$posterior[71, , drop = FALSE]
    row <- transform(droplevels(garden[71, ]), width = c(width))
    expect_close(posterior(lda_fit(formula, garden), row), expected)
  }
})

test_that("a duration in other units is converted", {
  data <- transform(iris, wait = as.difftime(1:150 %% 5, units = "days"))
  fit <- lda_fit(Species ~ ., data)
  expected <- predict(MASS::lda(Species ~ ., data))$posterior
  units(data$wait) <- "hours"
  expect_close(posterior(fit, data), expected)
})

test_that("redundant indicators are no lack of rows", {
  # 24 degrees of freedom, for 13 columns of rank 12.
  set.seed(1)
  data <- data.frame(y = gl(2, 13), s = gl(3, 1, 26), stage = gl(4, 3, 26))
  data$a <- rnorm(26) + as.integer(data$y)
  expect_warning(mass <- MASS::lda(y ~ a + s:stage, data), "collinear")
  expect_close(posterior(lda_fit(y ~ a + s:stage, data)), predict(mass)$posterior)
})

test_that("subset sees the variables of the function that wrote the formula", {
  k <- 0
  formula_with <- function(k) Species ~ .
  expected <- predict(MASS::lda(formula_with(5), iris, subset = Sepal.Length > k))$posterior
  expect_identical(nrow(expected), sum(iris$Sepal.Length > 5))
  expect_close(posterior(hdlss(formula_with(5), iris, "lda", subset = Sepal.Length > k)), expected)
  wrapped <- function(k) lda_fit(Species ~ ., iris, subset = Sepal.Length > k)
  expect_close(posterior(wrapped(5)), expected)
  beside <- function(formula, least) hdlss(formula, iris, "lda", subset = Sepal.Length > least)
  expect_close(posterior(beside(Species ~ ., 5)), expected)
})

test_that("faulty formulas and new data name their cause", {
  expect_refused(lda_fit(Species ~ . - patient, iris), "The formula names 'patient'")
  expect_refused(lda_fit(Species ~ Species + Petal.Width, iris), "also among the features")
  expect_refused(lda_fit(~., iris), "labels on its left")
  expect_refused(lda_fit(Species ~ 1, iris), "no feature columns")
  expect_refused(lda_fit("Species ~ .", iris), "without quotes")
  typo <- transform(iris, Petal.Width = replace(Petal.Width, 7, "n/a"))
  expect_refused(lda_fit(Species ~ ., typo), "row '7' holds the character value 'n/a'")
  fit <- lda_fit(Species ~ ., garden)
  expect_refused(predict(fit, transform(garden, soil = "peat")), "peat")
  expect_refused(predict(fit, garden[-2]), "The model needs 'Sepal.Width'")
})
