# An assessment against another, within subgroups, and pooled over cohorts.

compare_with <- function(assessment, other, cutoff = NULL, direction = NULL) {
  stored <- stored_assessment(assessment, "assessment")
  if (inherits(other, "hdlss")) {
    refuse("A fit is not an assessment. Give its error_estimate(), or evaluate() it.", kind = "option")
  }
  if (inherits(other, "hdlss_assessment")) {
    other <- stored_assessment(other, "other")
    return(evidence_table("compare_assessments", stored, other, cutoff, direction))
  }
  if (is.ordered(other)) other <- stats::setNames(as.integer(other), names(other))
  if (!(is.numeric(other) || is.logical(other)) || NCOL(other) != 1) {
    refuse("`other` must be an assessment, or a number for each sample.", kind = "option")
  }
  marker <- in_row_order(drop(other), assessed_rows(assessment), "values of the marker")
  evidence_table("compare_marker", stored, array(as.double(marker)), cutoff, direction)
}

by_subgroup <- function(assessment, values) {
  stored <- stored_assessment(assessment, "assessment")
  values <- factor_by_row(values, assessed_rows(assessment), "subgroup values")
  codes <- as.list(replace(as.integer(values), is.na(values), 0L))
  evidence_table("by_subgroup", stored, codes, python_texts(levels(values)))
}

pool_cohorts <- function(cohorts, measure = "auc") {
  if (inherits(cohorts, "hdlss")) cohorts <- error_estimate(cohorts)
  is_one <- is.object(cohorts)
  named <- names(cohorts) %||% ""
  if (!is_one && (!all(nzchar(named)) || anyDuplicated(named))) {
    refuse("Give each cohort its own name, as in list(Leeds = a, Oslo = b).", kind = "option")
  }
  stored <- lapply(if (is_one) list(cohorts) else unname(cohorts), stored_assessment, "cohorts")
  request <- list("pool", stored, if (!is_one) python_texts(named), measure)
  found <- do.call(python_value, c("evidence", request))
  found$table <- r_data_frame(found$table)
  found$heterogeneity <- r_result(found$heterogeneity)
  structure(found, request = request, class = c("hdlss_pooled", "hdlss_tables"))
}

left_out <- function(assessment) {
  found <- python_value("left_out", stored_assessment(assessment, "assessment"))
  r_assessment(found, list(classes = colnames(assessment$posterior), y = assessment$observed))
}

weighted_kappa <- function(assessment, weights = "quadratic") {
  if (!is.ordered(assessment$observed)) {
    refuse("Weighted kappa needs classes that have an order. Fit to an ordered factor.")
  }
  r_result(python_value("kappa", stored_assessment(assessment, "assessment"), weights))
}

print.hdlss_noted <- function(x, ...) {
  NextMethod()
  notes <- attr(x, "notes")
  writeLines(strwrap(sprintf("[%d] %s", seq_along(notes), notes), 79, exdent = 4))
  invisible(x)
}

as.data.frame.hdlss_pooled <- function(x, ...) x$table

# The table keeps its request, so that a report can ask for it again.
evidence_table <- function(...) {
  found <- python_value("evidence", ...)
  table <- r_data_frame(found$table)
  notes <- as.character(found$notes)
  structure(table, notes = notes, request = list(...), class = c("hdlss_noted", class(table)))
}

python_evidence <- function(result) {
  if (is.null(attr(result, "request"))) {
    refuse(
      "Each of `evidence` must be the whole result of compare_with(), by_subgroup() or ",
      "pool_cohorts().",
      kind = "option"
    )
  }
  do.call(python_object, c("requested", attr(result, "request")))
}

# A matrix with a named row for each sample, however many repeats there are.
assessed_rows <- function(assessment) {
  assessment$posterior[seq_len(assessment$nobs), 0, drop = FALSE]
}
