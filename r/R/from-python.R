# The bridge's answers as ordinary R objects.

r_matrix <- function(found, columns = found$names[[2]]) {
  matrix(r_vector(found$values), nrow(found$values), dimnames = list(found$names[[1]], columns))
}

r_data_frame <- function(found) {
  list2DF(stats::setNames(lapply(found$values, r_vector), found$names))
}

# pandas marks a missing number with NaN.
r_vector <- function(values) {
  values <- as.vector(unlist(values))
  if (is.double(values)) replace(values, is.nan(values), NA) else values
}

# Class numbers as a factor with every level of the training labels, used or not.
r_classes <- function(numbers, fit) {
  labels <- c(NA, fit$classes)[as.vector(numbers) + 1]
  factor(labels, levels(fit$y), ordered = is.ordered(fit$y))
}

r_assessment <- function(found, fit) {
  classes <- fit$classes
  for (name in c("sensitivity", "specificity")) {
    found[[name]] <- stats::setNames(r_vector(found[[name]]), classes)
  }
  found$conf_int <- r_vector(found$conf_int)
  dimnames(found$confusion) <- list(true = classes, predicted = classes)
  found$confusion <- as.table(found$confusion)
  found$observed <- r_classes(found$observed, fit)
  found$class <- r_classes(found$class, fit)
  found$posterior <- r_matrix(found$posterior, classes)
  structure(found, class = c("hdlss_assessment", "hdlss_tables"))
}
