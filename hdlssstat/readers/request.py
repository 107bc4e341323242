"""What the user asked of a file, and how the names they typed are looked up."""

from collections.abc import Sequence
from dataclasses import dataclass

from hdlssstat.errors import DataError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.naming import listing

HEADER = "header"


@dataclass(frozen=True)
class Request:
    """The options of `read`, checked."""

    label: str | None = None
    groups: str | None = None
    batch: str | None = None
    covariates: tuple[str, ...] = ()
    ids: str | bool | None = None
    samples: str | None = None
    features: frozenset[str] | None = None
    exclude: tuple[str, ...] = ()
    table: str | None = None
    skip: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    na_labels: str | None = None
    similar_labels: str | None = None
    is_sheet: bool = False  # the file is the sample sheet, not the data

    @property
    def annotations(self) -> list[str]:
        """The names of the label, groups, batch and covariates, where they were asked for."""
        return [
            name
            for name in (self.label, self.groups, self.batch, *self.covariates)
            if name is not None
        ]


def folded(name: str) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(name.casefold().split())


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Where a name stands: as typed if it can be found so, or else in any letter case."""
    key = folded(name)
    return [place for place, other in enumerate(names) if other == name] or [
        place for place, other in enumerate(names) if folded(other) == key
    ]


def locate(name: str, names: Sequence[str]) -> int | None:
    """The one place of a name, or None."""
    places = matches(name, names)
    if len(places) > 1:
        raise DataError(
            f"The name {name!r} is there {len(places)} times, so it is not clear which is meant. "
            "Rename all but one."
        )
    return places[0] if places else None


def choose_table(names: Sequence[str], request: Request, noun: str) -> int:
    """Which of a file's sheets or objects to read."""
    if not names:
        raise DataError(f"There is no {noun} with data in it.")
    if request.is_sheet and len(names) > 1:
        raise DataError(
            f"More than one {noun} could be the sample sheet: {listing(names, 10)}. "
            "Check `label`, or save the right one as a file of its own."
        )
    if request.table is None:
        if len(names) > 1:
            raise DataError(
                f"More than one {noun} could hold the data: {listing(names, 10)}. "
                f'Name one, as in table="{names[0]}".'
            )
        return 0
    place = locate(request.table, names)
    if place is None:
        raise DataError(
            f"There is no {noun} named {request.table!r}.{suggestion(request.table, names)} "
            f"`table` can be {listing(names, 10)}."
        )
    return place
