"""A fitted model's account of itself: its summary, its file and its report."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from hdlssstat import storage
from hdlssstat.assessment import notes
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.diagnostics import Diagnostics, diagnose
from hdlssstat.assessment.verdict import overconfidence_notes, verdict
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.plotting import Plotting
from hdlssstat.postprocess.calibration import Calibration
from hdlssstat.procedure.contract import RuleT
from hdlssstat.summary import Block, Summary


class Results(Plotting[MethodT, RuleT]):
    """A fitted classifier, as `fit` and `load` return it.

    Whatever is costly is computed when first asked for.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
    >>> res
    <Nearest shrunken centroids: 63 rows, 2,308 features, 4 classes; see .summary()>
    """

    # Attributes that need the training rows, and so are stored when the model is saved.
    kept_on_save: ClassVar[tuple[str, ...]] = (
        "_summary",
        "error_estimate",
        "_diagnostics",
        "_envelope",
        "_narrow_envelope",
        "_scale",
        "_stability",
        "_q_value",
    )

    @property
    def params(self) -> pd.DataFrame:
        """The method's main table."""
        raise NotImplementedError

    def summary(self) -> Summary:
        """Data, settings, held-out error, the method's own table, diagnostics and notes.

        Returns
        -------
        Summary
            It prints as text, shows as HTML in a notebook, and converts to LaTeX.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.summary().title
        'Nearest shrunken centroids'
        """
        return self._summary

    def diagnostics(self) -> Diagnostics:
        """Normality tests by class, and Box's M.

        Returns
        -------
        Diagnostics
            The tests as tables, and one verdict over them all.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> list(res.diagnostics().box_m)
        ['rank profiles', 'distance profiles']
        """
        return self._diagnostics

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its summary to one file, which `hs.load` opens.

        Parameters
        ----------
        path : path
            The file to write, whole or not at all.

        Returns
        -------
        None
            The model is in the file.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.save("tumours.hdlss")
        >>> hs.load("tumours.hdlss").nobs
        63
        """
        storage.save(self, path, self._stored)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the model's record, for review or filing.

        Parameters
        ----------
        path : path
            The file to write. Its extension picks the format: .html, .pdf or .json.

        Returns
        -------
        None
            The report is in the file.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.report("tumours.html")
        """
        from hdlssstat.reports import Study, report_format, write_model_report

        render = report_format(path)
        study = Study(
            title=self.title,
            design=self.design,
            procedure=self.procedure,
            model_hash=storage.model_digest(self),
            sample=None if self._model is None else self._sample,
            summary=self.summary(),
            estimate=self._estimate,
            diagnostics=self.diagnostics(),
            selection=self.selected_features if self._selects else None,
            tuning=tuple(self._tuning_blocks()),
            plot_kinds=tuple(self.plot_kinds()),
            draw=self.plot,
        )
        write_model_report(study, path, render)

    # What a method adds to its summary, diagnostics and report.

    def _settings(self) -> list[tuple[str, Any]]:
        return []

    def _blocks(self) -> list[Block]:
        return []

    def _notes(self) -> list[str]:
        return []

    def _diagnostic_tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def _tuning_blocks(self) -> list[Block]:
        return []

    # Shared machinery.

    @property
    def _estimate(self) -> Assessment | None:
        """The held-out assessment, if there is one. The summary says why not."""
        try:
            return self.error_estimate
        except (DataError, UndefinedError):
            return None

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self._views, self._sample, self._diagnostic_tables())

    @cached_property
    def _summary(self) -> Summary:
        blocks = [notes.data_block(self.design, self._settings())]
        try:
            estimate = self.error_estimate
            blocks += estimate._blocks(f"Held-out performance: {estimate.scheme}")
            remarks = self._performance_notes(estimate)
        except DataError as error:
            remarks = [f"There is no held-out error. {error}"]
        checks = self.diagnostics()
        blocks += [*self._blocks(), checks._normality_block(self._views[0].subject)]
        remarks += [
            *notes.step_notes(self.fitted.transforms),
            *self._notes(),
            *self._selection_notes(),
            *notes.release_notes(
                None if self.source is None else self.source.document["written_by"]
            ),
            checks.verdict,
            *notes.data_notes(self.design, self._sample, self._features),
        ]
        return Summary(self.title, tuple(blocks), tuple(remarks))

    def _performance_notes(self, estimate: Assessment) -> list[str]:
        is_calibrated = any(isinstance(each, Calibration) for each in self.fitted.adjustments)
        return [
            notes.method_note(self.method.is_tuned, is_calibrated),
            *verdict(estimate, self.design.prior).notes,
            *([] if is_calibrated else overconfidence_notes(estimate)),
        ]

    def _stored(self) -> dict[str, Any]:
        """What a saved model keeps beside its rule."""
        stored = {}
        for name in self.kept_on_save:
            with suppress(DataError):  # the summary says why there is no held-out error
                stored[name.lstrip("_")] = getattr(self, name)
        if "error_estimate" in stored:
            # Row names are often patients' ids, and a model travels farther than its data.
            estimate = stored["error_estimate"]
            stored["error_estimate"] = replace(estimate, index=pd.RangeIndex(estimate.nobs))
        return stored

    def _restore(self, stored: dict[str, Any]) -> None:
        attributes = {name.lstrip("_"): name for name in self.kept_on_save}
        vars(self).update({attributes[name]: value for name, value in stored.items()})
