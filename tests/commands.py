"""Running the command line in this process, as the validation suite does."""

from hdlssstat.validation.cases.path.command_line import run

__all__ = ["run"]
