# A second reading of a user's file, by R alone.
#
# R is told the names of the features, the samples and the label, and finds them in the file. The
# separator, the decimal mark, the header, every number and every label are its own work.

gaps <- c("", "na", "n/a", "#n/a", "<na>", "nan", "null", ".")

unpacked <- function(path) {
  if (!grepl("[.]zip$", path, ignore.case = TRUE)) return(path)
  grep("__MACOSX", unzip(path, exdir = tempfile()), value = TRUE, invert = TRUE)
}

ending <- function(path) tolower(tools::file_ext(sub("(?i)[.](gz|bz2|xz)$", "", path, perl = TRUE)))

text_lines <- function(path, encoding) {
  start <- readBin(path, "raw", 2)
  if (all(start %in% as.raw(254:255))) encoding <- "UTF-16"
  if (encoding == "utf-8" || start[1] == as.raw(239)) {
    return(sub("^\ufeff", "", readLines(path, encoding = "UTF-8")))
  }
  connection <- file(path, encoding = encoding)
  on.exit(close(connection))
  enc2utf8(readLines(connection))
}

fields <- function(text, ...) {
  scan(text = text, what = "", na.strings = character(), quiet = TRUE, ...)
}

# The cells of a text file, as a matrix of text.
text_cells <- function(lines, separator, quote) {
  is_open <- nchar(gsub("[^\"]", "", lines)) %% 2 == 1 & !grepl("^[!#]", lines)
  if (nzchar(quote) && any(is_open)) stop("a quoted field runs over several lines")
  rows <- lapply(lines, function(line) {
    cells <- trimws(fields(line, sep = separator, quote = quote), whitespace = "[\\h\\v]")
    cells[seq_len(max(0, which(nzchar(cells))))]
  })
  rows <- rows[lengths(rows) > 0]
  width <- max(lengths(rows))
  # R writes a header one cell short, over row names.
  first <- which(lengths(rows) >= width - 1)[1]
  if (length(rows[[first]]) < width) rows[[first]] <- c("", rows[[first]])
  do.call(rbind, lapply(rows, function(cells) c(cells, character(width - length(cells)))))
}

as_text <- function(values) {
  if (inherits(values, "haven_labelled")) values <- haven::as_factor(haven::zap_missing(values))
  # Dates and the like are not what their numbers say, so they count as unread.
  if (is.object(values) && !is.factor(values)) return(rep("?", length(values)))
  text <- if (is.double(values)) sprintf("%.17g", values) else as.character(values)
  replace(text, is.na(values), "")
}

# The cells of a data frame or a matrix, with its names as the first row and column.
object_cells <- function(object, beside) {
  if (!is.data.frame(object)) object <- as.matrix(object)
  named <- function(own, other, count) {
    if (length(own) > 0) own else if (length(other) == count) other else paste0("V", seq_len(count))
  }
  rows <- named(rownames(object), beside[["geneid"]], nrow(object))
  columns <- named(colnames(object), beside[["samplelabels"]], ncol(object))
  text <- if (is.data.frame(object)) unlist(lapply(object, as_text)) else as_text(object)
  rbind(c("", columns), cbind(rows, matrix(text, nrow(object), length(columns))))
}

# Each way in which R can see a table in the file, with the objects beside it.
views <- function(path, encoding, table) {
  path <- unpacked(path)
  kind <- ending(path)
  reader <- c(xpt = "read_xpt", sav = "read_sav", dta = "read_dta", sas7bdat = "read_sas")[kind]
  if (kind == "rds") {
    objects <- readRDS(path)
    if (is.data.frame(objects) || !is.list(objects)) objects <- list(objects)
  } else if (kind %in% c("rda", "rdata")) {
    objects <- mget(load(path, place <- new.env()), place)
  } else if (!is.na(reader) && !nzchar(table)) {
    objects <- list(as.data.frame(getExportedValue("haven", reader)(path)))
  } else if (grepl("^(xls.?|ods|parquet|pq|h5ad|xpt|xport|v8xpt|zsav)$", kind)) {
    stop("R has no reader for it")
  } else {
    lines <- text_lines(path, encoding)
    separators <- Filter(function(s) any(grepl(s, lines, fixed = TRUE)), c("\t", ";", ",", "|"))
    return(lapply(c(separators, ""), function(separator) {
      function() list(cells = text_cells(lines, separator, if (kind == "gct") "" else "\""))
    }))
  }
  tables <- Filter(function(one) inherits(one, c("data.frame", "matrix", "Matrix")), objects)
  if (nzchar(table)) tables <- tables[tolower(names(tables)) == tolower(table)]
  lapply(tables, function(one) {
    function() list(cells = object_cells(one, objects), beside = objects)
  })
}

# The first row that holds all the names, and their places in it.
find_names <- function(cells, names) {
  for (row in which(rowSums(cells == names[1]) > 0)) {
    places <- match(make.unique(names), make.unique(cells[row, ]))
    if (!anyNA(places)) return(list(row = row, places = places))
  }
}

as_numbers <- function(text, decimal) {
  last_marks <- sub(".*([.,])[0-9]+([eE].*)?$", "\\1", grep("[.,][0-9]", text, value = TRUE))
  mark <- decimal
  if (!nzchar(mark)) mark <- if (sum(last_marks == ",") > sum(last_marks == ".")) "," else "."
  other <- setdiff(c(".", ","), mark)
  grouped <- nzchar(decimal) | grepl(mark, text, fixed = TRUE)
  text[grouped] <- gsub(other, "", text[grouped], fixed = TRUE)
  text[grepl(other, text, fixed = TRUE)] <- "?"
  truths <- match(toupper(text), c("FALSE", "TRUE")) - 1
  ifelse(is.na(truths), as.numeric(chartr(mark, ".", text)), truths)
}

# The values of a named column, or of a GEO characteristic, for some rows.
column_named <- function(cells, header, rows, name) {
  found <- which(tolower(header) %in% tolower(c(name, paste0("!Sample_", name))))
  key <- paste0(tolower(name), ":")
  keyed <- apply(cells[rows, startsWith(header, "!Sample_char"), drop = FALSE], 1, function(row) {
    trimws(substring(c(row[startsWith(tolower(row), key)], "")[1], nchar(key) + 1))
  })
  if (any(nzchar(keyed))) keyed else if (length(found) == 1) cells[rows, found]
}

labels_in_sheet <- function(cells, ids, name) {
  header <- which(rowSums(tolower(cells) == tolower(name)) > 0)
  keys <- Filter(function(column) all(ids %in% cells[, column]), seq_len(ncol(cells)))
  rows <- unique(lapply(keys, function(column) match(ids, cells[, column])))
  if (length(header) > 0 && length(rows) == 1) {
    column_named(cells, cells[max(header), ], rows[[1]], name)
  }
}

labels_in_cls <- function(path, encoding) {
  lines <- grep("\\S", text_lines(path, encoding), value = TRUE)
  classes <- fields(sub("#", "", lines[2]))
  codes <- fields(lines[-(1:2)])
  if (all(codes %in% classes)) codes else if ("0" %in% codes) classes[as.integer(codes) + 1]
}

# The first line with a cell for every sample, less the numbers by which R makes names unique.
labels_in_header <- function(cells) {
  names <- cells[, match(0, colSums(cells == ""))]
  bare <- sub("[.][0-9]+$", "", names)
  if (identical(make.unique(bare), names)) bare else names
}

labels_beside <- function(objects, ids, name) {
  own <- objects[[name]]
  if (!is.null(own)) {
    if (all(ids %in% names(own))) own <- own[ids]
    return(as_text(own))
  }
  for (frame in Filter(is.data.frame, objects)) {
    found <- labels_in_sheet(object_cells(frame, NULL), ids, name)
    if (!is.null(found)) return(found)
  }
}

labels_of <- function(asked, view, cells, header, rows) {
  ids <- asked$ids
  if (nzchar(asked$sheet) && ending(asked$sheet) == "cls") {
    return(labels_in_cls(asked$sheet, asked$encoding))
  }
  for (see in if (nzchar(asked$sheet)) views(asked$sheet, asked$encoding, "")) {
    found <- labels_in_sheet(see()$cells, ids, asked$label)
    if (!is.null(found)) return(found)
  }
  found <- column_named(cells, cells[header, ], rows, asked$label)
  if (is.null(found) && asked$label == "header") found <- labels_in_header(cells[rows, ])
  if (is.null(found)) labels_beside(view$beside, ids, asked$label) else found
}

# Samples that have no ids are numbered: each line is one, or each column of numbers.
sample_rows <- function(asked, cells, header, is_sample) {
  if (asked$naming == "ids") {
    return(header + find_names(t(cells[-seq_len(header), , drop = FALSE]), asked$ids)$places)
  }
  if (asked$side == "rows") {
    return(header + as.integer(asked$ids))
  }
  if (sum(is_sample) == length(asked$ids)) which(is_sample)
}

# `asked` names the file, and what to find in it.
second_reading <- function(asked) {
  for (see in views(asked$path, asked$encoding, asked$table)) {
    view <- see()
    if (identical(view$cells[1, 1], "#1.3")) view$cells[view$cells %in% c("-666", "-666.0")] <- ""
    cells <- if (asked$side == "columns") t(view$cells) else view$cells
    features <- find_names(cells, asked$features)
    if (is.null(features)) next
    numbers <- matrix(as_numbers(cells, asked$decimal), nrow(cells))
    is_sample <- rowSums(!is.na(numbers[, features$places, drop = FALSE])) > 0
    is_sample[seq_len(features$row)] <- FALSE
    rows <- sample_rows(asked, cells, features$row, is_sample)
    if (length(rows) == 0) {
      if (is.null(view$beside)) break # With the features found, the separator is settled.
      next
    }
    values <- numbers[rows, features$places, drop = FALSE]
    is_unread <- is.na(values) & !tolower(cells[rows, features$places]) %in% gaps
    labels <- tryCatch(labels_of(asked, view, cells, features$row, rows), error = function(e) NULL)
    return(list(
      values = values, is_unread = is_unread, labels = as.character(labels[labels != "?"]),
      samples = sum(is_sample | seq_along(is_sample) %in% rows)
    ))
  }
  stop("the features and the samples were not found")
}
