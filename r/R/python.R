# Starting Python, and calling inst/python/hdlssstat_bridge.py.

loaded <- new.env(parent = emptyenv())

bridge <- function() {
  if (is.null(loaded$bridge)) {
    import_package()
    folder <- system.file("python", package = "hdlssstat")
    loaded$bridge <- reticulate::import_from_path("hdlssstat_bridge", folder, convert = FALSE)
  }
  loaded$bridge
}

import_package <- function() {
  # Left to itself, reticulate downloads a Python of its own instead of looking on the PATH.
  if (!nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) {
    Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
    on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
  }
  tryCatch(reticulate::import("hdlssstat")$fit, error = function(error) {
    where <- if (reticulate::py_available()) paste(" in", reticulate::py_exe())
    refuse(
      "The Python package hdlssstat cannot be loaded", where, " (",
      sub("\n.*", "", conditionMessage(error)), "). Install it with pip, set RETICULATE_PYTHON ",
      "to the Python that has it, and restart R.",
      kind = "setup"
    )
  })
}

# The result of a bridge function, left in Python.
python_object <- function(name, ...) {
  run <- bridge()$run
  outcome <- tryCatch(run(name, ...), python.builtin.Exception = raise_in_r)
  lapply(reticulate::py_to_r(outcome[["warnings"]]), warn_in_r)
  outcome[["value"]]
}

python_value <- function(name, ...) reticulate::py_to_r(python_object(name, ...))
