# Columns whose class gives their stored numbers another meaning.

# Values that are right in any expression: declared missing values are NA, and 64-bit integers,
# which lie in the bits of doubles and round what they are multiplied by, are doubles.
with_true_values <- function(values) {
  if (!is.object(values)) {
    return(values)
  }
  if (inherits(values, "integer64")) {
    require_bit64()
    return(with_shape(as.double(values), values))
  }
  if (!inherits(values, "haven_labelled")) {
    return(values)
  }
  codes <- as.vector(unclass(values))
  range <- attr(values, "na_range")
  if (!is.null(range)) codes[which(codes >= range[1] & codes <= range[2])] <- NA
  codes[codes %in% attr(values, "na_values")] <- NA
  # The value labels stay for haven's as_factor(). Without haven, the class only gets in the way.
  if (requireNamespace("haven", quietly = TRUE)) attributes(codes) <- attributes(values)
  codes
}

# The same, as bare numbers or text. Factors and dates stay as they are.
plain_values <- function(values) {
  if (!is.object(values) || is.list(values)) {
    return(values)
  }
  values <- with_true_values(values)
  if (inherits(values, "haven_labelled")) {
    return(with_shape(as.vector(unclass(values)), values))
  }
  if (is.numeric(values)) with_shape(as.double(values), values) else values
}

with_shape <- function(numbers, like) {
  if (is.null(dim(like))) {
    return(stats::setNames(numbers, names(like)))
  }
  array(numbers, dim(like), dimnames(like))
}

require_bit64 <- function() {
  if (!requireNamespace("bit64", quietly = TRUE)) {
    refuse("The data hold 64-bit integers, which R cannot read alone. Install the package bit64.")
  }
}
