# Writes workspaces of the other objects that R's files hold. Run it here: Rscript make-objects.R
x <- outer(1:8, 1:4, function(i, j) (i * j - 6) / 7)
dimnames(x) <- list(paste0("s", 1:8), c("TP53", "BRCA1", "MYC", "EGFR"))
tumour <- rep(c("b", "a"), 4)
frame <- data.frame(tumour, x)
turn <- c(2:8, 1)

# Matrices, each in a list with what describes its samples.
sparse <- function(values, kind) as(Matrix::Matrix(values, sparse = TRUE), kind)
gaps <- matrix(c(1L, NA, 3L, 4L, 5L, 6L), 2, dimnames = list(c("s1", "s2"), c("u", "v", "w")))
counted <- `rownames<-`(x, 1:8)
matrices <- list(
  named = list(x = t(x), tumour = setNames(tumour, rownames(x))[turn]),
  framed = list(x = x, about = data.frame(id = rownames(x), tumour, age = 41:48)[turn, ]),
  lacking = list(x = x, tumour = setNames(tumour, c("other", rownames(x)[-1]))),
  numbered = list(x = unname(t(x)), tumour = setNames(tumour, rownames(x))),
  symbols = list(x = unname(t(x)), tumour = tumour, geneid = 1:3, genenames = colnames(x)),
  square = list(x = x[1:4, ], tumour = setNames(tumour, rownames(x))[c(2:4, 1)]),
  gaps = list(x = gaps, tumour = c(TRUE, FALSE)),
  dense = list(x = as(Matrix::Matrix(x), "generalMatrix"), tumour = tumour),
  by_row = list(x = sparse(t(x), "RsparseMatrix"), tumour = tumour),
  pattern = list(x = sparse(x > 0, "nMatrix"), tumour = tumour),
  row_pattern = list(x = as(sparse(x > 0, "nMatrix"), "RsparseMatrix"), tumour = tumour),
  bare = list(x = sparse(x, "CsparseMatrix")),
  words = list(x = rbind(tumour, matrix(sprintf("%.17g", t(x)), 4, dimnames = rev(dimnames(x))))),
  unnamed = list(t(x), frame),
  word = list(x = x, tumour = rep(c("NA", "a"), 4)),
  by_chance = list(x = x, tumour = setNames(tumour, c(paste0("t", 1:7), "s1"))),
  renamed = list(
    x = `rownames<-`(x, make.names(paste0(1:8, "-a"))),
    tumour = setNames(tumour, paste0(1:8, "-a"))[turn]
  ),
  suffixed = list(x = x, tumour = setNames(tumour, paste0(rownames(x), ".CEL"))),
  entrez = list(
    x = `rownames<-`(t(x), 1:4), about = data.frame(no = 1:8, tube = rownames(x), tumour)[turn, ]
  ),
  serial = list(x = counted, about = data.frame(no = 1:8, patient = turn, tumour = tumour[turn])),
  rivals = list(x = counted, about = data.frame(run = 1:8, tube = turn, tumour = tumour[turn])),
  run = list(x = `rownames<-`(x, paste0("X", 1:8)), about = data.frame(run = turn, tumour)),
  files = list(
    x = `rownames<-`(x, paste0(rownames(x), ".CEL")),
    about = data.frame(lab = paste0("L", 1:8), tube = rownames(x)[turn], tumour = tumour[turn])
  ),
  dated = list(x = x, about = data.frame(seen = paste0("2020-01-0", turn), tumour)),
  spare = list(x = counted, tumour = rev(setNames(c(tumour, "c"), 1:9))),
  alike = list(x = `rownames<-`(x[1:2, ], c("s-1", "s.1")), tumour = c(s.1 = "a", `s-1` = "b")),
  outer = list(inner = list(x = x, y = tumour)),
  probes = list(x = t(x), tumour = tumour, geneid = paste0("p", 1:4)),
  two_keys = list(x = x, about = data.frame(z = paste0("z", 1:8), id = rownames(x), tumour)[turn, ])
)
saveRDS(matrices, "matrices.rds", compress = "bzip2")

# Data frames, with every kind of column.
spectra <- data.frame(tumour, row.names = rownames(x))
spectra$nm <- x
spectra$pc <- unname(x[, 1:2])
listed <- frame
listed$notes <- as.list(1:8)
kinds <- data.frame(
  tumour = iconv(c("\u00e9", "b", "\u00e9"), "UTF-8", "latin1"),
  stage = as.character(c(1L, NA, 3L)), dose = as.character(c(0.5, 1 / 3, NA)),
  day = as.Date("2020-01-02") + 0:2, time = as.POSIXct("2020-01-02 03:04:05", "UTC") + 0:2,
  tube = bit64::as.integer64(c("9007199254740993", "2", NA)), count = 3:1, rank = sort(c(7, 2, 5)),
  score = haven::labelled_spss(c(90, 89.5, 99), na_range = c(90, 99)), flag = c(TRUE, FALSE, NA),
  site = haven::labelled_spss(c("n", "?", "s"), na_values = "?"), far = .Date(c(0, 1e18, NA)),
  level = haven::labelled_spss(c(Inf, 1.5, 9), na_values = 9),
  foreign = structure(c(1, 2, 1), value.labels = c(no = 1, yes = 2))
)
lone <- data.frame(g = c(1.5, 2))
turned <- data.frame(gene = colnames(x), code = c("7", "7", "8", "9"), t(x), row.names = NULL)
coded <- list(data = x, about = data.frame(tumour = tumour, MYC = 8:1))
factors <- data.frame(tumour, base = factor(rep(0:1, each = 4)))
peaks <- data.frame(colnames(x), 4:1, 1:4, t(x), row.names = NULL)
names(peaks) <- c("row ID", "row m/z", "row retention time", paste(rownames(x), "Peak area"))
save(spectra, listed, kinds, lone, turned, coded, factors, peaks, file = "frames.RData")

# One matrix, beside frames that do or do not describe it.
about <- frame["tumour"]
genes <- data.frame(symbol = colnames(x))
described <- list(x = t(x), about = about, genes = genes, cube = array(0, c(2, 2, 2)))
saveRDS(c(described, list(notes = matrix(letters[1:8], 4))), "described.rds")
saveRDS(list(x = x, other = data.frame(tumour = tumour[1:3])), "beside-short.rds")
saveRDS(list(x = x, other = as.data.frame(2 * x)), "beside-equal.rds")

# Whatever else a workspace holds is passed over, in each of R's three encodings.
loop <- compiler::cmpfun(function(v, ...) for (k in v) if (k > 1) sum(k, k) else function(u) k + u)
sourced <- parse(text = "function(v) { lapply(v, function(k) { k }) }", keep.source = TRUE)
assign("wd", "", attr(sourced, "srcfile"))
braced <- compiler::cmpfun(eval(sourced))
clutter <- list(
  braced = braced, inside = .BaseNamespaceEnv, attached = as.environment("package:stats"),
  complex = 1i + 1:2, raw = as.raw(1:3), code = expression(a + b), call = y ~ a, builtin = sum,
  special = `if`, home = asNamespace("stats"), base = baseenv(), pointer = new("externalptr"),
  place = list2env(list(a = 1)), loop = loop, pairs = pairlist(1, b = 2), empty = NULL,
  promises = (function(a, ...) environment())(1 + 1, 2 + 2)
)
frame$tumour <- factor(rep(c("b? \"\\", "a"), 4))
frame$MYC[2] <- NA
frame$count <- c(NA, 3L, 3L, 1L, 1L, 2L, 2L, 1L)
workspace <- list(clutter = clutter, frame = frame)
hook <- function(place) if (identical(place, clutter$place)) "kept elsewhere"
saveRDS(workspace, "version2.rds", version = 2, refhook = hook)
save(clutter, frame, file = "text.RData", ascii = TRUE, compress = TRUE)
file <- gzfile("native.rds", "wb")
writeBin(serialize(list(clutter, frame, 1.5), NULL, xdr = FALSE), file)
close(file)
saveRDS(list(frame = frame, rows = 1:1e9), "billion.rds")

# Bioconductor's older layouts, rebuilt from their slots.
slots <- function(name, ...) {
  methods::setClass(name, slots = names(list(...)), where = globalenv())(...)
}
table <- slots("DataFrame", rownames = rownames(x), nrows = 8L, listData = as.list(about))
assays <- function(values) slots("SimpleList", listData = list(values = values))
experiment <- function(assays, ranges) {
  slots("RangedSummarizedExperiment", colData = table, assays = assays, rowRanges = ranges)
}
held <- function(...) {
  slots("ShallowSimpleListAssays", .xData = list2env(list(...), parent = emptyenv()))
}
named <- slots("IRanges", NAMES = colnames(x))
older <- list(
  ranged = experiment(held(data = assays(unname(t(x)))), slots("GRanges", ranges = named)),
  parted = experiment(
    held(`.->data` = assays(unname(t(x)))), slots("GRangesList", partitioning = named)
  ),
  renamed = experiment(
    held(data = assays(`colnames<-`(t(x), letters[1:8]))), slots("GRanges", ranges = named)
  ),
  errors = slots(
    "ExpressionSet", assayData = list(a = 2 * t(x), exprs = t(x)),
    phenoData = slots("AnnotatedDataFrame", data = about)
  ),
  unnamed = structure(list(E = `colnames<-`(t(x), NULL), targets = about), class = "EList"),
  reordered = structure(list(E = t(x), targets = about[turn, , drop = FALSE]), class = "EList"),
  lettered = structure(list(E = t(x), targets = `rownames<-`(about, letters[1:8])), class = "EList"),
  seurat = slots("Seurat", assays = list(RNA = t(x))),
  nameless = structure(list(E = unname(t(x))), class = "EList"),
  framed = structure(list(counts = as.data.frame(t(x)), samples = about), class = "DGEList"),
  table = slots("DataFrame", rownames = rownames(x), nrows = 8L, listData = c(about, data.frame(x)))
)
saveRDS(older, "older.rds")
