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
  type <- if (!inherits(exception, "hdlssstat.errors.HdlssError")) {
    paste0(sub(".*[.]", "", class(exception)[1]), ": ")
  }
  refuse(type, reticulate::py_str(exception), kind = kind)
}

warn_in_r <- function(message) {
  warning(warningCondition(message, class = "hdlss_warning"))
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
