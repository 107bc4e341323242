"""The options with which `fit` and `evaluate` write a model's report."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from hdlssstat.cli.options import option
from hdlssstat.errors import OptionError


@dataclass(frozen=True)
class Reporting:
    """Where the report goes, and what its author says in it."""

    report: Annotated[Path | None, option("FILE", "Write a report: .html or .pdf.")] = None
    about: Annotated[
        list[str] | None,
        option("KEY=TEXT", "A statement for the report, or a .toml file of them. Repeat for more."),
    ] = None

    def statements(self) -> dict[str, str]:
        """What --about gives, checked with --report before any long work. A later key wins."""
        if self.report is None:
            if self.about:
                raise OptionError("--about goes into a report. Add --report FILE.")
            return {}
        if self.report.suffix.lower() not in (".html", ".pdf"):
            raise OptionError(f"--report must end in .html or .pdf, and {self.report} does not.")

        from hdlssstat.reports import read_about

        given: dict[str, Any] = {}
        for item in self.about or []:
            given |= _read(item)
        return read_about({key.replace("-", "_"): text for key, text in given.items()})


def _read(item: str) -> dict[str, Any]:
    key, equals, text = item.partition("=")
    path = Path(item)
    if equals and (path.suffix != ".toml" or not path.is_file()):
        return {key.strip(): text}
    if path.suffix != ".toml":
        raise OptionError(
            f'--about takes KEY=TEXT, as in title="A ten-gene test", or a .toml file, not {item!r}.'
        )
    try:
        return tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise OptionError(
            f'Cannot read {item}: {error}. Save it as UTF-8, with lines such as title = "A test".'
        ) from None
