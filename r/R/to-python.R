# R values in forms that reach Python whole. reticulate alone drops names and levels, turns a
# vector of one into a scalar, and turns every NA but a double's into a value.

python_texts <- function(values) as.list(enc2utf8(as.character(values)))

# Unnamed rows and columns are numbered as R numbers them, so that messages count from one.
row_labels <- function(x) rownames(x) %||% as.character(seq_len(nrow(x)))

column_labels <- function(x) colnames(x) %||% sprintf("V%d", seq_len(ncol(x)))

python_frame <- function(x, columns = column_labels(x)) {
  python_object("frame", x, python_texts(row_labels(x)), python_texts(columns))
}

python_factor <- function(values, x, name = NULL, ordered = FALSE) {
  codes <- as.list(replace(as.integer(values), is.na(values), 0L))
  rows <- python_texts(row_labels(x))
  python_object("categories", codes, python_texts(levels(values)), rows, name, ordered)
}

python_covariates <- function(table, x) {
  columns <- lapply(table, function(column) {
    if (is.factor(column)) python_factor(column, x) else array(column)
  })
  rows <- python_texts(row_labels(x))
  python_object("mixed_frame", unname(columns), rows, python_texts(names(table)))
}

# Those of `groups`, `batch` and `covariates` that the list has.
python_per_row <- function(values, x) {
  given <- Filter(Negate(is.null), unclass(values)[c("groups", "batch", "covariates")])
  lapply(given, function(value) {
    if (is.data.frame(value)) {
      return(python_covariates(value, x))
    }
    if (is.factor(value)) python_factor(value, x) else value
  })
}

python_options <- function(options) {
  if (sum(nzchar(names(options))) < length(options)) {
    refuse("Every option needs a name, as in threshold = 2.", kind = "option")
  }
  python_dict(Map(python_option, options, names(options)), "...")
}

python_option <- function(value, name) {
  if (is.null(value) || inherits(value, "python.builtin.object")) {
    return(value)
  }
  if (inherits(value, "hdlss_pickle")) {
    return(python_object("unpickled", unclass(value)))
  }
  if (name == "include") value <- feature_names(value)
  if (is.function(value)) {
    return(reticulate::r_to_py(value, convert = TRUE))
  }
  if (anyNA(value)) {
    refuse("`", name, "` holds NA. Give it a value, or leave it out.", kind = "option")
  }
  if (length(dim(value)) == 2) {
    return(python_option(matrix_rows(as.matrix(value)), name))
  }
  if (is.atomic(value) && length(value) == 1) {
    return(as.vector(value))
  }
  items <- lapply(value, python_option, name)
  if (is.null(names(items))) items else python_dict(items, name)
}

# saveRDS() keeps no Python object, so a scikit-learn classifier is held as bytes where it can be.
keepable <- function(method) {
  bytes <- if (inherits(method, "python.builtin.object")) python_value("pickled", method)
  if (is.null(bytes)) method else structure(bytes, class = "hdlss_pickle")
}

# Python would take a number for a name, or count it from zero.
feature_names <- function(value) {
  if (is.list(value)) value <- unlist(value)
  if (length(value) > 0 && !is.character(value) && !is.factor(value)) {
    refuse("`include` takes the names of features, such as colnames(x)[1:2].", kind = "option")
  }
  as.character(value)
}

python_dict <- function(items, name) {
  repeated <- unique(names(items)[duplicated(names(items))])
  if (length(repeated) > 0) {
    refuse("`", name, "` names ", listing(repeated), " twice. Name each once.", kind = "option")
  }
  reticulate::py_dict(python_texts(names(items)), unname(items))
}

matrix_rows <- function(values) {
  rows <- lapply(seq_len(nrow(values)), function(i) stats::setNames(values[i, ], colnames(values)))
  stats::setNames(rows, rownames(values))
}
