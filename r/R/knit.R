# Summaries as Markdown tables, when knitr prints them.

knit_print.hdlss_tables <- function(x, ...) {
  layout <- x$layout
  notes <- sprintf("%d. %s", seq_along(layout$notes), markdown_text(as.character(layout$notes)))
  parts <- c(
    sprintf("**%s**", markdown_text(layout$title)),
    markdown_text(as.character(layout$lead)),
    vapply(layout$blocks, markdown_table, ""),
    paste(notes, collapse = "\n")
  )
  knitr::asis_output(paste0("\n", parts, "\n", collapse = ""))
}

markdown_table <- function(block) {
  cells <- do.call(cbind, lapply(block$columns, markdown_text))
  header <- if (length(block$header) > 0) markdown_text(block$header) else character(ncol(cells))
  lines <- knitr::kable(cells, "pipe", col.names = header, align = ifelse(block$right, "r", "l"))
  # Pandoc gives a caption to an uncaptioned table above it, so the title is a paragraph instead.
  title <- if (nzchar(block$title)) c(sprintf("*%s*", markdown_text(block$title)), "")
  paste(c(title, lines), collapse = "\n")
}

# Gene names such as HLA-A*02 hold characters that Markdown would act on.
markdown_text <- function(text) gsub("([][\\\\`*_<>$^~@&#])", "\\\\\\1", text)
