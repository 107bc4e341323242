# Starting Python, and calling inst/python/hdlssstat_bridge.py.

loaded <- new.env(parent = emptyenv())

bridge <- function() {
  if (is.null(loaded$bridge)) {
    require_matching(import_package()$`__version__`)
    folder <- system.file("python", package = "hdlssstat")
    loaded$bridge <- reticulate::import_from_path("hdlssstat_bridge", folder, convert = FALSE)
  }
  loaded$bridge
}

import_package <- function() {
  # Left to itself, reticulate downloads a Python of its own instead of looking on the PATH.
  defaults <- c(RETICULATE_USE_MANAGED_VENV = "no")
  if (file.exists(own_python())) defaults["RETICULATE_PYTHON_FALLBACK"] <- own_python()
  defaults <- defaults[!nzchar(Sys.getenv(names(defaults)))]
  if (length(defaults) > 0) {
    do.call(Sys.setenv, as.list(defaults))
    on.exit(Sys.unsetenv(names(defaults)))
  }
  # A process has one OpenSSL. If another Python's older one came first, conda's R could open no
  # socket, and so no cluster. This loads R's own.
  if (!is.null(conda_prefix())) try(libcurlVersion(), silent = TRUE)
  tryCatch(
    {
      package <- reticulate::import("hdlssstat")
      package$fit # The package loads its dependencies only now.
      package
    },
    error = function(error) {
      where <- if (reticulate::py_available()) paste(" in", reticulate::py_exe())
      refuse(
        "The Python package hdlssstat cannot be loaded", where, " (",
        sub("\n.*", "", conditionMessage(error)), "). ", setup_remedy(),
        kind = "setup"
      )
    }
  )
}

require_matching <- function(python, r = utils::packageVersion("hdlssstat")) {
  # R numbers the work towards 1.1.0 as 1.0.0.9000, and Python as 1.1.0.dev0.
  parts <- unlist(package_version(r))
  series <- paste0(parts[1], ".", parts[2] + (length(parts) > 3))
  if (!startsWith(python, paste0(series, "."))) {
    refuse(
      "The R package hdlssstat ", format(r), " needs the Python package ", series, ", and ",
      reticulate::py_exe(), " has ", python, ". ", setup_remedy(),
      kind = "setup"
    )
  }
}

setup_remedy <- function() {
  paste0(
    "Run hdlss_install() with the git URL or the clone that the R package came from, and restart ",
    "R. If RETICULATE_PYTHON is set, unset it, or point it to ", own_python(), "."
  )
}

# The result of a bridge function, left in Python.
python_object <- function(name, ...) {
  run <- bridge()$run
  outcome <- tryCatch(run(name, ...), python.builtin.Exception = raise_in_r)
  lapply(reticulate::py_to_r(outcome[["warnings"]]), warn_in_r)
  outcome[["value"]]
}

python_value <- function(name, ...) reticulate::py_to_r(python_object(name, ...))
