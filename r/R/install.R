# Installing the Python package, in an environment that belongs to the R package.

# The new environment is built beside the old one, which serves until the new one is seen to work.
hdlss_install <- function(source = NULL, python = NULL) {
  requirement <- pip_requirement(source %||% installed_from())
  python <- base_python(python)
  folder <- own_environment()
  draft <- paste0(folder, "-new")
  dir.create(dirname(folder), showWarnings = FALSE, recursive = TRUE)
  unlink(draft, recursive = TRUE)
  on.exit(unlink(draft, recursive = TRUE))
  run_python(
    python, c("-m", "venv", draft),
    "Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."
  )
  run_python(
    own_python(draft), c("-m", "pip", "install", "--quiet", requirement),
    paste0("pip could not install ", requirement, ", and says why above. Nothing was changed.")
  )
  run_python(
    own_python(draft), c("-I", "-c", "from hdlssstat import fit"),
    "The new Python package does not load, and Python says why above. Nothing was changed."
  )
  readdress_scripts(draft, folder)
  suspendInterrupts(replace_folder(draft, folder))
  message("The Python package is installed in ", folder, ".")
  if (nzchar(Sys.getenv("RETICULATE_PYTHON")) || reticulate::py_available()) {
    message("To use it, restart R with RETICULATE_PYTHON unset, or set to ", own_python(), ".")
  }
  invisible(own_python())
}

# Python runs inside R's process, so the one that shares R's libraries comes first.
base_python <- function(python, home = R.home()) {
  candidates <- python %||% c(conda_python(home), Sys.which(c("python3", "python")))
  is_recent <- c("-c", "import sys; sys.exit(sys.version_info < (3, 11))")
  Find(function(one) succeeds(one, is_recent), unname(candidates)) %||%
    refuse("Python 3.11 or later is needed. Give it as `python`.", kind = "setup")
}

conda_prefix <- function(home = R.home()) {
  prefix <- dirname(dirname(home))
  if (dir.exists(file.path(prefix, "conda-meta"))) prefix
}

conda_python <- function(home = R.home()) {
  python <- file.path(conda_prefix(home), if (is_windows()) "python.exe" else "bin/python3")
  python[file.exists(python)]
}

# An environment's scripts, such as pip, hold its path.
readdress_scripts <- function(from, to) {
  scripts <- list.files(file.path(from, "bin"), full.names = TRUE)
  for (script in scripts[!nzchar(Sys.readlink(scripts)) & !dir.exists(scripts)]) {
    if (identical(readBin(script, "raw", 1), charToRaw("#"))) {
      lines <- readLines(script, warn = FALSE)
      writeLines(gsub(from, to, lines, fixed = TRUE, useBytes = TRUE), script, useBytes = TRUE)
    }
  }
}

replace_folder <- function(new, folder) {
  old <- paste0(folder, "-old")
  unlink(old, recursive = TRUE)
  is_clear <- !dir.exists(folder) || file.rename(folder, old)
  if (!is_clear || !file.rename(new, folder)) {
    if (dir.exists(old)) file.rename(old, folder)
    refuse(folder, " cannot be replaced. Close each R that uses it, and try again.", kind = "setup")
  }
  unlink(old, recursive = TRUE)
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

# The clone, or the URL and the commit, that remotes records.
installed_from <- function(description = utils::packageDescription("hdlssstat")) {
  url <- description[["RemoteUrl"]]
  if (identical(description[["RemoteType"]], "local")) {
    return(if (is.null(description[["RemoteSubdir"]])) dirname(url) else url)
  }
  if (is.null(url) || dir.exists(url)) {
    return(url)
  }
  paste(c(url, description[["RemoteSha"]]), collapse = "@")
}

run_python <- function(python, arguments, failure) {
  if (!succeeds(python, arguments)) refuse(failure, kind = "setup")
}

succeeds <- function(python, arguments) {
  nzchar(python) && suppressWarnings(system2(python, shQuote(arguments))) == 0
}

own_environment <- function() file.path(tools::R_user_dir("hdlssstat"), "python")

own_python <- function(folder = own_environment()) {
  file.path(folder, if (is_windows()) "Scripts/python.exe" else "bin/python")
}

is_windows <- function() .Platform$OS.type == "windows"
