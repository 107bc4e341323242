# New data, in the form that the model was fitted on.

# The features as a matrix `x` and as Python's `frame`, and the per-row `options` that go with them.
new_samples <- function(fit, newdata, given) {
  if (missing(newdata)) {
    require_data(fit)
    x <- fit$x
    values <- Map(function(value, name) value %||% fit[[name]], given, names(given))
  } else {
    x <- new_features(newdata, fit)
    values <- new_values(given, newdata, fit)
  }
  if (length(values$batch) == 1 && !isFALSE(values$batch)) {
    values$batch <- rep(unname(values$batch), nrow(x))
  }
  values <- per_row_options(values, x)
  if (isFALSE(values$batch)) values$batch <- NULL
  if (identical(names(values$covariates), "covariate") && length(fit[["covariates"]]) == 1) {
    names(values$covariates) <- names(fit[["covariates"]])
  }
  list(x = x, frame = python_newdata(x, fit), options = python_per_row(values, x))
}

# What is not given is looked for in the new data, under the names that it had in training.
new_values <- function(given, newdata, fit) {
  table <- sample_table(newdata)
  trained <- fit[["columns"]]
  trained$covariates <- names(fit[["covariates"]])
  for (name in intersect(names(given), names(trained))) {
    if (is.null(given[[name]]) && all(trained[[name]] %in% names(table))) {
      given[[name]] <- trained[[name]]
    }
  }
  # A string that names no column is the name of one batch for all the samples.
  is_cohort <- is_name(given$batch) && !given$batch %in% names(table)
  if (is_cohort) given$batch <- factor(given$batch)
  values <- from_columns(given, table)$values
  if (is_pamr_list(newdata)) lapply(values, pamr_by_sample, newdata) else values
}

new_features <- function(newdata, fit) {
  if (is.null(newdata)) {
    refuse("`newdata` is NULL. Leave it out to predict the training samples.")
  }
  if (is_experiment(newdata)) {
    newdata <- new_experiment_features(newdata, fit)
  } else if (!is.null(fit$pamr)) {
    return(pamr_newdata(newdata, fit))
  }
  if (is.atomic(newdata) && is.null(dim(newdata))) {
    inputs <- c(colnames(fit$x), fit$recipe$computed$inputs)
    one_row <- ncol(fit$x) > 1 || any(names(newdata) %in% inputs)
    newdata <- if (one_row) t(newdata) else as.matrix(newdata)
  }
  if (!is.null(fit$recipe)) {
    may_lack <- identical(fit$options[["missing"]], "impute")
    return(new_formula_features(fit$recipe, as_columns(newdata), fit$required, may_lack))
  }
  if (is.data.frame(newdata)) {
    # The label and id columns may come along.
    newdata <- without_matrix_columns(newdata)
    known <- names(newdata) %in% colnames(fit$x)
    if (!any(known)) known <- !names(newdata) %in% sample_columns(fit)
    newdata <- only_columns(newdata, known)
  }
  as_features(newdata)
}

sample_columns <- function(fit) c(unlist(fit[["columns"]]), names(fit[["covariates"]]))

# Features are matched by name where both sides have names, and else by position.
python_newdata <- function(x, fit) {
  wanted <- colnames(fit$x)
  layout <- if (is.null(fit$pamr)) "samples go in rows" else "genes go in rows, as in pamr"
  transpose <- paste0("Transpose them with t(): for this model, ", layout, ".")
  if (is.null(wanted) || is.null(colnames(x))) {
    if (ncol(x) != ncol(fit$x) && ncol(x) == length(fit$required)) {
      return(python_frame(x, fit$required))
    }
    if (ncol(x) != ncol(fit$x)) {
      refuse(
        "The model has ", count(ncol(fit$x)), " features, and the new data have ", count(ncol(x)),
        ". ", if (nrow(x) == ncol(fit$x)) transpose else "Give the same features as in training."
      )
    }
    return(python_frame(x, column_labels(fit$x)))
  }
  if (!all(wanted %in% colnames(x)) && all(wanted %in% rownames(x))) {
    refuse("The new data seem to be the wrong way round. ", transpose)
  }
  python_frame(x)
}
