# Features as a matrix of doubles, dense or sparse, with samples in rows.

as_features <- function(x) {
  if (inherits(x, "sparseMatrix")) {
    return(Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x))
  }
  if (is.data.frame(x)) {
    x <- without_matrix_columns(x)
    return(bind_columns(as.list(x), nrow(x), sample_names(x)))
  }
  if (is.null(x) || length(dim(x)) > 2 || is.list(x)) {
    refuse("The features must be a matrix or a data frame, with a row for each sample.")
  }
  values <- if (!is.factor(x)) as.matrix(plain_values(x))
  if (!is_numbers(values)) {
    refuse(
      "The features are not all numbers. Leave out the label and id columns, or pass a ",
      "data frame to learn which column is at fault."
    )
  }
  matrix(as.double(values), nrow(values), ncol(values), dimnames = unname(dimnames(values)))
}

# A column that is itself a table, such as a spectrum, becomes columns named as by as.matrix().
without_matrix_columns <- function(data) {
  is_table <- vapply(data, function(column) NCOL(column) > 1 || is.data.frame(column), NA)
  if (!any(is_table)) {
    return(data)
  }
  columns <- Map(function(column, name, is_table) {
    if (!is_table) {
      return(stats::setNames(list(column), name))
    }
    values <- as_features(column)
    parts <- lapply(seq_len(ncol(values)), function(j) values[, j])
    stats::setNames(parts, paste(name, colnames(values) %||% seq_along(parts), sep = "."))
  }, data, names(data), is_table)
  columns <- do.call(c, unname(columns))
  structure(columns, class = "data.frame", row.names = .row_names_info(data, 0L))
}

bind_columns <- function(columns, n, rows) {
  columns <- lapply(columns, plain_values)
  for (j in which(!vapply(columns, is_numbers, NA))) {
    refuse_text(columns[[j]], names(columns)[j], rows)
  }
  values <- vapply(columns, as.double, numeric(n), USE.NAMES = FALSE)
  matrix(values, n, length(columns), dimnames = list(rows, names(columns)))
}

is_numbers <- function(values) is.numeric(values) || is.logical(values)

reads_as_number <- function(values) !is.na(suppressWarnings(as.numeric(as.character(values))))

refuse_text <- function(values, name, rows) {
  row <- which.max(!is.na(values) & !reads_as_number(values))
  refuse(
    "Column ", listing(name), " is not numeric: row ", listing(rows[row] %||% row), " holds the ",
    class(values)[1], " value ", listing(as.character(values[row])), ". Correct the column, or ",
    "leave it out. A formula turns a factor into indicators."
  )
}

# A data frame's automatic row numbers name nothing.
sample_names <- function(x) {
  if (!is.data.frame(x) || .row_names_info(x) > 0) rownames(x)
}

transposed <- function(x) if (inherits(x, "Matrix")) Matrix::t(x) else t(x)
