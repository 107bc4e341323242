# Labels and groups as factors, with one value for each row of the features.

as_labels <- function(y, x) {
  labels <- factor_by_row(y, x, "labels")
  if (is.numeric(unlist(y)) && nlevels(labels) > max(10, length(labels) / 2)) {
    refuse(
      "Labels must be classes, but these ", count(length(labels)), " rows have ",
      count(nlevels(labels)), " distinct numbers, like a measurement or an id. Use the column ",
      "that holds the classes, or cut() the measurement into classes first."
    )
  }
  labels
}

factor_by_row <- function(values, x, what) {
  if (NCOL(values) != 1) {
    refuse(
      "The ", what, " must be one value for each sample, not a table of ", count(NCOL(values)),
      " columns. In R the features come first: hdlss(x, y)."
    )
  }
  if (length(dim(values)) == 2) {
    column <- if (is.data.frame(values)) values[[1]] else values[, 1]
    values <- stats::setNames(column, sample_names(values))
  }
  if (!is.atomic(values)) {
    refuse("The ", what, " must be a factor or a vector, not a ", class(values)[1], ".")
  }
  values <- unname(in_row_order(plain_codes(values), x, what))
  # factor() alone would drop unused levels, and make a class of NaN.
  levels <- levels(values) %||% levels(factor(values[!is.na(values)]))
  factor(values, levels, ordered = is.ordered(values))
}

# Ids beyond 2^53 would run together as doubles.
plain_codes <- function(values) {
  if (!inherits(values, "integer64")) {
    return(plain_values(values))
  }
  require_bit64()
  codes <- factor(as.character(values), as.character(sort(unique(values))))
  stats::setNames(codes, names(values))
}

in_row_order <- function(values, x, what) {
  own <- names(values)
  wanted <- rownames(x)
  named <- !is.null(own) && !is.null(wanted) && !identical(own, wanted)
  if (named && !anyDuplicated(own) && all(wanted %in% own)) {
    return(values[match(wanted, own)])
  }
  if (length(values) != nrow(x)) {
    refuse(
      "There are ", count(length(values)), " ", what, " for ", count(nrow(x)), " samples of ",
      count(ncol(x)), " features. ",
      if (length(values) == ncol(x)) "Transpose the features with t()." else "Give one for each."
    )
  }
  if (named) {
    absent <- setdiff(wanted, own)
    refuse(
      "Samples are matched by name, and the ", what,
      if (length(absent) > 0) " lack " else " repeat ",
      listing(if (length(absent) > 0) absent else unique(own[duplicated(own)])),
      ". Make the names agree, or unname() the ", what, " to match by position."
    )
  }
  values
}

# Python takes these options from R only by name, so unnamed ones get the levels in use.
name_by_class <- function(options, y) {
  classes <- levels(droplevels(y))
  if (!is.null(options[["positive"]])) options$positive <- as.character(options$positive)
  for (name in intersect(names(options), c("priors", "costs", "threshold_scale"))) {
    value <- options[[name]]
    if (!is.numeric(value) || !is.null(names(value))) next
    if (any((dim(value) %||% length(value)) != length(classes))) {
      refuse(
        "`", name, "` needs a value for each of the classes ", listing(classes, 10), ".",
        kind = "option"
      )
    }
    if (is.matrix(value)) {
      known <- rownames(value) %||% colnames(value) %||% classes
      dimnames(options[[name]]) <- list(known, colnames(value) %||% known)
    } else {
      names(options[[name]]) <- classes
    }
  }
  options
}
