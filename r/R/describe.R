# What a fit says about itself.

print.hdlss <- function(x, ...) {
  cat(x$title, ": ", count(nobs(x)), " samples, ", count(ncol(x$x)), " features\n", sep = "")
  if (nobs(x) < nrow(x$x)) {
    cat("Left out for missing values: ", count(nrow(x$x) - nobs(x)), "\n", sep = "")
  }
  if (length(x$required) < ncol(x$x)) {
    cat("Features that new data need: ", count(length(x$required)), "\n", sep = "")
  }
  cat("\n")
  print(data.frame(samples = x$counts, prior = x$priors), digits = 3)
  cat("\nSee summary() for the held-out error.\n")
  invisible(x)
}

print.hdlss_tables <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

nobs.hdlss <- function(object, ...) sum(object$counts)

summary.hdlss <- function(object, ...) {
  refuse_dots(...)
  found <- python_value("summary", python_results(object))
  parts <- list(
    tables = stats::setNames(lapply(found$tables, r_data_frame), found$titles),
    error_estimate = if (!is.null(found$error_estimate)) r_assessment(found$error_estimate, object),
    lead = as.character(found$layout$lead),
    notes = as.character(found$notes),
    text = found$text,
    layout = found$layout
  )
  structure(parts, class = c("summary.hdlss", "hdlss_tables"))
}

coef.hdlss <- function(object, ...) {
  refuse_dots(...)
  r_matrix(python_value("params", python_rule(object)))
}

selected_features <- function(fit) {
  table <- r_data_frame(python_value("selected_features", python_results(fit)))
  genenames <- fit$pamr$genenames
  if (is.null(genenames) || anyDuplicated(colnames(fit$x))) {
    return(table)
  }
  cbind(table[1], genename = genenames[match(table[[1]], colnames(fit$x))], table[-1])
}

hdlss_result <- function(fit, name = NULL, ...) {
  results <- python_results(fit)
  if (is.null(name)) {
    return(python_value("result_names", results))
  }
  r_result(python_value("result", results, name, python_options(list(...))), fit)
}

diagnostics <- function(object, ...) UseMethod("diagnostics")

diagnostics.hdlss <- function(object, ...) {
  refuse_dots(...)
  found <- python_value("diagnostics", python_results(object))
  found$pvalue <- r_vector(found$pvalue)
  found$normality <- r_data_frame(found$normality)
  found$box_m <- r_data_frame(found$box_m)
  found$tables <- lapply(found$tables, r_data_frame)
  structure(found, class = c("hdlss_diagnostics", "hdlss_tables"))
}

report <- function(object, ...) UseMethod("report")

report.hdlss <- function(object, file, ..., validation = NULL, about = NULL, evidence = NULL,
                         plots = NULL) {
  refuse_dots(...)
  results <- python_results(object)
  options <- list()
  if (!is.null(validation)) options$validation <- python_validation(validation)
  if (!is.null(about)) options$about <- as.list(about)
  if (is.object(evidence) || sum(nzchar(names(evidence))) < length(evidence)) {
    refuse('`evidence` must be a named list, as in list("By sex" = table).', kind = "option")
  }
  if (length(evidence) > 0) options$evidence <- lapply(evidence, python_evidence)
  options$plots <- plots
  python_object("report", results, python_rule(object), path.expand(file), python_options(options))
  invisible(file)
}

# One assessment, or a list of them that names each cohort.
python_validation <- function(validation) {
  restore <- function(one) python_object("restored", stored_assessment(one, "validation"))
  if (is.object(validation)) restore(validation) else lapply(validation, restore)
}
