# Writes one table in the forms of R, SAS and SPSS. Run it here: Rscript make-tables.R
x <- outer(1:8, 1:4, function(i, j) (i * j - 6) / 7)
dimnames(x) <- list(paste0("s", 1:8), c("TP53", "BRCA1", "MYC", "EGFR"))
tumour <- rep(c("b", "a"), 4)
frame <- data.frame(tumour, x)

saveRDS(frame, "frame.rds")
saveRDS(list(x = unname(t(x)), y = tumour, geneid = colnames(x), samplelabels = rownames(x)),
        "pamr.rds")
y <- rev(setNames(tumour, rownames(x)))
describe <- function(v) summary(v)
save(x, y, describe, file = "matrix.RData", compress = "xz")
clinic <- data.frame(id = rownames(x), tumour)[8:1, ]
save(x, clinic, file = "sheet.RData")
train <- frame
test <- frame[1:3, ]
save(train, test, file = "two.RData")

awkward <- data.frame(
  grade = factor(c("low", "NA", NA, "high"), c("low", "high", "NA", "unused"), ordered = TRUE),
  seen = as.Date("2020-01-01") + c(0, 0, 1, 1), treated = c(TRUE, FALSE, NA, TRUE),
  g = c(1L, NA, 3L, 3L), g = c(0.5, 1.5, 2.5, NA), check.names = FALSE
)
saveRDS(awkward, "awkward.rds")

sas <- data.frame(a_long_label_name = c("a", "b", ""), seen = as.Date("2020-01-01"),
                  a_long_gene_name = c(0, NA, -1e-30))
haven::write_xpt(sas, "version8.xpt", version = 8, name = "a_long_data_set_name")

# Typed columns: digits that are text, a factor of digits, a logical and a user-defined missing value.
typed <- data.frame(
  tumour = c("1", "2", "1", "2"), site = c("701", "701", "702", "X9"), plate = factor(c(3, 3, 7, 7)),
  smoker = c(TRUE, FALSE, NA, TRUE), IDS = 1:4,
  dose = haven::labelled_spss(c(0.5, -99, 1.5, 2), na_values = -99), row.names = paste0("s", 1:4)
)
saveRDS(typed, "typed.rds")
partly <- data.frame(
  tumour = haven::labelled(c(2, 1, 3), c(mild = 1, high = 2, mild = 3)),
  dose = haven::labelled_spss(c(0.5, -99, 1), c(refused = -99, full = 1), na_values = -99)
)
haven::write_sav(partly, "partly.sav")
long <- data.frame(
  sample = c(strrep("s", 272), "t"), tumour = c("aaaaaaaa", "bbbbbbbb"),
  seen = as.Date(c("1960-01-03", NA)), a_name_of_exactly_32_characters_ = c(0.5, 2)
)
long$seen <- structure(long$seen, label = strrep("a long label ", 5))
haven::write_xpt(long, "long.xpt", version = 8, name = "LONG")

clinic <- data.frame(tumour = factor(tumour), age = 41:48, row.names = rownames(x))
sparse <- Matrix::Matrix(t(x), sparse = TRUE)
write <- function(object, name) saveRDS(object, paste0(name, ".rds"), compress = "xz")
write(list(counts = as(Matrix::t(sparse), "TsparseMatrix"), tumour = clinic$tumour), "sparse-rows")
write(list(x = Matrix::Diagonal(8), meta = clinic), "diagonal")
