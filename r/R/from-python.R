# The bridge's answers as ordinary R objects.

r_matrix <- function(found, columns = found$names[[2]]) {
  matrix(r_vector(found$values), nrow(found$values), dimnames = list(found$names[[1]], columns))
}

r_column <- function(found) stats::setNames(r_vector(found$values), found$names[[1]])

r_data_frame <- function(found) {
  columns <- lapply(found$values, function(values) r_vector(values) %||% character())
  table <- list2DF(stats::setNames(columns, unlist(found$names)))
  if (length(found$rows) > 0) rownames(table) <- make.unique(found$rows)
  if (is.null(found$heading)) {
    return(table)
  }
  structure(table, heading = found$heading, class = c("hdlss_headed", "data.frame"))
}

# A result that the bridge has tagged with its kind.
r_result <- function(found, fit = NULL) {
  parts <- found$parts
  switch(found$kind,
    vector = r_vector(parts),
    texts = as.character(parts),
    named = stats::setNames(r_vector(parts$values), unlist(parts$names)),
    data_frame = r_data_frame(parts),
    assessment = r_assessment(parts, fit),
    tables = structure(
      c(lapply(parts$fields, r_result), parts[c("text", "layout")]),
      class = "hdlss_tables"
    )
  )
}

# pandas marks a missing number with NaN.
r_vector <- function(values) {
  values <- as.vector(unlist(values))
  if (is.double(values)) replace(values, is.nan(values), NA) else values
}

# Class numbers as a factor with every level of the training labels, used or not.
r_classes <- function(numbers, fit) {
  labels <- c(NA, fit$classes)[as.vector(numbers) + 1]
  factor(labels, levels(fit$y), ordered = is.ordered(fit$y))
}

r_assessment <- function(found, fit) {
  classes <- fit$classes
  for (name in c("sensitivity", "specificity")) {
    found[[name]] <- stats::setNames(r_vector(found[[name]]), classes)
  }
  for (name in c("conf_int", "delong_conf_int")) found[[name]] <- r_vector(found[[name]])
  dimnames(found$confusion) <- list(true = classes, predicted = classes)
  class(found$confusion) <- c("hdlss_confusion", "table")
  found$positive <- if (!is.null(found$positive)) classes[found$positive]
  found$fold <- r_vector(found$fold)
  found$observed <- r_classes(found$observed, fit)
  found$class <- r_classes(found$class, fit)
  found$posterior <- r_matrix(found$posterior, classes)
  found <- c(found[names(found) != "tables"], lapply(found$tables, r_data_frame))
  structure(found, class = c("hdlss_assessment", "hdlss_tables"))
}
