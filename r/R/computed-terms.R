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
  computed <- list(terms = terms, inputs = inputs, levels = levels, data = data[inputs])
  x <- indicators(terms, frame)
  computed$term_of <- stats::setNames(attr(x, "assign"), colnames(x))[-1]
  computed
}

# The columns of the data that some of the features are computed from.
computed_inputs <- function(computed, features) {
  term_of <- computed[["term_of"]]
  if (is.null(term_of)) {
    return(computed$inputs)
  }
  used <- term_of[names(term_of) %in% features]
  intersect(computed$inputs, unlist(term_variables(computed)[used]))
}

term_variables <- function(computed) lapply(lapply(labels(computed$terms), str2lang), all.vars)

# The features of every term whose inputs the data have.
computed_features <- function(computed, data) {
  absent <- setdiff(computed$inputs, names(data))
  for (name in absent) data[[name]] <- computed$data[rep(1, nrow(data)), name]
  frame <- new_model_frame(computed, data[computed$inputs])
  x <- indicators(computed$terms, frame)
  rownames(x) <- sample_names(data)
  is_known <- vapply(term_variables(computed), function(names) !any(names %in% absent), NA)
  x[, attr(x, "assign") %in% which(is_known), drop = FALSE]
}

new_model_frame <- function(computed, data) {
  training <- computed[["data"]]
  for (name in names(training)) data[[name]] <- as_in_training(data[[name]], training[[name]])
  frame_of <- function(rows) {
    frame <- model_frame(computed$terms, rows, xlev = computed$levels)
    formula_errors(stats::.checkMFClasses(attr(computed$terms, "dataClasses"), frame))
    frame
  }
  tryCatch(frame_of(data), hdlss_error = function(error) {
    # A few rows may lack a level that a term names, as in relevel(factor(site), "b"), or give
    # ifelse() only NA. Beside the training rows, they get what they would have got in training.
    both <- tryCatch(rbind(data, training), error = function(other) stop(error))
    frame_of(both)[seq_len(nrow(data)), , drop = FALSE]
  })
}

# A factor gets its training codes, which a term such as as.numeric(stage) reads. A column of NA
# alone, which R takes for logical, gets its training type, and a duration its training units.
as_in_training <- function(values, training) {
  if (is.logical(values) && all(is.na(values)) && is.null(dim(training))) {
    return(training[rep(NA_integer_, length(values))])
  }
  if (is.factor(training) && is.null(dim(values))) {
    values <- as.character(values)
    levels <- union(levels(training), values[!is.na(values)])
    return(factor(values, levels, exclude = if (!anyNA(levels)) NA, ordered = is.ordered(training)))
  }
  if (inherits(training, "difftime") && inherits(values, "difftime")) {
    units(values) <- units(training)
  }
  if (is.matrix(training) && ncol(training) == 1 && is.null(dim(values))) {
    return(matrix(values, dimnames = list(NULL, colnames(training))))
  }
  values
}

# Indicators whatever options("contrasts") says, which may change between fit and prediction.
indicators <- function(terms, frame) {
  categorical <- vapply(frame, is_categorical, NA)
  contrasts <- lapply(frame[categorical], function(column) "contr.treatment")
  stats::model.matrix(terms, frame, if (any(categorical)) contrasts)
}

is_categorical <- function(values) is.factor(values) || is.logical(values) || is.character(values)

model_frame <- function(formula, data, ...) {
  frame <- formula_errors(stats::model.frame(formula, data, na.action = stats::na.pass, ...))
  for (j in seq_along(frame)) frame[[j]] <- plain_values(frame[[j]])
  frame
}

formula_errors <- function(code) {
  tryCatch(code, error = function(error) {
    refuse("The formula cannot be evaluated on these data: ", conditionMessage(error))
  })
}

# A term has learned from other rows if half of the data, or one row alone, gives it other values.
refuse_learning <- function(terms, frame, data) {
  variables <- as.list(attr(terms, "variables"))[-1]
  comparable <- function(values) {
    if (is.factor(values)) as.character(values) else as.vector(unclass(plain_values(values)))
  }
  halves <- split(seq_len(nrow(data)), seq_len(nrow(data)) > nrow(data) / 2)
  for (j in which(vapply(variables, is.call, NA))) {
    for (rows in c(halves, telling_rows(frame[[j]]))) {
      whole <- frame[rows, j]
      # These rows may lack a level that the term names, which proves nothing.
      part <- tryCatch(
        suppressWarnings(eval(variables[[j]], data[rows, , drop = FALSE], environment(terms))),
        error = function(error) whole
      )
      if (!is_same(comparable(whole), comparable(part))) {
        refuse(
          listing(names(frame)[j]), " learns from all rows, which would leak into held-out ",
          "errors. Use a fixed expression of the data's columns, such as log(x) or I(x^2); the ",
          "methods do their own scaling."
        )
      }
    }
  }
}

# Up to 20 rows that span a term's values, from the least to the greatest.
telling_rows <- function(values) {
  if (!is.null(dim(values))) values <- values[, 1]
  rows <- order(values)
  rows <- rows[!duplicated(values[rows])]
  as.list(unique(rows[round(seq(1, length(rows), length.out = 20))]))
}

# ifelse() gives a logical NA for one missing row, and a number among others.
is_same <- function(whole, part) {
  all(is.na(whole), is.na(part)) || isTRUE(all.equal(whole, part, check.attributes = FALSE))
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
