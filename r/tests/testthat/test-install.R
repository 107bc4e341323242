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

test_that("a clone that remotes installed from is the default source", {
  expect_identical(installed_from(list(RemoteType = "local", RemoteUrl = "/a/clone/r")), "/a/clone")
})

test_that("an installation that stops leaves the old one, and one that ends replaces it", {
  skip_on_os("windows")
  clone <- tempfile()
  dir.create(clone)
  file.create(file.path(clone, "pyproject.toml"))
  # Like pip, this removes the old package before it puts in the new. Ctrl-C gives status 130.
  stand_in <- function(release, status) {
    python <- tempfile()
    writeLines(c(
      "#!/bin/sh",
      'case "$2" in',
      '  venv) mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; echo "#!$3/bin/python" >"$3/bin/pip";;',
      sprintf(
        '  pip) rm -f "$0.release"; [ %d = 0 ] || exit %d; echo %s >"$0.release";;',
        status, status, release
      ),
      "esac"
    ), python)
    Sys.chmod(python, "755")
    python
  }
  folder <- file.path(tempfile(), "python")
  local_mocked_bindings(own_environment = function() folder)
  release <- function() readLines(paste0(own_python(), ".release"))

  suppressMessages(hdlss_install(clone, stand_in("first", 0)))
  expect_refused(hdlss_install(clone, stand_in("second", 130)), "Nothing was changed", "setup")
  expect_identical(release(), "first")
  suppressMessages(hdlss_install(clone, stand_in("third", 0)))
  expect_identical(release(), "third")
  expect_identical(readLines(file.path(folder, "bin", "pip")), paste0("#!", own_python()))
  expect_identical(list.files(dirname(folder)), "python")
})

test_that("the Python of conda's R comes before that on the path", {
  skip_on_os("windows")
  prefix <- tempfile()
  for (name in c("bin", "conda-meta")) dir.create(file.path(prefix, name), recursive = TRUE)
  python <- file.path(prefix, "bin", "python3")
  writeLines("#!/bin/sh", python)
  Sys.chmod(python, "755")
  expect_identical(base_python(NULL, file.path(prefix, "lib", "R")), python)
  expect_refused(base_python(tempfile()), "Python 3.11 or later", "setup")
})

test_that("a cluster starts after a fit, and its worker predicts", {
  fit <- lda_fit(Species ~ ., iris)
  cluster <- parallel::makeCluster(1)
  on.exit(parallel::stopCluster(cluster))
  work <- function(fit) stats::predict(fit, datasets::iris)
  environment(work) <- globalenv()
  parallel::clusterCall(cluster, library, "hdlssstat", lib.loc = .libPaths(), character.only = TRUE)
  expected <- predict(MASS::lda(Species ~ ., iris))$class
  expect_identical(parallel::clusterCall(cluster, work, fit)[[1]], expected)
})

test_that("conda's R loads its own OpenSSL before Python can load another", {
  skip_if(is.null(conda_prefix()))
  is_loaded <- quote("internet" %in% names(getLoadedDLLs()))
  found <- in_new_process(bquote({
    before <- .(is_loaded)
    hdlssstat:::bridge()
    c(before, .(is_loaded))
  }))
  expect_identical(found, c(FALSE, TRUE))
})
