"""The options that several commands share, each set declared once."""

import inspect
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hdlssstat.errors import OptionError

if TYPE_CHECKING:
    from hdlssstat.files import FileData


def option(metavar: str, text: str, *names: str) -> Any:
    """An option that takes a value."""
    return Option(*names, metavar=metavar, help=text, show_default=False)


AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


@dataclass(frozen=True)
class Labels:
    """Where a file's labels are."""

    label: Annotated[
        str | None,
        option("COLUMN", "The column or row of classes; 'header'; or a .cls file.", "--label"),
    ] = None
    sample_sheet: Annotated[
        Path | None, option("FILE", "A table with the label column, joined by sample id.")
    ] = None
    groups: Annotated[
        str | None, option("COLUMN", "Samples that share a value here stay in one fold.")
    ] = None
    na_labels: Annotated[str | None, option("missing|class", "What a label NA means.")] = None
    similar_labels: Annotated[
        str | None, option("merge|keep", "What to do with labels such as Tumor and tumor.")
    ] = None

    @property
    def files(self) -> list[Path]:
        """The files that the labels may be read from."""
        is_cls = self.label is not None and self.label.lower().endswith(".cls")
        return [Path(name) for name in (self.sample_sheet, is_cls and self.label) if name]


@dataclass(frozen=True)
class Layout:
    """How a file is laid out, where that cannot be told from the file."""

    samples: Annotated[str | None, option("rows|columns", "Where the samples are.")] = None
    ids: Annotated[str | None, option("COLUMN", "The column of sample ids.")] = None
    no_ids: Annotated[
        bool, Option("--no-ids", help="A column of whole numbers is a feature, not an id.")
    ] = False
    exclude: Annotated[
        list[str] | None, option("NAME", "A column or sample to leave out. Repeat for more.")
    ] = None
    table: Annotated[str | None, option("NAME", "The sheet, R object, data set or layer.")] = None
    skip: Annotated[int | None, option("N", "The number of lines above the header.")] = None
    separator: Annotated[str | None, option("CHAR", "A character, 'tab' or 'space'.")] = None
    decimal: Annotated[str | None, option(".|,", "The decimal mark.")] = None
    encoding: Annotated[str, option("NAME", "If not UTF-8: cp1252, utf-16, ...")] = "utf-8"

    def read(self, path: Path, **others: Any) -> "FileData":
        from hdlssstat.files import read

        options: dict[str, Any] = asdict(self) | {"exclude": self.exclude or ()}
        if options.pop("no_ids"):
            if self.ids is not None:
                raise OptionError("Give --ids or --no-ids, not both.")
            options["ids"] = False
        return read(path, **options, **others)

    def read_labelled(self, path: Path, labels: Labels) -> "FileData":
        if labels.label is None and not any(f.suffix.lower() == ".cls" for f in labels.files):
            raise OptionError("Say where the classes are, with --label COLUMN.")
        return self.read(path, **asdict(labels))


@dataclass(frozen=True)
class Fitting:
    """The options of every model."""

    priors: Annotated[
        str | None,
        option("PRIORS", "'equal', or as in A=0.2,B=0.8. By default the classes' proportions."),
    ] = None
    costs: Annotated[
        str | None, option("COSTS", "The cost of missing each class, as in A=1,B=5.")
    ] = None
    missing: Annotated[
        str, option("raise|drop", "Stop at a missing value (the default), or drop its sample.")
    ] = "raise"
    seed: Annotated[int, option("N", "Fixes the folds; 0 by default.")] = 0
    jobs: Annotated[int, option("N", "Parallel workers; 1 by default, -1 for every core.")] = 1

    def keywords(self, data: "FileData") -> dict[str, Any]:
        named = self.priors is None or self.priors.isalpha()
        return {
            "priors": self.priors if named else _by_class("priors", self.priors),
            "costs": _by_class("costs", self.costs),
            "missing": self.missing,
            "groups": data.groups,
            "seed": self.seed,
            "n_jobs": self.jobs,
        }


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options of the command itself."""
    own = inspect.signature(command).parameters.values()
    sets = {
        each.name: each.annotation
        for each in own
        if inspect.isclass(each.annotation)
        if is_dataclass(each.annotation)
    }
    fields = {name: inspect.signature(kind).parameters for name, kind in sets.items()}
    flat = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for each in own
        for parameter in (fields[each.name].values() if each.name in sets else [each])
    ]

    @wraps(command)
    def run(**values: Any) -> None:
        for name, kind in sets.items():
            values[name] = kind(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    run.__dict__["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def method_options(pairs: list[str]) -> dict[str, Any]:
    """The values of --option NAME=VALUE. They are data in JSON's notation, and are never run."""
    options = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise OptionError(f"--option takes NAME=VALUE, as in threshold=4.34, not {pair!r}.")
        options[name.replace("-", "_")] = _value(text)
    return options


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    for parse in (json.loads, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return words.get(text.lower(), text)


def _by_class(name: str, text: str | None) -> Any:
    """A number for each class, from A=0.2,B=0.8 or from a JSON object."""
    if text is None:
        return None
    try:
        if text.startswith("{"):
            return json.loads(text)
        pairs = [pair.rsplit("=", 1) for pair in text.split(",")]
        return {label.strip(): float(value) for label, value in pairs}
    except ValueError:
        raise OptionError(
            f"`{name}` takes a number for each class, as in A=0.2,B=0.8, not {text!r}."
        ) from None
