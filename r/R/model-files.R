# Model files, which hold no training data, and which Python and the command line share.

write_model <- function(fit, file) {
  python_object("save", python_results(fit), path.expand(file))
  invisible(file)
}

# A fit with no rows, whose columns say what new data must look like.
read_model <- function(file) {
  if (!is_name(file) || !file.exists(file)) {
    refuse("`file` must be the path of a model file, as write_model() writes.", kind = "option")
  }
  results <- python_object("load", path.expand(file))
  found <- python_value("describe", results)
  inputs <- python_value("describe_inputs", results)
  covariates <- lapply(stats::setNames(nm = unlist(inputs$covariates)), function(name) logical())
  fit <- list(
    outcome = "y",
    x = matrix(0, 0, inputs$count, dimnames = list(NULL, inputs$names)),
    y = factor(character(), found$classes, ordered = inputs$ordered),
    covariates = if (length(covariates) > 0) list2DF(covariates),
    columns = list(y = inputs$label),
    model_file = readBin(file, "raw", file.size(file)),
    live = list2env(list(rule = results), parent = emptyenv())
  )
  structure(c(description(found, found$classes), fit), class = "hdlss")
}

has_data <- function(fit) nrow(fit$x) > 0

require_data <- function(fit) {
  require_fit(fit)
  if (!has_data(fit)) {
    refuse(
      "This needs the training data, which a model file does not hold. Give new data, or use the ",
      "fit from hdlss().",
      kind = "undefined"
    )
  }
}
