# Bioconductor's SummarizedExperiment, ExpressionSet and DGEList, which have features in rows.

is_experiment <- function(data) {
  kinds <- c("DGEList", "SummarizedExperiment", "ExpressionSet")
  isS4(data) && any(vapply(kinds, function(kind) methods::is(data, kind), NA))
}

experiment_samples <- function(data) {
  if (methods::is(data, "DGEList")) {
    return(data$samples)
  }
  if (methods::is(data, "ExpressionSet")) {
    return(Biobase::pData(data))
  }
  as.data.frame(SummarizedExperiment::colData(data), optional = TRUE)
}

# Unnamed assays go by their numbers.
assay_names <- function(data) {
  if (methods::is(data, "DGEList")) {
    return("counts")
  }
  if (methods::is(data, "ExpressionSet")) {
    return(Biobase::assayDataElementNames(data))
  }
  SummarizedExperiment::assayNames(data) %||% seq_along(SummarizedExperiment::assays(data))
}

# Counts and their logarithms often lie side by side, so the first assay is no safe guess.
assay_name <- function(data, assay) {
  known <- assay_names(data)
  if (is.null(assay) && methods::is(data, "ExpressionSet")) assay <- "exprs"
  if (is.null(assay) && length(known) == 1) assay <- known
  if (is.numeric(assay)) assay <- known[assay]
  if (length(assay) != 1 || !assay %in% known) {
    refuse(
      "The experiment has the assays ", listing(known), ". Say which to use, as in assay = ",
      deparse1(known[length(known)]), ".",
      kind = "option"
    )
  }
  assay
}

experiment_features <- function(data, assay) {
  # A DGEList's norm.factors were learned from all its samples, so they are not used.
  values <- if (methods::is(data, "DGEList")) {
    data$counts
  } else if (methods::is(data, "ExpressionSet")) {
    Biobase::assayDataElement(data, assay)
  } else {
    SummarizedExperiment::assay(data, assay)
  }
  transposed(as_features(values))
}

# New data use the assay of the training data's name, or else the only one that they have.
new_experiment_features <- function(data, fit) {
  known <- assay_names(data)
  is_known <- isTRUE(fit[["assay"]] %in% known)
  if (!is_known && length(known) > 1 && !methods::is(data, "ExpressionSet")) {
    refuse(
      "The new data have the assays ", listing(known), ", and the model was fitted to none of ",
      "these names. Pass the right one as a matrix: t(assay(newdata, name))."
    )
  }
  assay <- assay_name(data, if (is_known) fit[["assay"]])
  if (is.character(fit[["assay"]]) && is.character(assay) && !is_known) {
    warn_in_r(list(
      paste0(
        "The model was fitted to the assay ", listing(fit[["assay"]]), ", and the new data have ",
        listing(assay), ". Rename it if it holds the same kind of values."
      ),
      "HdlssWarning"
    ))
  }
  experiment_features(data, assay)
}
