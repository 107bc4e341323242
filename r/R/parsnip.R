# A parsnip model, so that a classifier runs in a tidymodels workflow.

hdlss_classifier <- function(mode = "classification", engine = "hdlssstat", method = NULL,
                             max_features = NULL, threshold = NULL, shrinkage = NULL,
                             penalty = NULL) {
  if (!requireNamespace("parsnip", quietly = TRUE)) {
    refuse("This needs the package parsnip. Install it, or use hdlss().", kind = "setup")
  }
  arguments <- list(
    method = rlang::enquo(method), max_features = rlang::enquo(max_features),
    threshold = rlang::enquo(threshold), shrinkage = rlang::enquo(shrinkage),
    penalty = rlang::enquo(penalty)
  )
  parsnip::new_model_spec(
    "hdlss_classifier",
    args = arguments, eng_args = NULL, mode = mode, method = NULL, engine = engine
  )
}

update.hdlss_classifier <- function(object, parameters = NULL, method = NULL, max_features = NULL,
                                    threshold = NULL, shrinkage = NULL, penalty = NULL,
                                    fresh = FALSE, ...) {
  arguments <- list(
    method = rlang::enquo(method), max_features = rlang::enquo(max_features),
    threshold = rlang::enquo(threshold), shrinkage = rlang::enquo(shrinkage),
    penalty = rlang::enquo(penalty)
  )
  parsnip::update_spec(object, parameters, arguments, fresh, "hdlss_classifier", ...)
}

hdlss_method <- function(values = c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa")) {
  dials::new_qual_param("character", values, label = c(method = "Method"))
}

hdlss_threshold <- function(range = c(0, 5), trans = NULL) {
  label <- c(threshold = "Threshold")
  dials::new_quant_param("double", range, c(TRUE, TRUE), trans = trans, label = label)
}

hdlss_shrinkage <- function(range = c(0.05, 1), trans = NULL) {
  label <- c(shrinkage = "Shrinkage")
  dials::new_quant_param("double", range, c(TRUE, TRUE), trans = trans, label = label)
}

# What parsnip and caret call. They match labels by position, and caret renames the rows.
hdlss_engine <- function(x, y, ...) hdlss(without_backticks(x), unname(y), ...)

# Their formulas go through model.matrix(), which puts backticks round a name such as HLA-DRB1.
without_backticks <- function(x, ...) {
  if (!is.null(colnames(x))) colnames(x) <- sub("^`([^`]*)`$", "\\1", colnames(x))
  x
}

# parsnip is slow to load, so the model is registered only once something else has loaded it.
.onLoad <- function(libname, pkgname) {
  if (isNamespaceLoaded("parsnip")) register_with_parsnip()
  setHook(packageEvent("parsnip", "onLoad"), register_with_parsnip)
}

register_with_parsnip <- function(...) {
  model <- "hdlss_classifier"
  mode <- "classification"
  engine <- "hdlssstat"
  if (model %in% parsnip::get_from_env("models")) {
    return(invisible())
  }
  parsnip::set_new_model(model)
  parsnip::set_model_mode(model, mode)
  parsnip::set_model_engine(model, mode, engine)
  parsnip::set_dependency(model, engine, "hdlssstat", mode)
  set_argument <- function(name, range) {
    parsnip::set_model_arg(model, engine, name, name, range, has_submodel = FALSE)
  }
  set_argument("method", list(pkg = "hdlssstat", fun = "hdlss_method"))
  set_argument("max_features", list(pkg = "dials", fun = "num_terms", range = c(1L, 50L)))
  set_argument("threshold", list(pkg = "hdlssstat", fun = "hdlss_threshold"))
  set_argument("shrinkage", list(pkg = "hdlssstat", fun = "hdlss_shrinkage"))
  set_argument("penalty", list(pkg = "dials", fun = "penalty", range = c(-3, 0)))
  parsnip::set_fit(model, mode, engine, list(
    interface = "data.frame", protect = c("x", "y"), defaults = list(),
    func = c(pkg = "hdlssstat", fun = "hdlss_engine")
  ))
  parsnip::set_encoding(model, mode, engine, list(
    predictor_indicators = "traditional", compute_intercept = TRUE, remove_intercept = TRUE,
    allow_sparse_x = FALSE
  ))
  for (type in c("class", "prob")) {
    parsnip::set_pred(model, mode, engine, type, list(
      pre = without_backticks, func = c(fun = "predict"),
      post = if (type == "prob") function(found, object) probabilities_by_level(found, object$lvl),
      args = list(object = quote(object$fit), newdata = quote(new_data), type = type)
    ))
  }
}

# parsnip and caret want a column for every level, also one that no training sample had.
probabilities_by_level <- function(posterior, levels) {
  columns <- lapply(levels, function(level) {
    if (level %in% colnames(posterior)) unname(posterior[, level]) else numeric(nrow(posterior))
  })
  list2DF(stats::setNames(columns, levels))
}
