khan_data <- function() {
  found <- python_value("khan")
  list(
    x = r_matrix(found$x),
    y = factor(found$y),
    test_x = r_matrix(found$test_x),
    test_y = factor(found$test_y)
  )
}
