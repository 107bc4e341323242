# Several methods on one fit's data, and on the same folds.

compare_methods <- function(fit, methods = NULL, folds = 10, repeats = 1) {
  require_data(fit)
  shared <- fit$options[names(fit$options) %in% python_value("shared_options")]
  options <- c(
    name_by_class(shared, fit$y), python_per_row(fit, fit$x),
    list(folds = python_folds(folds, fit), repeats = repeats)
  )
  labels <- names(methods) %||% character(length(methods))
  entries <- if (!is.null(methods)) unname(Map(python_method, methods, labels, list(fit)))
  y <- python_factor(fit$y, fit$x, fit$outcome, is.ordered(fit$y))
  found <- python_value("compare", y, python_frame(fit$x), entries, python_options(options))
  found$assessments <- lapply(found$assessments, r_assessment, fit)
  parts <- c(lapply(found$tables, r_data_frame), found[names(found) != "tables"])
  structure(parts, class = c("hdlss_comparison", "hdlss_tables"))
}

# A method's name, or a list of its name and its options, as Python's pair.
python_method <- function(entry, label, fit) {
  if (inherits(entry, "python.builtin.object")) {
    return(if (nzchar(label)) list(label, entry) else entry)
  }
  entry <- as.list(entry)
  if (length(entry) == 0 || !is_name(entry[[1]])) {
    refuse(
      'Each of `methods` is a name, a list such as list("nsc", threshold = 2), or a scikit-learn ',
      "classifier.",
      kind = "option"
    )
  }
  options <- name_by_class(entry[-1], fit$y)
  if (!is.null(options[["covariates"]])) {
    covariates <- from_columns(options["covariates"], fit[["covariates"]])$values$covariates
    options$covariates <- python_covariates(covariates_by_row(covariates, fit$x), fit$x)
  }
  pair <- list(entry[[1]], python_options(options))
  if (nzchar(label)) list(label, pair) else pair
}
