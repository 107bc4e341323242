# The Python objects behind a fit, which saveRDS() cannot keep. The fitted rule is read back from
# the bytes of a model file. What needs the training rows comes from fitting them again.

as_python <- function(fit) reticulate::r_to_py(python_results(fit), convert = TRUE)

python_results <- function(fit) {
  if (!is_live(fit, "results")) {
    fit$live$results <- if (has_data(fit)) refit(fit) else python_rule(fit)
  }
  fit$live$results
}

# Enough to predict. A model whose metric or kernel is a function has no model file.
python_rule <- function(fit) {
  if (!is_live(fit, "rule")) {
    if (is.null(fit$model_file)) {
      return(python_results(fit))
    }
    file <- tempfile()
    on.exit(unlink(file))
    writeBin(fit$model_file, file)
    fit$live$rule <- python_object("load", file)
  }
  fit$live$rule
}

require_fit <- function(fit) {
  if (!inherits(fit, "hdlss")) {
    refuse("Expected a fit from hdlss(), not a ", class(fit)[1], ".", kind = "option")
  }
}

is_live <- function(fit, name) {
  require_fit(fit)
  bridge()
  !is.null(fit$live[[name]]) && !reticulate::py_is_null_xptr(fit$live[[name]])
}

model_file <- function(results) {
  file <- tempfile()
  on.exit(unlink(file))
  if (python_value("save_rule", results, file)) readBin(file, "raw", file.size(file))
}

fit_in_python <- function(fit) {
  bridge() # Before any conversion, which would start Python on reticulate's terms.
  options <- python_options(c(name_by_class(fit$options, fit$y), python_per_row(fit, fit$x)))
  y <- python_factor(fit$y, fit$x, fit$outcome, is.ordered(fit$y))
  python_object("fit", y, python_frame(fit$x), options)
}

# A release may fit the same data differently. The saved rule then stands, with the data beside it.
refit <- function(fit) {
  results <- fit_in_python(fit)
  if (matches(fit, results)) {
    return(results)
  }
  version <- python_value("describe", results)$version
  if (version != fit$version && !is.null(fit$model_file)) {
    results <- python_object("with_data", python_rule(fit), results)
  }
  if (!matches(fit, results)) {
    refuse(
      "This fit was saved by hdlssstat ", fit$version, ", and its data give another model here, ",
      "with hdlssstat ", version, ". Use the setup that saved it, or call hdlss() again to get ",
      "the new model.",
      if (!is.null(fit$model_file)) " predict(), evaluate() and coef() still use the saved one.",
      kind = "restore"
    )
  }
  results
}

matches <- function(fit, results) {
  isTRUE(all.equal(fingerprint(fit, results), fit$fingerprint, tolerance = 1e-6))
}

# Log posteriors of a few training rows: they tell models apart even where posteriors round to 1.
fingerprint <- function(fit, results) {
  rows <- unique(round(seq(1, nrow(fit$x), length.out = 20)))
  x <- fit$x[rows, , drop = FALSE]
  covariates <- if (!is.null(fit[["covariates"]])) take_rows(fit$covariates, rows)
  options <- python_options(python_per_row(list(covariates = covariates), x))
  found <- python_value("fingerprint", results, python_frame(x), options)
  # Less one, so that a relative comparison never divides by zero.
  log(pmax(r_vector(found$values), 1e-300)) - 1
}
