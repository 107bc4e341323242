# A model for caret::train().

hdlss_caret <- function(method = "auto", tune = NULL) {
  method <- keepable(method)
  usual <- c(nsc = "threshold", logistic = "penalty", lda = "shrinkage", qda = "shrinkage")
  has_own <- is_name(method) && method %in% names(usual)
  tune <- tune %||% if (has_own) usual[[method]] else "max_features"
  list(
    label = "hdlssstat",
    library = "hdlssstat",
    type = "Classification",
    parameters = data.frame(parameter = tune, class = "numeric", label = tune),
    grid = function(x, y, len = 3, search = "grid") caret_grid(tune, ncol(x), len, search),
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      if (!is.null(wts)) {
        refuse("Samples take no weights. Use `priors` or `costs` instead.", kind = "option")
      }
      options <- c(list(quote(x), quote(y), method = method), lapply(param, as.vector), list(...))
      do.call(hdlss_engine, options)
    },
    predict = function(modelFit, newdata, submodels = NULL) {
      stats::predict(modelFit, without_backticks(newdata))
    },
    prob = function(modelFit, newdata, submodels = NULL) {
      posterior <- stats::predict(modelFit, without_backticks(newdata), "posterior")
      probabilities_by_level(posterior, levels(modelFit$y))
    },
    predictors = function(x, ...) x$required,
    levels = function(x) levels(x$y),
    sort = simplest_first
  )
}

caret_grid <- function(tune, n_features, len, search) {
  along <- function(low, high) {
    if (search == "random") {
      return(stats::runif(len, low, high))
    }
    if (len == 1) (low + high) / 2 else seq(low, high, length.out = len)
  }
  values <- lapply(stats::setNames(nm = tune), function(name) {
    switch(name,
      max_features = round(exp(along(log(min(2, n_features)), log(min(50, n_features))))),
      threshold = along(0, 4),
      shrinkage = along(0.1, 0.9),
      penalty = 10^along(-3, -1),
      refuse("There is no usual range for `", name, "`. Give a `tuneGrid`.", kind = "option")
    )
  })
  unique(if (search == "random") list2DF(values) else expand.grid(values))
}

# caret gives a tie to the first row.
simplest_first <- function(results) {
  signs <- c(max_features = 1, threshold = -1, penalty = -1, shrinkage = -1)
  known <- intersect(names(signs), names(results))
  keys <- lapply(known, function(name) signs[[name]] * xtfrm(results[[name]]))
  results[do.call(order, c(keys, list(seq_len(nrow(results))))), , drop = FALSE]
}
