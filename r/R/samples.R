# What is known of each sample beside its features: its label, group, batch and covariates.

# Where those may be named: an experiment's sample table, or a data frame's or a list's own columns.
sample_table <- function(data) {
  if (is_experiment(data)) experiment_samples(data) else if (is.list(data)) data
}

# The `values` of each argument, and the `columns` of the table that it named, if it did.
from_columns <- function(given, table) {
  columns <- list()
  for (name in names(given)) {
    wanted <- column_names(given[[name]], name, table)
    if (is.null(wanted)) next
    if (is.null(table)) {
      refuse(
        "`", name, "` names ", listing(wanted), ", but there is no table of samples to look in. ",
        "Give a value for each sample."
      )
    }
    require_columns(wanted, names(table), paste0("`", name, "` names "))
    refuse_repeated(intersect(wanted, names(table)[duplicated(names(table))]))
    given[[name]] <- if (name == "covariates") table[wanted] else table[[wanted]]
    columns[[name]] <- wanted
  }
  list(values = given, columns = columns)
}

column_names <- function(value, name, table) {
  if (inherits(value, "formula")) {
    terms <- signed_terms(value[[length(value)]], character())
    is_plain <- length(value) == 2 && !anyNA(terms$name) && all(terms$added)
    if (!is_plain || length(terms$name) == 0 || (name != "covariates" && length(terms$name) > 1)) {
      refuse(
        "A formula for `", name, "` only names columns, as in ~ ",
        if (name == "covariates") "age + stage" else "site", ". Make other terms columns first.",
        kind = "option"
      )
    }
    return(terms$name)
  }
  # Several strings are the values of one text covariate, unless they name columns.
  are_names <- name == "covariates" && is.character(value) && any(value %in% names(table))
  if (is_name(value) || are_names) value
}

is_name <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

# The options with a value for each row of `x`, in the order of its rows.
per_row_options <- function(values, x) {
  as_factor <- function(value, what) {
    if (is.null(value) || isFALSE(value)) value else factor_by_row(value, x, what)
  }
  list(
    groups = as_factor(values[["groups"]], "groups"),
    batch = as_factor(values[["batch"]], "batches"),
    covariates = if (!is.null(values[["covariates"]])) covariates_by_row(values[["covariates"]], x)
  )
}

covariates_by_row <- function(covariates, x) {
  if (methods::is(covariates, "DataFrame")) covariates <- as.data.frame(covariates, optional = TRUE)
  if (is.atomic(covariates) && is.null(dim(covariates))) {
    rows <- names(covariates)
    covariates <- list(covariate = unname(covariates))
  } else {
    rows <- sample_names(covariates)
  }
  table <- as_columns(covariates)
  if (length(table) == 0 || !all(nzchar(names(table) %||% ""))) {
    refuse("`covariates` must be a table with named columns, or the values of one covariate.")
  }
  table[] <- Map(as_covariate, table, names(table))
  places <- in_row_order(stats::setNames(seq_len(nrow(table)), rows), x, "rows of covariates")
  take_rows(table, places)
}

as_covariate <- function(values, name) {
  values <- plain_values(values)
  if (NCOL(values) != 1 || !(is_numbers(values) || is.factor(values) || is.character(values))) {
    refuse(
      "The covariate ", listing(name), " is a ", class(values)[1], ". Give it as one column of ",
      "numbers or categories."
    )
  }
  if (is_numbers(values)) {
    return(as.double(values))
  }
  if (is.character(values) && isTRUE(mean(reads_as_number(values[!is.na(values)])) >= 0.5)) {
    refuse_text(values, name, NULL)
  }
  # Text is sorted as in Python, so that the locale cannot change the model.
  factor(values, levels(values) %||% sort(unique(values), method = "radix"))
}

# Without row names, as the rows now match the features' by position.
take_rows <- function(table, rows) list2DF(lapply(table, function(column) column[rows]))

# `[` would rename repeated genes.
only_columns <- function(data, keep) {
  structure(as.list(data)[keep], class = "data.frame", row.names = .row_names_info(data, 0L))
}
