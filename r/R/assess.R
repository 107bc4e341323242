# Held-out performance.

loo <- function(object, ...) UseMethod("loo")

loo.hdlss <- function(object, ...) {
  refuse_dots(...)
  assess(object, "loo")
}

cross_validate <- function(fit, folds = 10, repeats = 1) {
  bridge()
  folds <- if (is.list(folds) || length(folds) > 1) given_folds(folds, fit) else python_option(folds, "folds")
  assess(fit, "cross_validate", folds, python_option(repeats, "repeats"))
}

# The fold of each sample, or pamr's list of the samples in each fold.
given_folds <- function(folds, fit) {
  if (is.list(folds) && !is.data.frame(folds)) {
    rows <- unlist(folds)
    if (!is.numeric(rows) || !identical(sort(as.integer(rows)), seq_len(nrow(fit$x)))) {
      refuse("A list of `folds` must hold each sample's row number once.", kind = "option")
    }
    folds <- rep(seq_along(folds), lengths(folds))[order(rows)]
  }
  python_factor(factor_by_row(folds, fit$x, "folds"), fit$x)
}

evaluate <- function(fit, newdata, y = NULL, allow_shift = FALSE) {
  rule <- python_rule(fit)
  x <- new_features(newdata, fit)
  new <- python_newdata(x, fit)
  y <- y %||% labels_within(newdata, fit)
  if (is_pamr_list(newdata)) y <- pamr_by_sample(y, newdata)
  labels <- python_factor(factor_by_row(y, x, "labels"), x)
  options <- python_options(list(allow_shift = allow_shift))
  r_assessment(python_value("evaluate", rule, labels, new, options), fit)
}

labels_within <- function(newdata, fit) {
  response <- fit$recipe$response
  if (!is.null(response) && is.list(newdata) && all(all.vars(response) %in% names(newdata))) {
    return(eval(response[[2]], newdata, environment(response)))
  }
  if (!is_pamr_list(newdata) || is.null(newdata[["y"]])) {
    refuse("The new data hold no labels. Give them as `y`.")
  }
  newdata[["y"]]
}

assess <- function(fit, scheme, ...) {
  r_assessment(python_value("assess", python_results(fit), scheme, ...), fit)
}
