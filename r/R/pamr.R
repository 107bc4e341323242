# pamr's data lists, which have genes in rows.

is_pamr_list <- function(data) {
  is.list(data) && !is.data.frame(data) && length(dim(data[["x"]])) == 2
}

pamr_features <- function(data) {
  x <- transposed(as_features(data[["x"]]))
  genes <- data[["geneid"]] %||% colnames(x) %||% data[["genenames"]]
  samples <- data[["samplelabels"]] %||% rownames(x)
  dimnames(x) <- list(
    pamr_names(samples, nrow(x), "`samplelabels`", "columns"),
    pamr_names(genes, ncol(x), "`geneid` or `genenames`", "rows")
  )
  x
}

pamr_names <- function(names, n, what, side) {
  if (length(names) > 0 && length(names) != n) {
    refuse(
      what, " has ", count(length(names)), " values, and `x` has ", count(n), " ", side,
      ". In a pamr list, genes go in rows and samples in columns."
    )
  }
  if (length(names) > 0) as.character(names)
}

# Names on `y` or a per-row option may refer to the columns of `x` rather than to `samplelabels`.
pamr_by_sample <- function(values, data) {
  if (length(dim(values)) == 2 && any(sample_names(values) %in% colnames(data[["x"]]))) {
    return(covariates_by_row(values, transposed(data[["x"]])))
  }
  if (is.list(values) || is.null(names(values)) || !any(names(values) %in% colnames(data[["x"]]))) {
    return(values)
  }
  unname(in_row_order(values, transposed(data[["x"]]), "labels or groups"))
}

# As in pamr.predict, new data may be the bare matrix, which has row names but no `geneid`.
pamr_newdata <- function(newdata, fit) {
  data <- if (is_pamr_list(newdata)) newdata else list(x = newdata)
  x <- pamr_features(data)
  known <- fit$pamr$row_names
  if (is.null(data[["geneid"]]) && length(known) > 0 && all(known %in% colnames(x))) {
    same <- identical(known, colnames(x))
    colnames(x) <- colnames(fit$x)[if (same) seq_along(known) else match(colnames(x), known)]
  }
  x
}
