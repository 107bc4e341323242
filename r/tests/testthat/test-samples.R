study <- messy_study()
frame <- study$frame
rule <- function(...) hdlss(..., method = "nsc", threshold = 0.5, missing = "impute")
by_value <- rule(
  study$x, frame$status,
  groups = frame$patient, batch = frame$site, covariates = frame[c("age", "sex")]
)
expected <- posterior(by_value)

test_that("per-row options are named from the data in every way, and are then no features", {
  list <- c(list(x = t(study$x), y = frame$status), study$samples)
  fits <- list(
    rule(status ~ ., frame, groups = patient, batch = site, covariates = ~ age + sex),
    rule(status ~ ., frame, groups = ~patient, batch = "site", covariates = cbind(age, sex)),
    rule(status ~ ., frame, groups = frame[[3]], batch = frame[2], covariates = frame[5:4]),
    rule(frame, "status", groups = "patient", batch = "site", covariates = c("age", "sex")),
    rule(list, groups = "patient", batch = "site", covariates = c("age", "sex"))
  )
  for (fit in fits) {
    expect_identical(colnames(fit$x), colnames(study$x))
    expect_identical(posterior(fit), expected)
  }
  expect_identical(posterior(fits[[4]], frame), expected)
  expect_identical(evaluate(fits[[4]], frame)$metrics, evaluate(fits[[5]], list)$metrics)
})

test_that("per-row options follow subset and na.action", {
  frame <- na.omit(frame[1:12])
  gaps <- frame
  gaps$site[2] <- gaps$age[5] <- gaps$sex[7] <- gaps$patient[9] <- NA
  fit <- lda_fit(
    status ~ ., gaps,
    groups = patient, batch = gaps$site, covariates = gaps[rev(rownames(gaps)), c("age", "sex")],
    subset = -(10:15), na.action = na.omit
  )
  rest <- frame[-c(2, 5, 7, 9:15), ]
  direct <- lda_fit(
    rest[6:12], rest$status,
    groups = rest$patient, batch = rest$site, covariates = rest[c("age", "sex")]
  )
  expect_equal(fitted(fit), posterior(direct), tolerance = 1e-12)
  expect_identical(as.character(model.frame(fit)$`(batch)`), rest$site)
})

test_that("one covariate may be a vector", {
  fit <- rule(study$x, frame$status, covariates = frame$age)
  named <- rule(study$x, frame$status, covariates = frame["age"])
  expect_identical(posterior(fit, study$x, covariates = frame$age), posterior(named))
  expect_identical(posterior(named, study$x, covariates = frame$age), posterior(named))
})

test_that("faulty per-row options name their cause", {
  expect_refused(rule(frame, "status", batch = "run"), "`batch` names 'run'")
  expect_refused(rule(study$x, frame$status, batch = "site"), "no table of samples")
  expect_refused(rule(status ~ g1, frame, covariates = ~ log(age)), "only names columns", "option")
  expect_refused(rule(status ~ g1, frame, covariates = Sys.Date() + 1:80), "is a Date")
  expect_refused(rule(status ~ g1, frame, covariates = c("?", 2:80)), "character value '?'")
  expect_refused(rule(status ~ g1, frame, covariates = frame[-1, 4:5]), "79 rows of covariates")
})

test_that("a panel from a formula needs only the columns behind its features", {
  data <- transform(iris, noise = rep(1:5, 30), soil = gl(3, 1, 150))
  formula <- Species ~ log(Petal.Length) + Petal.Width + sqrt(noise) + soil
  fit <- lda_fit(formula, data, max_features = 2, calibrate = FALSE)
  expected <- predict(MASS::lda(Species ~ log(Petal.Length) + Petal.Width, iris))$posterior
  expect_close(posterior(fit, iris[3:4]), expected)
  expect_refused(predict(fit, iris[4]), "The model needs 'Petal.Length'")
})

test_that("a missing category reaches the imputer", {
  data <- transform(iris, soil = gl(2, 1, 150))
  fit <- lda_fit(Species ~ Petal.Width + Sepal.Width + soil, data, missing = "impute")
  by_matrix <- lda_fit(cbind(iris$Petal.Width, iris$Sepal.Width, 0:1), species, missing = "impute")
  expected <- posterior(by_matrix, c(1.7, 3, NA))
  new <- data.frame(Petal.Width = 1.7, Sepal.Width = 3, soil = NA)
  expect_close(posterior(fit, new), expected)
  formula <- Species ~ Petal.Width + Sepal.Width + ifelse(soil == 2, 1, 0)
  expect_close(posterior(lda_fit(formula, data, missing = "impute"), new), expected)
})

test_that("an ExpressionSet gives its features and its sample table", {
  skip_if_not_installed("Biobase")
  set <- Biobase::ExpressionSet(t(study$x), Biobase::AnnotatedDataFrame(study$samples))
  fit <- rule(set, "status", groups = "patient", batch = "site", covariates = ~ age + sex)
  expect_identical(posterior(fit, set[40:1, ]), expected)
  expect_identical(evaluate(fit, set)$observed, frame$status)
})

test_that("a DGEList gives its counts and its sample table", {
  # edgeR's class is a list with an S4 name, so it is made here without edgeR.
  dge_list <- methods::setClass("DGEList", contains = "list", where = environment())
  set.seed(3)
  counts <- matrix(rpois(240, 30), 6, dimnames = list(paste0("g", 1:6), paste0("s", 1:40)))
  samples <- data.frame(group = gl(2, 20), lib.size = colSums(counts), norm.factors = 2)
  dge <- dge_list(list(counts = counts, samples = samples))
  fit <- lda_fit(dge, "group")
  expect_close(posterior(fit, dge), predict(MASS::lda(t(counts), samples$group))$posterior)
  expect_identical(evaluate(fit, dge)$observed, samples$group)
  expect_refused(lda_fit(group ~ ., dge), "takes no formula")
})

test_that("a SummarizedExperiment does too, from the assay that is named", {
  skip_if_not_installed("SummarizedExperiment")
  assays <- list(raw = t(2^study$x), logs = t(study$x))
  experiment <- SummarizedExperiment::SummarizedExperiment(assays, colData = study$samples)
  expect_refused(rule(experiment, "status"), "Say which to use", "option")
  expect_refused(rule(status ~ ., experiment), "takes no formula")
  fit <- rule(
    methods::as(experiment, "RangedSummarizedExperiment"), "status",
    assay = "logs", groups = "patient", batch = "site",
    covariates = SummarizedExperiment::colData(experiment)[c("age", "sex")]
  )
  expect_identical(posterior(fit, experiment), expected)
  expect_identical(augment(fit, experiment)$age, frame$age)
  SummarizedExperiment::assayNames(experiment) <- c("raw", "other")
  expect_refused(predict(fit, experiment), "fitted to none of these names")
})
