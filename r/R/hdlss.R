# Fitting: the fronts for a formula, a matrix or experiment, and a pamr list, over one constructor.

hdlss <- function(x, ...) UseMethod("hdlss", front(x, ...))

# The argument that picks the method: a formula does so wherever it stands, as after a pipe.
front <- function(x, ...) {
  names <- ...names() %||% character(...length())
  unnamed <- which(is.na(names) | !nzchar(names))
  if ("formula" %in% names || (length(unnamed) > 0 && inherits(...elt(unnamed[1]), "formula"))) {
    return(structure(list(), class = "formula"))
  }
  if (missing(x)) refuse_arguments()
  # A DGEList is also a list, but not pamr's.
  if (is_experiment(x)) NA else x
}

refuse_arguments <- function() {
  refuse(
    "Give features and labels, as in hdlss(x, y); or a formula, without quotes, as in ",
    "hdlss(y ~ ., data); or a pamr list."
  )
}

hdlss.default <- function(x, y, method = "auto", priors = NULL, ..., groups = NULL, batch = NULL,
                          covariates = NULL, assay = NULL) {
  if (missing(y) || is.null(y) || is_name(x)) refuse_arguments()
  if (NCOL(y) > 1) {
    refuse("The labels are a table. The order is features, then labels: hdlss(x, y).")
  }
  given <- list(y = y, groups = groups, batch = batch, covariates = covariates)
  by_row <- from_columns(given, sample_table(x))
  if (is_experiment(x)) {
    assay <- assay_name(x, assay)
    x <- experiment_features(x, assay)
  } else if (!is.null(assay)) {
    refuse("`assay` is for Bioconductor's experiments. Leave it out.", kind = "option")
  } else if (is.data.frame(x)) {
    x <- only_columns(x, !names(x) %in% unlist(by_row$columns))
  }
  options <- list(method = method, priors = priors, ...)
  fit <- new_hdlss(as_features(x), by_row, options, match.call(), by_row$columns$y %||% "y")
  fit$assay <- assay
  fit
}

hdlss.list <- function(x, method = "auto", priors = NULL, ..., groups = NULL, batch = NULL,
                       covariates = NULL) {
  if (!is_pamr_list(x) || is.null(x[["y"]])) {
    refuse("A list must be pamr's: list(x = a matrix with genes in rows, y = the labels).")
  }
  features <- pamr_features(x)
  given <- list(y = x[["y"]], groups = groups, batch = batch, covariates = covariates)
  by_row <- from_columns(given, x)
  by_row$values <- lapply(by_row$values, pamr_by_sample, x)
  options <- list(method = method, priors = priors, ...)
  fit <- new_hdlss(features, by_row, options, match.call(), outcome = "y")
  genenames <- pamr_names(x[["genenames"]], ncol(features), "`genenames`", "rows")
  fit$pamr <- list(row_names = sample_names(x[["x"]]), genenames = genenames)
  fit
}

hdlss.formula <- function(formula, data = NULL, method = "auto", priors = NULL, ...,
                          groups = NULL, batch = NULL, covariates = NULL, subset = NULL) {
  call <- match.call()
  if (inherits(data, "formula")) {
    piped <- formula
    formula <- data
    data <- piped
    call[c("formula", "data")] <- call[c("data", "formula")]
  }
  if (!inherits(formula, "formula")) refuse_arguments()
  if (length(formula) != 3) {
    refuse("The formula needs the labels on its left, as in y ~ .")
  }
  if (!is.null(data)) data <- as_columns(data)
  scope <- list(formula = formula, caller = parent.frame())
  y <- formula_response(formula, data)
  written <- list(
    groups = substitute(groups), batch = substitute(batch), covariates = substitute(covariates)
  )
  given <- list(
    groups = option_among_columns(written$groups, groups, data, scope),
    batch = option_among_columns(written$batch, batch, data, scope),
    covariates = option_among_columns(written$covariates, covariates, data, scope)
  )
  by_row <- from_columns(given, data)
  by_row$values$y <- y
  reserved <- c(all.vars(formula[[2]]), unlist(lapply(written, all.vars)), unlist(by_row$columns))
  dot <- setdiff(names(data)[!are_copies(data, by_row$values)], reserved)
  data <- formula_data(formula, data, nrow(data) %||% NROW(y))

  rows <- among_columns(substitute(subset), subset, data, scope)
  if (!is.null(rows)) {
    rows <- row_positions(rows, data)
    by_row$values <- take_samples(by_row$values, data, rows)
    data <- data[rows, , drop = FALSE]
  }
  recipe <- read_formula(formula, data, dot)
  options <- list(method = method, priors = priors, ...)
  fit <- new_hdlss(formula_features(recipe, data), by_row, options, call, deparse1(formula[[2]]))
  fit$recipe <- recipe
  fit
}

new_hdlss <- function(x, by_row, options, call, outcome) {
  call[[1]] <- quote(hdlss)
  values <- by_row$values
  options$method <- keepable(options$method)
  fit <- c(
    list(call = call, outcome = outcome, x = x, y = as_labels(values$y, x)),
    per_row_options(values, x),
    list(
      columns = by_row$columns,
      options = without_na_action(options),
      live = new.env(parent = emptyenv())
    )
  )
  results <- fit$live$results <- fit$live$rule <- fit_in_python(fit)
  found <- python_value("describe", results)
  classes <- levels(fit$y)[match(found$classes, python_texts(levels(fit$y)))]
  kept <- list(
    omitted = omitted_rows(results),
    model_file = model_file(results),
    fingerprint = fingerprint(fit, results)
  )
  kept$na.action <- omission(options[["na.action"]], kept$omitted, x)
  structure(c(description(found, classes), kept, fit), class = "hdlss")
}

description <- function(found, classes) {
  list(
    title = found$title,
    classes = classes,
    counts = stats::setNames(r_vector(found$counts), classes),
    priors = stats::setNames(r_vector(found$priors), classes),
    required = as.character(found$required),
    version = found$version
  )
}

na_function <- function(action) {
  if (is_name(action)) get0(action, asNamespace("stats"), ifnotfound = action) else action
}

# The rows that `na.action` left out, as lm() records them.
omission <- function(action, rows, x) {
  if (is.null(action) || length(rows) == 0) {
    return(NULL)
  }
  kind <- if (identical(na_function(action), stats::na.exclude)) "exclude" else "omit"
  structure(rows, names = row_labels(x)[rows], class = kind)
}

# R's `na.action`, as the value of `missing` that does the same.
without_na_action <- function(options) {
  action <- na_function(options[["na.action"]])
  options[["na.action"]] <- NULL
  if (is.null(action) || identical(action, stats::na.pass)) {
    return(options)
  }
  drops <- identical(action, stats::na.omit) || identical(action, stats::na.exclude)
  if (!drops && !identical(action, stats::na.fail)) {
    refuse(
      "`na.action` must be na.omit, na.exclude, na.fail or na.pass. To fill gaps in inside each ",
      'fold, use missing = "impute".',
      kind = "option"
    )
  }
  missing <- if (drops) "drop" else "raise"
  if (!identical(options[["missing"]] %||% missing, missing)) {
    refuse("`na.action` and `missing` disagree. Give one of them.", kind = "option")
  }
  options[["missing"]] <- missing
  options
}
