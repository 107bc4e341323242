# Errors and warnings, from R or from Python, as classed R conditions.

refuse <- function(..., kind = "data") {
  classes <- c(paste0("hdlss_", kind, "_error"), "hdlss_error")
  stop(errorCondition(paste0(...), class = classes))
}

error_kinds <- c(
  hdlssstat.errors.DataError = "data",
  hdlssstat.errors.OptionError = "option",
  hdlssstat.errors.UnknownOptionError = "option",
  hdlssstat.errors.UndefinedError = "undefined"
)

raise_in_r <- function(exception) {
  kind <- c(error_kinds[intersect(class(exception), names(error_kinds))], "python")[[1]]
  if (inherits(exception, "hdlssstat.errors.ShiftError")) kind <- c("shift", kind)
  type <- if (!inherits(exception, "hdlssstat.errors.HdlssError")) {
    paste0(sub(".*[.]", "", class(exception)[1]), ": ")
  }
  refuse(type, in_r_terms(reticulate::py_str(exception)), kind = kind)
}

in_r_terms <- function(text) gsub("=False\\b", " = FALSE", gsub("=True\\b", " = TRUE", text))

# `found` is a message, and the name of its class in Python.
warn_in_r <- function(found) {
  kind <- switch(found[[2]],
    UnlikeRowWarning = "hdlss_unlike_row_warning",
    AbsentFeatureWarning = "hdlss_absent_feature_warning",
    TrainingRowsWarning = "hdlss_training_rows_warning"
  )
  warning(warningCondition(in_r_terms(found[[1]]), class = c(kind, "hdlss_warning")))
}

# A misspelt `newdata` that vanished into the dots would give the training rows' predictions.
refuse_dots <- function(...) {
  if (...length() > 0) {
    refuse(
      "Unused argument ", listing(...names() %||% "without a name"),
      ". Check its spelling against the help page.",
      kind = "option"
    )
  }
}

listing <- function(values, most = 5) {
  shown <- paste0("'", utils::head(values, most), "'", collapse = ", ")
  if (length(values) > most) paste(shown, "and", count(length(values) - most), "more") else shown
}

count <- function(n) formatC(n, format = "d", big.mark = ",")

`%||%` <- function(value, default) if (is.null(value)) default else value
