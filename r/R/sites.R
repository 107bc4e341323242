# A locked model at another site, and outside R.

# The answer is a fit with no rows, as one from a model file is.
adapt <- function(fit, newdata, labels = NULL, mix = NULL, name = NULL, priors = NULL,
                  cutoff = NULL, positive = NULL) {
  results <- python_results(fit)
  options <- name_by_class(list(priors = priors), fit$y)
  options <- c(options, list(mix = mix, name = name, cutoff = cutoff))
  if (!is.null(positive)) options$positive <- as.character(positive)
  if (!missing(newdata)) {
    x <- new_features(newdata, fit)
    options$rows <- python_newdata(x, fit)
    fit$columns$batch <- NULL
    if (!is.null(labels) || is.null(mix)) options$labels <- site_labels(labels, newdata, x, fit)
  } else if (!is.null(labels)) {
    refuse("`labels` describe a site's samples. Give those as `newdata`.", kind = "option")
  }
  file <- tempfile()
  on.exit(unlink(file))
  adapted <- python_object("adapt", results, python_options(options), file)
  kept <- list(
    outcome = fit$outcome,
    x = fit$x[0, , drop = FALSE],
    y = fit$y[0],
    covariates = if (!is.null(fit[["covariates"]])) fit$covariates[0, , drop = FALSE],
    columns = fit[["columns"]],
    options = fit[["options"]],
    recipe = fit$recipe,
    pamr = fit$pamr,
    model_file = readBin(file, "raw", file.size(file)),
    live = list2env(list(rule = adapted), parent = emptyenv())
  )
  structure(c(description(python_value("describe", adapted), fit$classes), kept), class = "hdlss")
}

site_labels <- function(labels, newdata, x, fit) {
  if (length(labels) == 1 && as.character(labels) %in% fit$classes) {
    return(as.character(labels))
  }
  labels <- tryCatch(new_labels(labels, newdata, fit), hdlss_error = function(error) {
    refuse("Give the samples' `labels`, or their `mix` of classes.", kind = "option")
  })
  python_factor(factor_by_row(labels, x, "labels"), x)
}

export <- function(fit, file) {
  python_object("export", python_rule(fit), path.expand(file))
  invisible(file)
}
