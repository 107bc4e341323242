# Held-out performance.

loo <- function(object, ...) UseMethod("loo")

loo.hdlss <- function(object, ...) {
  refuse_dots(...)
  r_assessment(python_value("assess", python_results(object), "loo"), object)
}

cross_validate <- function(fit, folds = 10, repeats = 1) {
  results <- python_results(fit)
  found <- python_value(
    "assess", results, "cross_validate", python_folds(folds, fit), python_option(repeats, "repeats")
  )
  r_assessment(found, fit)
}

error_estimate <- function(fit) hdlss_result(fit, "error_estimate")

# A number of folds; or the fold of each sample; or pamr's list of the samples in each fold.
python_folds <- function(folds, fit) {
  if (!is.list(folds) && length(folds) <= 1) {
    return(python_option(folds, "folds"))
  }
  if (is.list(folds) && !is.data.frame(folds)) {
    rows <- unlist(folds)
    if (!is.numeric(rows) || !identical(sort(as.integer(rows)), seq_len(nrow(fit$x)))) {
      refuse("A list of `folds` must hold each sample's row number once.", kind = "option")
    }
    folds <- rep(seq_along(folds), lengths(folds))[order(rows)]
  }
  python_factor(factor_by_row(folds, fit$x, "folds"), fit$x)
}

evaluate <- function(fit, newdata, y = NULL, allow_shift = FALSE, groups = NULL, batch = NULL,
                     covariates = NULL, positive = NULL) {
  rule <- python_rule(fit)
  if (missing(newdata)) refuse("Give the test samples as `newdata`, or use loo().")
  new <- new_samples(fit, newdata, list(groups = groups, batch = batch, covariates = covariates))
  labels <- python_factor(factor_by_row(new_labels(y, newdata, fit), new$x, "labels"), new$x)
  options <- c(new$options, allow_shift = allow_shift)
  if (!is.null(positive)) options$positive <- as.character(positive)
  options <- python_options(options)
  r_assessment(python_value("evaluate", rule, labels, new$frame, options), fit)
}

new_labels <- function(y, newdata, fit) {
  table <- sample_table(newdata)
  response <- fit$recipe$response
  if (is.null(y) && !is.null(response) && all(all.vars(response) %in% names(table))) {
    return(formula_response(response, lapply(table[all.vars(response)], with_true_values)))
  }
  y <- y %||% if (is_pamr_list(newdata)) newdata[["y"]] else table[[fit[["columns"]]$y %||% ""]]
  if (is.null(y)) refuse("The new data hold no labels. Give them as `y`.")
  if (is_name(y) && y %in% names(table)) y <- table[[y]]
  if (is_pamr_list(newdata)) pamr_by_sample(y, newdata) else y
}

at_prevalence <- function(assessment, prevalence) {
  table_at("at_prevalence", assessment, prevalence)
}

net_benefit_at <- function(assessment, prevalence) {
  table_at("net_benefit_at", assessment, prevalence)
}

table_at <- function(name, assessment, prevalence) {
  stored <- stored_assessment(assessment, "assessment")
  r_data_frame(python_value(name, stored, python_option(prevalence, "prevalence")))
}

print.hdlss_headed <- function(x, ...) {
  writeLines(attr(x, "heading") %||% character())
  NextMethod()
}

learning_curve <- function(fit, shares = c(0.2, 0.35, 0.5, 0.75, 1)) {
  hdlss_result(fit, "learning_curve", shares = unname(shares))
}

permutation_test <- function(fit, permutations = 99, folds = NULL) {
  hdlss_result(fit, "permutation_test", permutations = permutations, folds = folds)
}

stored_assessment <- function(assessment, name) {
  if (!inherits(assessment, "hdlss_assessment") || is.null(assessment[["stored"]])) {
    refuse(
      "`", name, "` must be an assessment, as evaluate() and error_estimate() give.",
      kind = "option"
    )
  }
  bridge()
  assessment$stored
}
