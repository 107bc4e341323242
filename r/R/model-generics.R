# The generics that R's own models answer.

fitted.hdlss <- function(object, ...) {
  refuse_dots(...)
  posterior <- stats::predict(object, type = "posterior")
  if (is.null(object[["na.action"]])) posterior[fitted_rows(object), , drop = FALSE] else posterior
}

# Of values for every training sample, na.omit drops those that it left out, and na.exclude makes
# them NA.
by_na_action <- function(values, fit) {
  omitted <- fit[["na.action"]]
  if (is.null(omitted)) {
    return(values)
  }
  is_table <- length(dim(values)) == 2
  if (inherits(omitted, "omit")) {
    return(if (is_table) values[-omitted, , drop = FALSE] else values[-omitted])
  }
  if (is_table) values[omitted, ] <- NA else values[omitted] <- NA
  values
}

model.matrix.hdlss <- function(object, ...) {
  refuse_dots(...)
  object$x[fitted_rows(object), , drop = FALSE]
}

model.frame.hdlss <- function(formula, ...) {
  refuse_dots(...)
  training_frame(formula)[fitted_rows(formula), , drop = FALSE]
}

# The labels, the variables and the per-row options of every training sample, fitted or not.
training_frame <- function(fit) {
  computed <- fit$recipe$computed
  terms <- if (!is.null(computed[["data"]])) model_frame(computed$terms, computed$data)
  plain <- which(!column_labels(fit$x) %in% names(computed[["term_of"]]))
  x <- as.matrix(fit$x)
  features <- lapply(plain, function(j) unname(x[, j]))
  per_row <- list(`(groups)` = fit[["groups"]], `(batch)` = fit[["batch"]])
  columns <- c(
    stats::setNames(list(fit$y), fit$outcome),
    stats::setNames(features, column_labels(fit$x)[plain]),
    terms, fit[["covariates"]], Filter(is.factor, per_row)
  )
  structure(columns, class = "data.frame", row.names = make.unique(row_labels(fit$x)))
}

fitted_rows <- function(fit) {
  require_data(fit)
  setdiff(seq_len(nrow(fit$x)), fit[["omitted"]] %||% omitted_rows(python_results(fit)))
}

omitted_rows <- function(results) which(!r_vector(python_value("fitted_rows", results)))

# With the dot written out.
formula.hdlss <- function(x, ...) {
  recipe <- x$recipe
  if (is.null(recipe)) {
    refuse("This model was not fitted with a formula.", kind = "undefined")
  }
  computed <- if (!is.null(recipe$computed)) lapply(labels(recipe$computed$terms), str2lang)
  terms <- c(lapply(recipe$plain, as.name), computed)
  right <- Reduce(function(sum, term) call("+", sum, term), terms)
  new_formula(recipe$response[[2]], right, environment(recipe$response))
}

terms.hdlss <- function(x, ...) stats::terms(stats::formula(x), ...)

update.hdlss <- function(object, formula., ..., evaluate = TRUE) {
  require_data(object)
  call <- object$call
  if (!missing(formula.)) call$formula <- updated_formula(object, stats::as.formula(formula.))
  changes <- match.call(expand.dots = FALSE)$...
  if (sum(nzchar(names(changes))) < length(changes)) {
    refuse("Every option needs a name, as in threshold = 2.", kind = "option")
  }
  for (name in names(changes)) {
    call <- call[names(call) != name]
    if (!is.null(changes[[name]])) call[[name]] <- changes[[name]]
  }
  if (evaluate) eval(call, parent.frame()) else call
}

# update.formula() would write the old dot out, which overflows on thousands of columns.
updated_formula <- function(fit, new) {
  old <- fit$recipe[["formula"]] %||% stats::formula(fit)
  fill <- function(side, dot) do.call(substitute, list(side, list(. = dot)))
  left <- if (length(new) == 3) fill(new[[2]], old[[2]]) else old[[2]]
  right <- old[[3]]
  if ("." %in% all.vars(right) && is.name(old[[2]]) && !deparse1(old[[2]]) %in% all.vars(left)) {
    # The old label must not fall into the dot.
    right <- call("-", right, old[[2]])
  }
  new_formula(left, fill(new[[length(new)]], right), environment(old))
}

new_formula <- function(left, right, env) {
  structure(call("~", left, right), class = "formula", .Environment = env)
}
