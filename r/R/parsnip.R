# A parsnip model, so that a classifier runs in a tidymodels workflow.

hdlss_classifier <- function(mode = "classification", engine = "hdlssstat", method = NULL,
                             max_features = NULL) {
  if (!requireNamespace("parsnip", quietly = TRUE)) {
    refuse("This needs the package parsnip. Install it, or use hdlss().", kind = "setup")
  }
  arguments <- list(method = rlang::enquo(method), max_features = rlang::enquo(max_features))
  parsnip::new_model_spec(
    "hdlss_classifier",
    args = arguments, eng_args = NULL, mode = mode, method = NULL, engine = engine
  )
}

update.hdlss_classifier <- function(object, parameters = NULL, method = NULL, max_features = NULL,
                                    fresh = FALSE, ...) {
  arguments <- list(method = rlang::enquo(method), max_features = rlang::enquo(max_features))
  parsnip::update_spec(object, parameters, arguments, fresh, "hdlss_classifier", ...)
}

hdlss_method <- function(values = c("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa")) {
  dials::new_qual_param("character", values, label = c(method = "Method"))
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
  parsnip::set_fit(model, mode, engine, list(
    interface = "data.frame", protect = c("x", "y"), func = c(pkg = "hdlssstat", fun = "hdlss"),
    defaults = list()
  ))
  parsnip::set_encoding(model, mode, engine, list(
    predictor_indicators = "traditional", compute_intercept = TRUE, remove_intercept = TRUE,
    allow_sparse_x = FALSE
  ))
  for (type in c("class", "prob")) {
    parsnip::set_pred(model, mode, engine, type, list(
      pre = NULL, post = if (type == "prob") probabilities_by_level, func = c(fun = "predict"),
      args = list(object = quote(object$fit), newdata = quote(new_data), type = type)
    ))
  }
}

# parsnip wants a column for every level, also one that no training sample had.
probabilities_by_level <- function(posterior, object) {
  columns <- lapply(object$lvl, function(level) {
    if (level %in% colnames(posterior)) unname(posterior[, level]) else numeric(nrow(posterior))
  })
  list2DF(stats::setNames(columns, object$lvl))
}
