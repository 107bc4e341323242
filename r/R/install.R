# Installing the Python package, in an environment that belongs to the R package.

hdlss_install <- function(source = NULL, python = NULL) {
  requirement <- pip_requirement(source %||% installed_from())
  if (!file.exists(own_python())) {
    python <- python %||% Sys.which(if (is_windows()) "python" else "python3")
    is_recent <- "import sys; sys.exit(sys.version_info < (3, 11))"
    run_python(python, c("-c", is_recent), "Python 3.11 or later is needed. Give it as `python`.")
    run_python(
      python, c("-m", "venv", own_environment()),
      "Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."
    )
  }
  # Two commits may carry one version number, which pip would take for no change.
  run_python(
    own_python(), c("-m", "pip", "install", "--quiet", "--force-reinstall", requirement),
    paste0(
      "pip could not install ", requirement, ", and says why above. To start afresh, delete ",
      own_environment(), "."
    )
  )
  message("The Python package is installed in ", own_environment(), ".")
  if (nzchar(Sys.getenv("RETICULATE_PYTHON")) || reticulate::py_available()) {
    message("To use it, restart R with RETICULATE_PYTHON unset, or set to ", own_python(), ".")
  }
  invisible(own_python())
}

# A bare name is never passed on: on PyPI it may be someone else's package.
pip_requirement <- function(source) {
  if (is_name(source) && file.exists(file.path(source, "pyproject.toml"))) {
    return(normalizePath(source))
  }
  if (is_name(source) && grepl("^(git[+])?(https?|ssh|git|file)://", source)) {
    return(paste0("git+", sub("^git[+]", "", source)))
  }
  if (is_name(source) && grepl("^[^/@:]+@[^/@:]+:", source)) {
    return(paste0("git+ssh://", sub(":", "/", source)))
  }
  refuse(
    "`source` must be the project's git URL, or the folder of a clone of it. The package is not ",
    "installed by name.",
    kind = "option"
  )
}

# The URL and the commit that remotes::install_git() records.
installed_from <- function(description = utils::packageDescription("hdlssstat")) {
  url <- description[["RemoteUrl"]]
  if (is.null(url) || dir.exists(url)) {
    return(url)
  }
  paste(c(url, description[["RemoteSha"]]), collapse = "@")
}

run_python <- function(python, arguments, failure) {
  status <- if (nzchar(python)) suppressWarnings(system2(python, shQuote(arguments))) else 1
  if (status != 0) refuse(failure, kind = "setup")
}

own_environment <- function() file.path(tools::R_user_dir("hdlssstat"), "python")

own_python <- function() {
  file.path(own_environment(), if (is_windows()) "Scripts/python.exe" else "bin/python")
}

is_windows <- function() .Platform$OS.type == "windows"
