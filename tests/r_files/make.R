# Writes R's serialisations and labelled codes. Run it here, in a UTF-8 locale: Rscript make.R
# Each .txt file holds what R itself reads back.

# One frame, in every form that saveRDS writes.
frame <- data.frame(
  class = c("b\u00e9nin", "a b", "b\u00e9nin", "a b"), marked = iconv(c("\u00e9", "\u00fc"), "UTF-8", "latin1"),
  g = c(0.5, NA, -Inf, 1 / 8), count = c(3L, NA, 3L, 0L), row.names = paste0("s", 1:4)
)
frame[["IL-1\u03b2"]] <- c(1.25, 2, 3, 4)
for (ascii in c(FALSE, TRUE, NA)) for (version in 2:3) {
  saveRDS(frame, sprintf("ascii-%s-%d.rds", ascii, version), ascii = ascii, version = version)
}
for (compress in c("bzip2", "xz")) saveRDS(frame, paste0(compress, ".rds"), compress = compress)
saveRDS(frame, "plain.rds", compress = FALSE)

# Numbers that R turns into text only when it is looked at, and sequences that it never spells out.
numbers <- c(1e5, 123457, 1e-4, 0.00012, 1 / 3, 0.1 + 0.2, 1e15, 1234567890123456, -2.5e-7, -Inf, NA, 0)
deferred <- function() {
  data.frame(
    doubles = as.character(numbers), integers = as.character(c(99995:100005, NA)),
    sequence = as.character(99995:100006), compact = 12:1, sorted = sort(c(11:1 / 2, 9)),
    reals = as.character(as.numeric(99995:100006)), g = 1:12 / 8
  )
}
saveRDS(deferred(), "deferred.rds")
write.table(readRDS("deferred.rds"), "deferred.txt", quote = FALSE, row.names = FALSE)
options(scipen = 5)
saveRDS(deferred(), "scipen.rds")
write.table(readRDS("scipen.rds"), "scipen.txt", quote = FALSE, row.names = FALSE)

# Codes with labels, as haven keeps them, and the same data as SPSS has them.
labelled <- data.frame(
  class = haven::labelled(c(1, 2, 2, NA), c(control = 1, case = 2)),
  site = haven::labelled(c(3L, 3L, 1L, 1L), c(north = 1L, east = 3L)),
  sex = haven::labelled(c("f", "m", "f", "f"), c(female = "f", male = "m")),
  dose = haven::labelled_spss(c(0.5, 99, 1, 2), c(unknown = 99), na_values = 99),
  score = haven::labelled(c(0, 1.5, 2, 3), c(none = 0)),
  drawn = hms::hms(hours = 8:11)
)
saveRDS(labelled, "labelled.rds")
haven::write_sav(labelled, "labelled.sav")
