# The part of a formula that needs model.matrix(): factors, interactions and terms like log(x).

read_computed <- function(right, data, dot, env) {
  asked <- stats::terms(stats::as.formula(call("~", right)), data = data[names(data) %in% dot])
  if (!is.null(attr(asked, "offset"))) {
    refuse("A classifier has no use for offset(). Remove it from the formula.")
  }
  if (length(labels(asked)) == 0) {
    return(NULL)
  }
  # Rebuilt from its labels, so that a removed column is not asked of new data.
  kept <- stats::reformulate(labels(asked))
  inputs <- intersect(all.vars(kept), names(data))
  refuse_repeated(intersect(inputs, names(data)[duplicated(names(data))]))
  # Constants and helper functions are copied, so that they are saved with the fit.
  others <- mget(setdiff(all.names(kept), inputs), env, ifnotfound = list(NULL), inherits = TRUE)
  environment(kept) <- list2env(Filter(Negate(is.null), others), parent = env)

  frame <- model_frame(kept, data[inputs], drop.unused.levels = TRUE)
  terms <- attr(frame, "terms")
  refuse_learning(terms, frame, data[inputs])
  levels <- stats::.getXlevels(terms, frame)
  for (name in names(levels)) require_categories(frame[[name]], levels[[name]], name)
  list(terms = terms, inputs = inputs, levels = levels)
}

computed_features <- function(computed, data) {
  frame <- model_frame(computed$terms, data[computed$inputs], xlev = computed$levels)
  formula_errors(stats::.checkMFClasses(attr(computed$terms, "dataClasses"), frame))
  # Indicators whatever options("contrasts") says, which may change between fit and prediction.
  categorical <- vapply(frame, function(column) is.factor(column) || is.logical(column), NA)
  contrasts <- lapply(frame[categorical], function(column) "contr.treatment")
  x <- stats::model.matrix(computed$terms, frame, if (any(categorical)) contrasts)
  rownames(x) <- sample_names(data)
  x[, -1, drop = FALSE]
}

model_frame <- function(formula, data, ...) {
  formula_errors(stats::model.frame(formula, data, na.action = stats::na.pass, ...))
}

formula_errors <- function(code) {
  tryCatch(code, error = function(error) {
    refuse("The formula cannot be evaluated on these data: ", conditionMessage(error))
  })
}

# A term has learned from other rows if half of the data gives it other values.
refuse_learning <- function(terms, frame, data) {
  variables <- as.list(attr(terms, "variables"))[-1]
  comparable <- function(values) if (is.factor(values)) as.character(values) else c(unclass(values))
  for (j in which(vapply(variables, is.call, NA))) {
    for (rows in split(seq_len(nrow(data)), seq_len(nrow(data)) > nrow(data) / 2)) {
      whole <- frame[rows, j]
      # Half of the rows may lack a level that the term names, which proves nothing.
      half <- tryCatch(
        suppressWarnings(eval(variables[[j]], data[rows, , drop = FALSE], environment(terms))),
        error = function(error) whole
      )
      if (!isTRUE(all.equal(comparable(whole), comparable(half), check.attributes = FALSE))) {
        refuse(
          listing(names(frame)[j]), " learns from all rows, which would leak into held-out ",
          "errors. Use a fixed expression of the data's columns, such as log(x) or I(x^2); the ",
          "methods do their own scaling."
        )
      }
    }
  }
}

require_categories <- function(values, levels, name) {
  known <- values[!is.na(values)]
  if (is.character(known) && mean(reads_as_number(known)) >= 0.5) {
    refuse_text(values, name, NULL)
  }
  if (length(levels) < 2 || length(levels) > max(2, length(known) / 2)) {
    refuse(
      "Column ", listing(name), " has ",
      if (length(levels) < 2) "only one value" else "too many values to be categories, like an id",
      ". Leave it out of the formula: y ~ . - ", name, "."
    )
  }
}

refuse_repeated <- function(names) {
  if (length(names) > 0) {
    refuse("Several columns are named ", listing(names), ". Make the names unique.")
  }
}
