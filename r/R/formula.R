# Formulas. terms() overflows on thousands of columns, so plain numeric columns are picked
# directly, and only factors and computed terms go through it.

# The recipe for the features: the `plain` columns, then the `computed` terms.
read_formula <- function(formula, data, dot) {
  pieces <- signed_terms(formula[[3]], dot)
  involved <- unlist(lapply(pieces$term[is.na(pieces$name)], all.vars))
  if ("." %in% involved) {
    refuse_wide_dot(dot)
    involved <- c(involved, dot)
  }
  require_columns(stats::na.omit(pieces$name), names(data), "The formula names ")
  numeric <- vapply(data, function(column) is_numbers(column) && is.null(dim(column)), NA)
  direct <- pieces$name %in% setdiff(names(data)[numeric], involved)

  last_mention <- !duplicated(pieces$name, fromLast = TRUE)
  plain <- intersect(pieces$name, pieces$name[direct & last_mention & pieces$added])
  rest <- 1
  for (i in which(!direct)) {
    term <- pieces$term[[i]] %||% as.name(pieces$name[i])
    rest <- call(if (pieces$added[i]) "+" else "-", rest, term)
  }
  computed <- read_computed(rest, data, dot, environment(formula))
  vectors <- Filter(function(name) is.null(dim(data[[name]])), computed$inputs)
  leaked <- intersect(all.vars(formula[[2]]), c(plain, vectors))
  if (length(leaked) > 0) {
    refuse("The label ", listing(leaked), " is also among the features. Remove it there.")
  }
  list(formula = formula, response = formula[-3], plain = plain, computed = computed)
}

# The terms between the outermost plus and minus signs: a column's `name`, or else a `term`.
# This is a loop because a long formula nests too deeply for recursion.
signed_terms <- function(right, dot) {
  terms <- list()
  added <- logical()
  while (is.call(right) && length(right) == 3 && deparse(right[[1]])[1] %in% c("+", "-")) {
    terms[[length(terms) + 1]] <- right[[3]]
    added[length(terms)] <- identical(right[[1]], quote(`+`))
    right <- right[[2]]
  }
  terms <- rev(c(terms, right))
  names <- lapply(terms, function(term) {
    if (!is.name(term)) NA_character_ else if (term == ".") dot else as.character(term)
  })
  terms[vapply(terms, is.name, NA)] <- list(NULL)
  sizes <- lengths(names)
  list(name = unlist(names), term = rep(terms, sizes), added = rep(rev(c(added, TRUE)), sizes))
}

formula_features <- function(recipe, data) {
  positions <- order(match(names(data), recipe$plain), na.last = NA)
  x <- bind_columns(as.list(data)[positions], nrow(data), sample_names(data))
  if (is.null(recipe$computed)) x else cbind(x, computed_features(recipe$computed, data))
}

# New data need only the columns behind the `required` features. If the model imputes, they may
# lack some of those too.
new_formula_features <- function(recipe, data, required, may_lack) {
  # After y ~ x, where x is a whole table, the new data may be that table.
  for (name in setdiff(recipe$computed$inputs, names(data))) {
    training <- recipe$computed[["data"]][[name]]
    if (!is.null(colnames(training)) && identical(colnames(training), names(data))) {
      data[[name]] <- if (is.matrix(training)) as_features(data) else data
    }
  }
  needed <- c(intersect(recipe$plain, required), computed_inputs(recipe$computed, required))
  if (!may_lack || !any(needed %in% names(data))) {
    require_columns(needed, names(data), "The model needs ")
  }
  formula_features(recipe, data)
}

# A plain data frame, whose columns give their true values in any expression.
as_columns <- function(data) {
  if (is_experiment(data)) {
    refuse('An experiment takes no formula. Name its label instead: hdlss(x, "status").')
  }
  if (!is.list(data)) data <- as.data.frame(if (inherits(data, "Matrix")) as.matrix(data) else data)
  # as.data.frame() would split a list's matrix into columns, and recycle its short vectors.
  n <- if (is.data.frame(data)) nrow(data) else unique(vapply(data, NROW, 1))
  if (length(n) != 1) {
    refuse("The variables in the list differ in length. Give each one value for each sample.")
  }
  rows <- if (is.data.frame(data)) .row_names_info(data, 0L) else .set_row_names(as.integer(n))
  structure(lapply(data, with_true_values), class = "data.frame", row.names = rows)
}

# The data, with those of the formula's variables that are found beside it instead.
formula_data <- function(formula, data, n) {
  data <- data %||% data.frame(row.names = seq_len(n))
  for (name in setdiff(all.vars(formula[[3]]), c(names(data), "."))) {
    value <- get0(name, environment(formula))
    if (NROW(value) == n) data[[name]] <- with_true_values(value)
  }
  data
}

require_columns <- function(wanted, present, opening) {
  absent <- setdiff(wanted, present)
  if (length(absent) > 0) {
    refuse(opening, listing(absent), ", which the data lack. Add or rename these columns.")
  }
}

refuse_wide_dot <- function(dot) {
  if (length(dot) > 100) {
    refuse(
      "A dot inside a term, as in .^2, takes at most 100 columns, and the data have ",
      count(length(dot)), ". Keep the dot on its own, as in y ~ . + a:b."
    )
  }
}
