# Fitting: three fronts over one constructor.

hdlss <- function(x, ...) UseMethod("hdlss")

hdlss.default <- function(x, y, method = "auto", priors = NULL, ..., groups = NULL) {
  if (missing(y) || is.null(y) || inherits(y, "formula") || (is.character(x) && length(x) == 1)) {
    refuse(
      "Give features and labels, as in hdlss(x, y); or a formula first, without quotes, as in ",
      "hdlss(y ~ ., data); or a pamr list."
    )
  }
  if (NCOL(y) > 1) {
    refuse("The labels are a table. The order is features, then labels: hdlss(x, y).")
  }
  options <- list(method = method, priors = priors, ...)
  new_hdlss(as_features(x), y, groups, options, match.call(), outcome = "y")
}

hdlss.list <- function(x, method = "auto", priors = NULL, ..., groups = NULL) {
  if (!is_pamr_list(x) || is.null(x[["y"]])) {
    refuse("A list must be pamr's: list(x = a matrix with genes in rows, y = the labels).")
  }
  features <- pamr_features(x)
  y <- pamr_by_sample(x[["y"]], x)
  options <- list(method = method, priors = priors, ...)
  fit <- new_hdlss(features, y, pamr_by_sample(groups, x), options, match.call(), outcome = "y")
  genenames <- pamr_names(x[["genenames"]], ncol(features), "`genenames`", "rows")
  fit$pamr <- list(row_names = sample_names(x[["x"]]), genenames = genenames)
  fit
}

hdlss.formula <- function(formula, data = NULL, method = "auto", priors = NULL, ...,
                          groups = NULL, subset = NULL) {
  if (length(formula) != 3) {
    refuse("The formula needs the labels on its left, as in y ~ .")
  }
  if (!is.null(data)) data <- as_columns(data)
  caller <- parent.frame()
  y <- formula_errors(eval(formula[[2]], data, environment(formula)))
  refuse_repeated(intersect(all.vars(formula[[2]]), names(data)[duplicated(names(data))]))
  reserved <- all.vars(substitute(groups))
  groups <- among_columns(substitute(groups), groups, data, caller)
  if (is.character(groups) && length(groups) == 1) {
    require_columns(groups, names(data), "`groups` names ")
    groups <- data[[groups]]
  }
  # In data[, 1] ~ . the label's column goes unnamed, and must still stay out of the dot.
  copies <- vapply(data, function(column) identical(column, y) || identical(column, groups), NA)
  dot <- setdiff(names(data)[!copies], c(all.vars(formula[[2]]), reserved))
  data <- formula_data(formula, data, nrow(data) %||% NROW(y))

  rows <- among_columns(substitute(subset), subset, data, caller)
  if (!is.null(rows)) {
    samples <- matrix(0, nrow(data), 0, dimnames = list(sample_names(data), NULL))
    rows <- row_positions(rows, data)
    y <- unname(in_row_order(y, samples, "labels"))[rows]
    groups <- if (!is.null(groups)) unname(in_row_order(groups, samples, "groups"))[rows]
    data <- data[rows, , drop = FALSE]
  }
  recipe <- read_formula(formula, data, dot)
  options <- list(method = method, priors = priors, ...)
  x <- formula_features(recipe, data)
  fit <- new_hdlss(x, y, groups, options, match.call(), outcome = deparse1(formula[[2]]))
  fit$recipe <- recipe
  fit
}

# An argument that names no column is left to R, which knows where it was written.
among_columns <- function(expression, argument, data, caller) {
  if (any(all.vars(expression) %in% names(data))) eval(expression, data, caller) else argument
}

row_positions <- function(subset, data) {
  if (is.logical(subset)) subset <- subset & !is.na(subset)
  rows <- stats::setNames(seq_len(nrow(data)), rownames(data))[subset]
  if (anyNA(rows) || is.factor(subset)) {
    refuse("`subset` must be a condition, or numbers or names of rows that the data have.")
  }
  unname(rows)
}

new_hdlss <- function(x, y, groups, options, call, outcome) {
  if ("na.action" %in% names(options)) {
    refuse('Use missing = "drop" or missing = "raise" in place of `na.action`.', kind = "option")
  }
  call[[1]] <- quote(hdlss)
  fit <- list(
    call = call,
    outcome = outcome,
    x = x,
    y = as_labels(y, x),
    groups = if (!is.null(groups)) factor_by_row(groups, x, "groups"),
    options = options,
    live = new.env(parent = emptyenv())
  )
  results <- fit$live$results <- fit_in_python(fit)
  found <- python_value("describe", results)
  classes <- levels(fit$y)[match(found$classes, python_texts(levels(fit$y)))]
  described <- list(
    title = found$title,
    classes = classes,
    counts = stats::setNames(r_vector(found$counts), classes),
    priors = stats::setNames(r_vector(found$priors), classes),
    required = as.character(found$required),
    version = found$version,
    model_file = model_file(results),
    fingerprint = fingerprint(fit, results)
  )
  structure(c(described, fit), class = "hdlss")
}
