# Arguments beside a formula, such as `subset` and `batch`, which may refer to the data's columns.

# As in lda(), a name is a column, or else a local variable of the function that wrote the formula.
# An argument that names no column is left to R, which knows where it was written.
among_columns <- function(expression, argument, data, scope) {
  if (!any(all.vars(expression) %in% names(data))) {
    return(argument)
  }
  locals <- local_variables(setdiff(all.names(expression), names(data)), environment(scope$formula))
  eval(expression, data, list2env(locals, parent = scope$caller))
}

local_variables <- function(names, env) {
  found <- list()
  while (!identical(env, emptyenv()) && !identical(env, topenv(env))) {
    found <- c(found, mget(intersect(setdiff(names, names(found)), names(env)), env))
    env <- parent.env(env)
  }
  found
}

# Bare columns are passed on by name: c() and cbind() would turn their factors into numbers.
option_among_columns <- function(expression, argument, data, scope) {
  binders <- c("c", "cbind", "list", "data.frame")
  is_bound <- is.call(expression) && deparse1(expression[[1]]) %in% binders
  parts <- if (is_bound) as.list(expression)[-1] else list(expression)
  is_column <- function(part) is.name(part) && as.character(part) %in% names(data)
  if (length(parts) > 0 && all(vapply(parts, is_column, NA))) {
    return(unname(vapply(parts, as.character, "")))
  }
  among_columns(expression, argument, data, scope)
}

formula_response <- function(formula, data) {
  refuse_repeated(intersect(all.vars(formula[[2]]), names(data)[duplicated(names(data))]))
  formula_errors(eval(formula[[2]], data, environment(formula)))
}

# In data[, 1] ~ . the label's column goes unnamed, and must still stay out of the dot.
are_copies <- function(data, values) {
  vectors <- lapply(values, function(value) if (is.list(value)) as.list(value) else list(value))
  copies <- logical(length(data))
  for (vector in unlist(vectors, recursive = FALSE)) {
    copies <- copies | vapply(data, identical, NA, with_true_values(vector))
  }
  copies | names(data) %in% colnames(values$covariates)
}

row_positions <- function(subset, data) {
  if (is.logical(subset)) subset <- subset & !is.na(subset)
  rows <- stats::setNames(seq_len(nrow(data)), rownames(data))[subset]
  if (anyNA(rows) || is.factor(subset)) {
    refuse("`subset` must be a condition, or numbers or names of rows that the data have.")
  }
  unname(rows)
}

# The labels and per-row options of some rows of the data.
take_samples <- function(values, data, rows) {
  samples <- matrix(0, nrow(data), 0, dimnames = list(sample_names(data), NULL))
  taken <- per_row_options(values, samples)
  for (name in names(Filter(is.factor, taken))) taken[[name]] <- taken[[name]][rows]
  if (!is.null(taken$covariates)) taken$covariates <- take_rows(taken$covariates, rows)
  c(list(y = unname(in_row_order(values$y, samples, "labels"))[rows]), taken)
}
