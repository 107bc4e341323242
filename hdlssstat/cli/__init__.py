"""The `hdlssstat` command. NumPy and pandas are imported only once a command needs them."""

import io
import sys
import warnings
from collections.abc import Sequence

from hdlssstat.cli.commands import app
from hdlssstat.cli.messages import explain, tell

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Every failure is one line on standard error."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class name that the terminal cannot show must not cost the user the fit.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: tell(f"Warning: {message}")
            status = app(arguments, prog_name="hdlssstat", standalone_mode=False) or 0
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except Exception as error:
        message, status = explain(error)
        tell(f"Error: {message}")
    if status == _INTERRUPTED:
        tell("Interrupted.")
    return status
