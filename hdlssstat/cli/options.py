"""The options that several commands share, each set declared once."""

import inspect
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass, make_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hdlssstat.cli.messages import flag_of
from hdlssstat.errors import OptionError
from hdlssstat.options import PER_ROW, SHARED_OPTIONS

if TYPE_CHECKING:
    from hdlssstat.readers import FileData


def option(metavar: str, text: str, *names: str) -> Any:
    """An option that takes a value."""
    return Option(*names, metavar=metavar, help=text, show_default=False)


def _column(name: str) -> Any:
    return option(SHARED_OPTIONS[name].metavar, SHARED_OPTIONS[name].help, flag_of(name))


Groups = Annotated[str | None, _column("groups")]
Batch = Annotated[str | None, _column("batch")]
Covariates = Annotated[str | None, _column("covariates")]
AllowShift = Annotated[
    bool, Option("--allow-shift", help="Call samples that are plainly on another scale.")
]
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
    groups: Groups = None
    batch: Batch = None
    covariates: Covariates = None
    na_labels: Annotated[str | None, option("missing|class", "What a label NA means.")] = None
    similar_labels: Annotated[
        str | None, option("merge|keep", "What to do with labels such as Tumor and tumor.")
    ] = None

    @property
    def keywords(self) -> dict[str, Any]:
        """The same as keywords of `hs.read`."""
        covariates = [name.strip() for name in (self.covariates or "").split(",") if name]
        is_none = self.groups is not None and self.groups.lower() in ("none", "false")
        return asdict(self) | {
            "covariates": covariates,
            "groups": False if is_none else self.groups,
        }

    def require(self) -> None:
        if self.label is None and not any(file.suffix.lower() == ".cls" for file in self.files):
            raise OptionError("Say where the classes are, with --label COLUMN.")

    @property
    def files(self) -> list[Path]:
        """The files that the labels may be read from."""
        is_cls = self.label is not None and self.label.lower().endswith(".cls")
        return [Path(name) for name in (self.sample_sheet, is_cls and self.label) if name]


@dataclass(frozen=True)
class Layout:
    """How a file is laid out, where that cannot be told from the file."""

    samples: Annotated[
        str | None, option("rows|columns", "Where the samples are; or their columns, as '* Area'.")
    ] = None
    long: Annotated[
        str | None, option("SAMPLE,FEATURE,VALUE", "The columns of a table with a row per value.")
    ] = None
    na_values: Annotated[
        list[str] | None, option("WORD", "A word that means missing. Repeat for more.")
    ] = None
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
        from hdlssstat.readers import read

        options: dict[str, Any] = asdict(self) | {"exclude": self.exclude or ()}
        options["long"] = self.long and [name.strip() for name in self.long.split(",")]
        options["na_values"] = [word for text in self.na_values or () for word in text.split(",")]
        if options.pop("no_ids"):
            if self.ids is not None:
                raise OptionError("Give --ids or --no-ids, not both.")
            options["ids"] = False
        return read(path, **options, **others)

    def read_labelled(self, path: Path, labels: Labels) -> "FileData":
        labels.require()
        return self.read(path, **labels.keywords)


def _flag(name: str) -> Any:
    """A shared option as a flag. Its text is read by `model_options`, and checked by the model."""
    declared = SHARED_OPTIONS[name]
    kind = int if type(declared.default) is int else str
    return Annotated[kind | None, option(declared.metavar, declared.help, flag_of(name))]


# The options of every model, apart from those that name a column of the file.
Fitting: Any = make_dataclass(
    "Fitting", [(name, _flag(name), None) for name in SHARED_OPTIONS if name not in PER_ROW]
)


def model_options(fitting: Any, data: "FileData") -> dict[str, Any]:
    """The keywords for `hs.fit` that the flags and the file's own columns give."""
    given = {name: text for name, text in asdict(fitting).items() if text is not None}
    options = {name: read_flag(name, text) for name, text in given.items()}
    return options | {name: getattr(data, name) for name in PER_ROW}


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


def read_flag(name: str, text: Any) -> Any:
    """The value of a shared option, from its flag."""
    if name in ("priors", "costs", "mix"):
        return _by_class(name, text)
    if name == "positive":
        return text
    if name == "include":
        return [feature.strip() for feature in text.split(",")]
    if name == "cutoff" and "," in text:
        return [_value(end) for end in text.strip("[]").split(",")]
    if name == "preprocess":
        return _steps(text)
    return _value(text) if isinstance(text, str) else text


def _steps(text: str) -> Any:
    """Steps, from log,screen=500."""
    if text in ("auto", "none"):
        return [] if text == "none" else text
    steps = [[part.strip() for part in step.split("=", 1)] for step in text.split(",")]
    return [step[0] if len(step) == 1 else tuple(step) for step in steps]


def _by_class(name: str, text: str) -> Any:
    """A number for each class, from A=0.2,B=0.8 or from a JSON object; or a word, as "equal"."""
    if name != "costs" and text.isalpha():
        return text
    try:
        if text.startswith("{"):
            return json.loads(text)
        pairs = [pair.rsplit("=", 1) for pair in text.split(",")]
        return {label.strip(): float(value) for label, value in pairs}
    except ValueError:
        raise OptionError(
            f"`{name}` takes a number for each class, as in A=0.2,B=0.8, not {text!r}."
        ) from None
