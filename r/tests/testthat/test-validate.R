# A whole run takes minutes, so these runs have only the R package's cases, and one from Python's
# that passes a plain list, as is refused from R.
local_short_suite <- function(frame = parent.frame()) {
  hdlssstat:::bridge()
  scope <- reticulate::py_run_string(local = TRUE, convert = FALSE, "
def shorten():
    from contextlib import ExitStack
    from unittest.mock import patch
    from hdlssstat import validation
    from hdlssstat.validation import qualification

    names = {'fronts', 'results', 'names_and_refusals', 'same_as_python', 'saving'}
    names.add('priors_and_costs')
    cases = [c for c in validation.built_in_cases() if '.path.' in c.procedure.__module__]
    cases = [c for c in cases if c.procedure.__name__ in names]
    used = {name for case in cases for name in case.requirements}
    needed = [each for each in qualification.requirements() if each.id in used]
    patches = ExitStack()
    patches.enter_context(patch.multiple(validation, built_in_cases=cases.copy, FAULTS=()))
    patches.enter_context(patch.object(qualification, 'requirements', needed.copy))
    patches.enter_context(patch.object(qualification, 'statistical_functions', dict))
    return patches
")
  patches <- scope[["shorten"]]()
  do.call(on.exit, list(bquote(.(patches)$close()), add = TRUE), envir = frame)
}

test_that("a run covers this package and a file, leaves R as it was, and verifies", {
  local_short_suite()
  folder <- tempfile()
  file <- tempfile(fileext = ".csv")
  utils::write.csv2(iris, file)
  set.seed(5)
  seed <- .Random.seed
  found <- hdlss_validate(folder, data = file, label = "Species")
  expect_identical(found$concerns, character())
  expect_true(found$passed)
  expect_identical(.Random.seed, seed)
  expect_output(print(found), found$facts[["Seal"]])
  expect_no_match(found$text, "not checked")
  json <- readLines(file.path(folder, "validation.json"))
  expect_true(any(grepl("R/hdlssstat/R/hdlssstat.rdb", json, fixed = TRUE)))
  expect_false(any(grepl("qualifies from R", json)))

  expect_true(hdlss_verify(folder)$passed)
  cat(" ", file = file.path(folder, "validation.html"), append = TRUE)
  expect_identical(hdlss_verify(folder)$concerns, "validation.html was changed")
})

test_that("a fault in this package fails the run", {
  local_short_suite()
  local_mocked_bindings(python_newdata = function(x, fit) python_frame(x, colnames(fit$x)))
  found <- hdlss_validate(tempfile(), recorded = TRUE)
  expect_false(found$passed)
  expect_match(found$concerns, "in another order", all = FALSE)
})

test_that("unusable arguments are refused before the run", {
  file <- tempfile()
  file.create(file)
  expect_refused(hdlss_validate(file.path(file, "report"), TRUE), "cannot be written", "option")
  expect_refused(hdlss_validate(), "`dir` must be", "option")
  expect_refused(hdlss_validate(tempfile(), recorded = "yes"), "TRUE or FALSE", "option")
  expect_refused(hdlss_validate(tempfile(), data = iris), "path of a file", "option")
  expect_refused(hdlss_validate(tempfile(), label = "y"), "Unused argument 'label'", "option")
  expect_false(hdlss_verify(tempfile())$passed)
})

test_that("from Python, R gives the same answers while a converter of rpy2 is active", {
  hdlssstat:::bridge()
  skip_if_not(reticulate::py_eval("bool(__import__('importlib.util').util.find_spec('rpy2'))"))
  code <- "
from rpy2.robjects import default_converter, numpy2ri, pandas2ri
from hdlssstat.validation.oracles.r import LiveR
with (default_converter + numpy2ri.converter + pandas2ri.converter).context():
    found = LiveR().run('list(t = t(m), a = letters[1])', {'m': [[1, 2, 3], [4, 5, 6]]})
print(found['t'].tolist(), found['a'])"
  # reticulate's mark of a running R would be inherited.
  unmarked <- "R_SESSION_INITIALIZED="
  printed <- system2(reticulate::py_exe(), c("-c", shQuote(code)), TRUE, env = unmarked)
  expect_identical(printed, "[[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]] a")
})
