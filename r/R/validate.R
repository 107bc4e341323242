# Qualifying this package, and the Python package under it.

hdlss_validate <- function(dir, recorded = FALSE, data = NULL, ...) {
  folder <- report_folder(dir)
  if (!isTRUE(recorded) && !isFALSE(recorded)) {
    refuse("`recorded` must be TRUE or FALSE.", kind = "option")
  }
  if (is.null(data)) {
    refuse_dots(...)
  } else if (!is_name(data)) {
    refuse(
      "`data` must be the path of a file. Save a data frame with saveRDS() first.",
      kind = "option"
    )
  }
  bridge() # Before any conversion, which would start Python on reticulate's terms.
  conclusion(python_value("validate", folder, recorded, data, python_options(list(...))))
}

hdlss_verify <- function(dir) conclusion(python_value("verify", report_folder(dir)))

report_folder <- function(dir) {
  if (missing(dir) || !is_name(dir) || !nzchar(dir)) {
    refuse("`dir` must be the path of the report's folder.", kind = "option")
  }
  path.expand(dir)
}

conclusion <- function(found) {
  found$concerns <- as.character(found$concerns)
  found$facts <- vapply(found$facts, as.character, "")
  structure(found, class = "hdlss_validation")
}

print.hdlss_validation <- function(x, ...) {
  cat(x$text, "\n", sep = "")
  invisible(x)
}
