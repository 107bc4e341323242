library(testthat)
library(hdlssstat)

test_check("hdlssstat")
