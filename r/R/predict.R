# What a fit says about new samples.

predict.hdlss <- function(object, newdata,
                          type = c(
                            "class", "posterior", "typicality", "prob", "set", "scores",
                            "distances", "atypical", "unlike"
                          ), ..., batch = NULL, covariates = NULL, min_gap = 0, level = 0.9,
                          alpha = 0.01, allow_shift = FALSE) {
  refuse_dots(...)
  type <- match.arg(type)
  needs_data <- type %in% c("typicality", "atypical", "set")
  results <- if (needs_data) python_results(object) else python_rule(object)
  new <- new_samples(object, newdata, list(batch = batch, covariates = covariates))
  options <- function(...) python_options(c(new$options, allow_shift = allow_shift, list(...)))
  by_row <- function(name, ...) python_value("by_row", results, name, new$frame, options(...))
  ask <- function(name, ...) python_value(name, results, new$frame, options(...))
  found <- switch(type,
    class = r_classes(ask("predict", min_gap = min_gap), object),
    posterior = ,
    prob = r_matrix(by_row("predict_proba"), object$classes),
    typicality = r_matrix(by_row("typicality"), object$classes),
    set = r_matrix(by_row("predict_set", level = level), object$classes) == 1,
    scores = r_matrix(by_row("transform")),
    distances = r_matrix(by_row("distances"), object$classes),
    atypical = r_column(by_row("atypical", alpha = alpha)) == 1,
    unlike = r_result(ask("unlike"))
  )
  if (missing(newdata)) by_na_action(found, object) else found
}

explain.hdlss <- function(x, newdata, ..., batch = NULL, covariates = NULL, allow_shift = FALSE) {
  refuse_dots(...)
  results <- python_results(x)
  new <- new_samples(x, newdata, list(batch = batch, covariates = covariates))
  options <- python_options(c(new$options, allow_shift = allow_shift))
  found <- python_value("explain", results, new$frame, options)
  odds <- data.frame(
    called = r_classes(found$called, x),
    against = r_classes(found$against, x),
    baseline = r_vector(found$baseline)
  )
  parts <- list(r_matrix(found$parts), odds = odds)
  do.call(structure, if (missing(newdata)) lapply(parts, by_na_action, x) else parts)
}
