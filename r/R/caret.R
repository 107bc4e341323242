# caret takes a table's rows for the predictions, and ours are the true classes. Given one of our
# tables, its functions therefore get the transpose.

by_prediction <- function(confusion) {
  class(confusion) <- "table"
  if (identical(names(dimnames(confusion))[1], "true")) t(confusion) else confusion
}

confusionMatrix.hdlss_confusion <- function(data, ...) {
  caret::confusionMatrix(by_prediction(data), ...)
}

confusionMatrix.hdlss_assessment <- function(data, positive = data$positive, ...) {
  if (is.null(positive) && nrow(data$confusion) == 2) {
    refuse("This needs `positive`: the class that the test is for.", kind = "option")
  }
  caret::confusionMatrix(data$confusion, positive = positive, ...)
}

sensitivity.hdlss_confusion <- function(data, ...) caret::sensitivity(by_prediction(data), ...)

specificity.hdlss_confusion <- function(data, ...) caret::specificity(by_prediction(data), ...)

posPredValue.hdlss_confusion <- function(data, ...) caret::posPredValue(by_prediction(data), ...)

negPredValue.hdlss_confusion <- function(data, ...) caret::negPredValue(by_prediction(data), ...)

precision.hdlss_confusion <- function(data, ...) caret::precision(by_prediction(data), ...)

recall.hdlss_confusion <- function(data, ...) caret::recall(by_prediction(data), ...)

F_meas.hdlss_confusion <- function(data, ...) caret::F_meas(by_prediction(data), ...)
