"""The options with which `fit` and `evaluate` compare, split, pool and plot an assessment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hdlssstat.cli.messages import tell
from hdlssstat.cli.options import option
from hdlssstat.errors import OptionError

if TYPE_CHECKING:
    from hdlssstat.assessment.assessment import Assessment
    from hdlssstat.models.results import Results

_FORMATS = (".pdf", ".svg", ".png")
_FOREST, _POOLED, _OF_VALUES = "forest", "Pooled", ("markers", "heatmap")


@dataclass(frozen=True)
class Evidence:
    """What is asked of an assessment beside its summary."""

    against: Annotated[
        Path | None, option("MODEL", "Compare with this saved model, on the same samples.")
    ] = None
    marker: Annotated[str | None, option("COLUMN", "Compare with this marker or score.")] = None
    marker_cutoff: Annotated[
        float | None, option("VALUE", "The marker calls a sample positive from here.")
    ] = None
    direction: Annotated[
        str | None, option("higher|lower", "Which values of the marker mean positive.")
    ] = None
    by: Annotated[
        list[str] | None, option("COLUMN", "Measure within its subgroups. Repeat for more.")
    ] = None
    pool: Annotated[
        str | None,
        option("MEASURE", "Pool auc, error, sensitivity or specificity over batches or cohorts."),
    ] = None
    plot: Annotated[
        list[str] | None,
        option("KIND=FILE", "Save a plot, as in roc=figure.pdf or forest.svg. Repeat for more."),
    ] = None
    report_plot: Annotated[
        list[str] | None, option("KIND", "Add a plot, such as heatmap, to the report.")
    ] = None

    @property
    def columns(self) -> list[str]:
        """Those that are read for this alone."""
        return list(dict.fromkeys(filter(None, [self.marker, *(self.by or [])])))

    @property
    def plots(self) -> list[tuple[str, Path]]:
        """Each kind and its file. Without KIND=, the file's name is the kind."""
        found = []
        for item in self.plot or []:
            kind, _, name = item.partition("=") if "=" in item else (Path(item).stem, "", item)
            if Path(name).suffix.lower() not in _FORMATS:
                raise OptionError(f"--plot must end in .pdf, .svg or .png, and {item} does not.")
            found.append((kind, Path(name)))
        return found

    @property
    def files(self) -> list[Path]:
        return [] if self.against is None else [self.against]

    def outputs(self) -> list[Path]:
        """The files to write, once the options are checked."""
        if self.marker is None and (self.marker_cutoff is not None or self.direction):
            raise OptionError("--marker-cutoff and --direction describe a marker. Add --marker.")
        return [path for _, path in self.plots]

    @property
    def is_asked(self) -> bool:
        return bool(self.against or self.columns or self.is_pooled)

    @property
    def is_pooled(self) -> bool:
        return self.pool is not None or _FOREST in dict(self.plots)

    def results(
        self,
        found: Assessment,
        rival: Assessment | None,
        columns: Mapping[str, Any],
        cohorts: Mapping[str, Assessment] | None = None,
    ) -> dict[str, Any]:
        """Each result under its heading, as a report takes them."""
        from hdlssstat.assessment.pooling import pool

        results: dict[str, Any] = {}
        if rival is not None and self.against is not None:
            results[f"Against {self.against.name}"] = found.compare(rival)
        if self.marker is not None:
            results[f"Against {self.marker}"] = found.compare(
                columns[self.marker], cutoff=self.marker_cutoff, direction=self.direction
            )
        results |= {f"By {name}": found.by(columns[name]) for name in self.by or []}
        if cohorts or self.is_pooled:
            if not cohorts and found.batch is None:
                raise OptionError(
                    "Pooling needs cohorts: --batch in fit, or --cohorts in evaluate."
                )
            results[_POOLED] = pool(cohorts or found, self.pool or "auc")
        return results

    def for_report(self, results: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords of `report`, which pools the AUC without being asked."""
        return {
            "evidence": {k: v for k, v in results.items() if k != _POOLED or v.measure != "auc"},
            "plots": self.report_plot or [],
        }

    def save_plots(
        self,
        model: Results[Any, Any],
        results: Mapping[str, Any],
        test_set: tuple[Assessment, dict[str, Any]] | None = None,
    ) -> None:
        """Of the training rows; or of a test set, given with the keywords that hold its rows."""
        if not self.plots:
            return
        import matplotlib.pyplot as plt

        from hdlssstat.atomic import atomic_write
        from hdlssstat.inputs.arguments import choice

        plt.switch_backend("agg")
        kinds = model.plot_kinds()
        if test_set is not None:
            of_calls = [kind for kind in kinds if hasattr(test_set[0], f"plot_{kind}")]
            kinds = [*of_calls, *_OF_VALUES]
        for kind, path in self.plots:
            if choice("--plot", kind, [*kinds, _FOREST]) == _FOREST:
                figure = results[_POOLED].plot()
            elif test_set is None:
                figure = model.plot(kind)
            elif kind in of_calls:
                figure = getattr(test_set[0], f"plot_{kind}")()
            else:
                figure = model.plot(kind, **test_set[1])
            with atomic_write(path) as file:
                figure.savefig(file, format=path.suffix[1:].lower(), dpi=300)
            plt.close(figure)
            tell(f"Wrote the plot {path}.")
