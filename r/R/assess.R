# Held-out performance.

loo <- function(object, ...) UseMethod("loo")

loo.hdlss <- function(object, ...) {
  refuse_dots(...)
  assess(object, "loo")
}

cross_validate <- function(fit, folds = 10, repeats = 1) {
  assess(fit, "cross_validate", python_option(folds, "folds"), python_option(repeats, "repeats"))
}

evaluate <- function(fit, newdata, y = NULL) {
  rule <- python_rule(fit)
  x <- new_features(newdata, fit)
  new <- python_newdata(x, fit)
  y <- y %||% labels_within(newdata, fit)
  if (is_pamr_list(newdata)) y <- pamr_by_sample(y, newdata)
  labels <- python_factor(factor_by_row(y, x, "labels"), x)
  r_assessment(python_value("assess", rule, "evaluate", labels, new), fit)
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
