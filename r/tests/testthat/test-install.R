test_that("the Python package is installed from a URL or a clone, and never by name", {
  clone <- tempfile()
  dir.create(clone)
  expect_refused(hdlss_install(clone), "not installed by name", "option")
  expect_refused(hdlss_install("hdlssstat"), "not installed by name", "option")
  file.create(file.path(clone, "pyproject.toml"))
  expect_identical(pip_requirement(clone), normalizePath(clone))
  expect_identical(pip_requirement("git@example.org:a/b.git"), "git+ssh://git@example.org/a/b.git")
  recorded <- installed_from(list(RemoteUrl = "https://example.org/b.git", RemoteSha = "0f06761"))
  expect_identical(pip_requirement(recorded), "git+https://example.org/b.git@0f06761")
})

test_that("a Python package of another release is refused", {
  expect_refused(require_matching("0.1.0", "0.2.0"), "needs the Python package 0.2,", "setup")
  expect_refused(require_matching("0.20.0", "0.2.0"), "hdlss_install()", "setup")
  expect_refused(require_matching("0.1.0", "0.1.0.9000"), "has 0.1.0", "setup")
  expect_no_error(require_matching("0.2.1", "0.2.0"))
})
