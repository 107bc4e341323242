# Results as data frames, with the column names of broom and tidymodels.

as.data.frame.hdlss_assessment <- function(x, ...) {
  observed <- without_unused(x$observed, colnames(x$posterior))
  rows <- list(sample = rownames(x$posterior), fold = x[["fold"]], observed = observed)
  list2DF(c(Filter(Negate(is.null), rows), prediction_columns(x$class, x$posterior)))
}

as.data.frame.hdlss_comparison <- function(x, ...) x$table

tidy.hdlss <- function(x, ...) {
  values <- stats::coef(x)
  data.frame(
    term = rownames(values)[row(values)],
    component = colnames(values)[col(values)],
    estimate = c(values)
  )
}

tidy.hdlss_assessment <- function(x, ...) {
  table <- x$metrics
  data.frame(
    metric = rownames(table), estimate = table$estimate, conf.low = table$lower,
    conf.high = table$upper, positive = x$positive %||% NA_character_
  )
}

tidy.hdlss_comparison <- function(x, ...) {
  data.frame(method = rownames(x$table), x$table, row.names = NULL)
}

glance.hdlss <- function(x, ...) {
  sizes <- data.frame(method = x$title, n_features = ncol(x$x), n_required = length(x$required))
  cbind(sizes, glance(error_estimate(x)))
}

glance.hdlss_assessment <- function(x, ...) {
  data.frame(
    x[c("scheme", "nobs")],
    n_uncalled = x$n_uncalled %||% 0, error_rate = x$error_rate,
    conf.low = x$conf_int[1], conf.high = x$conf_int[2],
    x[c("balanced_error", "auc", "brier", "log_loss")]
  )
}

augment.hdlss <- function(x, newdata, ...) {
  # The second call would only repeat the first one's warnings.
  class <- stats::predict(x, newdata, ...)
  posterior <- suppressWarnings(stats::predict(x, newdata, "posterior", ...), "hdlss_warning")
  table <- if (missing(newdata)) training_frame(x) else sample_table(newdata)
  if (!is.data.frame(table)) table <- data.frame(sample = rownames(posterior))
  if (missing(newdata) && inherits(x[["na.action"]], "omit")) table <- by_na_action(table, x)
  if (is.factor(table[[x$outcome]])) {
    table[[x$outcome]] <- without_unused(table[[x$outcome]], x$classes)
  }
  columns <- prediction_columns(class, posterior)
  for (name in names(columns)) table[[name]] <- columns[[name]]
  table
}

prediction_columns <- function(class, posterior) {
  columns <- lapply(seq_len(ncol(posterior)), function(k) unname(posterior[, k]))
  names(columns) <- paste0(".pred_", colnames(posterior))
  c(list(.pred_class = without_unused(class, colnames(posterior))), columns)
}

# yardstick wants a column of probabilities for each level, and counts the levels to tell whether
# there are two classes.
without_unused <- function(labels, classes) {
  factor(labels, intersect(levels(labels), c(classes, as.character(labels))))
}
