# The Python results behind a fit. saveRDS() cannot keep them, but fits are deterministic, so they
# are made again from the data that the R object holds.

as_python <- function(fit) {
  python_results(fit)
  reticulate::r_to_py(fit$live$results, convert = TRUE)
}

python_results <- function(fit) {
  if (!inherits(fit, "hdlss")) {
    refuse("Expected a fit from hdlss(), not a ", class(fit)[1], ".", kind = "option")
  }
  bridge()
  if (reticulate::py_is_null_xptr(fit$live$results)) {
    fit$live$results <- restore(fit)
  }
  fit$live$results
}

fit_in_python <- function(fit) {
  bridge() # Before any conversion, which would start Python on reticulate's terms.
  groups <- if (!is.null(fit$groups)) list(groups = python_factor(fit$groups, fit$x))
  options <- python_options(c(fit$options, groups))
  python_object("fit", python_factor(fit$y, fit$x, fit$outcome), python_frame(fit$x), options)
}

restore <- function(fit) {
  results <- fit_in_python(fit)
  if (!isTRUE(all.equal(fingerprint(fit, results), fit$fingerprint, tolerance = 1e-6))) {
    refuse(
      "This fit was saved by hdlssstat ", fit$version, ", and its data give another model here, ",
      "with hdlssstat ", python_value("describe", results)$version, ". Use the setup that saved ",
      "it, or call hdlss() again to get the new model.",
      kind = "restore"
    )
  }
  results
}

# Log posteriors of a few training rows: they tell models apart even where posteriors round to 1.
fingerprint <- function(fit, results) {
  rows <- unique(round(seq(1, nrow(fit$x), length.out = 20)))
  found <- python_value("posterior", results, python_frame(fit$x[rows, , drop = FALSE]))
  # Less one, so that a relative comparison never divides by zero.
  log(pmax(r_vector(found$values), 1e-300)) - 1
}
