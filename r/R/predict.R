# Prediction, and new data in the form that the model was fitted on.

predict.hdlss <- function(object, newdata, type = c("class", "posterior", "typicality"), ...,
                          min_gap = 0, allow_shift = FALSE) {
  refuse_dots(...)
  type <- match.arg(type)
  results <- if (type == "typicality") python_results(object) else python_rule(object)
  new <- python_newdata(if (missing(newdata)) object$x else new_features(newdata, object), object)
  options <- list(allow_shift = allow_shift)
  if (type == "class") {
    options <- python_options(c(options, list(min_gap = min_gap)))
    r_classes(python_value("predict", results, new, options), object)
  } else {
    r_matrix(python_value(type, results, new, python_options(options)), object$classes)
  }
}

new_features <- function(newdata, fit) {
  if (is.null(newdata)) {
    refuse("`newdata` is NULL. Leave it out to predict the training samples.")
  }
  if (!is.null(fit$pamr)) {
    return(pamr_newdata(newdata, fit))
  }
  if (is.atomic(newdata) && is.null(dim(newdata))) {
    inputs <- c(colnames(fit$x), fit$recipe$computed$inputs)
    one_row <- ncol(fit$x) > 1 || any(names(newdata) %in% inputs)
    newdata <- if (one_row) t(newdata) else as.matrix(newdata)
  }
  if (!is.null(fit$recipe)) {
    return(formula_features(fit$recipe, as_columns(newdata)))
  }
  if (is.data.frame(newdata) && any(names(newdata) %in% colnames(fit$x))) {
    # The label and id columns may come along. `[` would rename repeated genes.
    columns <- as.list(newdata)[names(newdata) %in% colnames(fit$x)]
    return(bind_columns(columns, nrow(newdata), sample_names(newdata)))
  }
  as_features(newdata)
}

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
