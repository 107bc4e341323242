flowers <- as.matrix(iris[1:4])
species <- iris$Species

lda_fit <- function(...) hdlss(..., method = "lda")

posterior <- function(...) predict(..., type = "posterior")

# Every cell within `tolerance`; expect_equal() only bounds the mean difference.
expect_close <- function(found, expected, tolerance = 1e-10) {
  expect_identical(dim(found), dim(expected))
  expect_lt(max(abs(found - expected)), tolerance)
}

expect_like_mass <- function(formula, data, newdata = data) {
  expected <- predict(MASS::lda(formula, data), newdata)$posterior
  expect_close(posterior(lda_fit(formula, data), newdata), expected)
}

expect_refused <- function(code, message, kind = "data") {
  expect_error(code, message, fixed = TRUE, class = paste0("hdlss_", kind, "_error"))
}

# A weak signal, so that posteriors stay away from 0 and 1.
wide_data <- function(n = 30, p = 60) {
  set.seed(1)
  y <- gl(3, 1, n, c("a", "b", "c"))
  x <- matrix(rnorm(n * p), n, dimnames = list(paste0("s", 1:n), paste0("g", 1:p)))
  x[, 1:6] <- x[, 1:6] + as.integer(y)
  list(x = x, y = y)
}

# The value of `code` in a new R process, where a download is an error.
in_new_process <- function(code, variables = character()) {
  files <- tempfile(fileext = c(".R", ".rds"))
  script <- bquote({
    trace(utils::download.file, quote(stop("download attempted")), print = FALSE)
    library(hdlssstat)
    saveRDS(.(code), .(files[2]))
  })
  writeLines(deparse(script), files[1])
  variables <- c(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), variables)
  settings <- paste0(names(variables), "=", shQuote(variables))
  log <- system2(file.path(R.home("bin"), "Rscript"), files[1], TRUE, TRUE, env = settings)
  if (!file.exists(files[2])) stop(paste(log, collapse = "\n"))
  readRDS(files[2])
}

# Two classes in two batches, with gaps, repeated patients and covariates. The last 20 rows are new.
messy_study <- function(n = 80, p = 40) {
  set.seed(2)
  samples <- data.frame(
    status = gl(2, 1, n, c("cancer", "healthy")),
    site = c("Kiel", "Leeds")[gl(2, 4, n)],
    patient = paste0("p", 2 * ((1:n - 1) %/% 4) + 1:n %% 2),
    sex = sample(c("f", "m"), n, TRUE),
    row.names = paste0("s", 1:n)
  )
  is_case <- samples$status == "cancer"
  samples$age <- rnorm(n, 60 + 4 * is_case, 8)
  x <- matrix(rnorm(n * p), n, dimnames = list(rownames(samples), paste0("g", 1:p)))
  x[, 1:5] <- x[, 1:5] + is_case
  x <- x + (samples$site == "Kiel") / 2 + 8
  x[sample(n * p, n)] <- NA
  list(x = x, samples = samples, frame = cbind(samples, x), old = 1:(n - 20), new = (n - 19):n)
}
