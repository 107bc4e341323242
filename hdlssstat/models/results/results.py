"""A fitted model's account of itself: its summary, its file and its report."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from hdlssstat import storage
from hdlssstat.assessment import notes
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import run_checks
from hdlssstat.assessment.diagnostics import Diagnostics, diagnose
from hdlssstat.assessment.verdict import overconfidence_notes, verdict
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.plotting import Plotting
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
        "_unmixed_scale",
        "_calls_blank_rows",
        "_ends",
        "_weights",
        "_cohort_alignment",
        "_checks",
        "added_value",
        "_row_hashes",
        "_panel_path",
        "_substitutes",
        "_stability",
        "_q_value",
    )

    @property
    def params(self) -> pd.DataFrame:
        """The method's main table."""
        raise NotImplementedError

    @property
    def checks(self) -> pd.DataFrame:
        """What could make the result spurious: replicates; depth, batch and missingness by class.

        Each row says whether its check `fired`, with a p-value where it has one, and its `finding`
        in words. The summary shows those that fired.
        """
        return self._checks.copy()

    @property
    def covariate_effects(self) -> pd.DataFrame:
        """What one unit of each covariate adds to each class's log odds.

        They are against the first class, or the second if the first is `positive`.
        """
        if self.design.covariates is None or self._calibration is None:
            raise UndefinedError("The model has no covariates. Fit with `covariates`.")
        slopes, base = self._calibration.slopes, self._reference_class
        effects = slopes - slopes[:, [base]]
        table = pd.DataFrame(effects, self.design.covariates.names, self.classes)
        return table.drop(columns=self.classes[base])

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

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        validation: Assessment | Mapping[str, Assessment] | None = None,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the study's record, for review or filing. Its first page holds the claim.

        Parameters
        ----------
        path : path
            The file to write. Its extension picks the format: .html, .pdf or .json.
        validation : Assessment or dict, optional
            What this model's `evaluate` gave on another cohort; or several, by cohort name.
        about : dict, optional
            What only the author knows, as plain text. The keys are `title`, `authors`,
            `intended_use`, `background`, `development_cohort`, `validation_cohort`, `outcome`,
            `measurement`, `sample_size`, `fairness`, `interpretation`, `limitations`, `usability`,
            `ethics`, `funding`, `conflicts`, `protocol`, `availability` and `involvement`.

        Returns
        -------
        None
            The report is in the file.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> external = res.evaluate(khan.test_endog, khan.test_exog)
        >>> res.report("tumours.html", validation=external, about={"title": "Four tumours"})
        """
        from hdlssstat.models.results.reporting import write_report

        write_report(self, path, validation, about)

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
    def _checks(self) -> pd.DataFrame:
        model = self.model
        return run_checks(self.design, model.sample, self.fitted.transforms, model.row_names)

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
            if self.design.covariates is not None:
                blocks += notes.covariate_blocks(
                    self.added_value,
                    self.covariate_effects,
                    self.design.labels.texts[self._reference_class],
                )
                remarks.append(notes.covariate_note(bool(self.design.covariates.levels)))
        except DataError as error:
            remarks = [f"There is no held-out error. {error}"]
        checks = self.diagnostics()
        blocks += [
            *self._panel_blocks(),
            *self._blocks(),
            checks._normality_block(self._views[0].subject),
        ]
        remarks += [
            *([] if self._cutoff is None else [self._decision_note()]),
            *self._checks.loc[self._checks["fired"], "finding"],
            *notes.step_notes(self.fitted.transforms, self.feature_names),
            *self._notes(),
            *self._selection_notes(),
            *notes.release_notes(
                None if self.source is None else self.source.document["written_by"]
            ),
            checks.verdict,
            *notes.data_notes(self.design, self._sample, self._features, self.fitted.transforms),
        ]
        return Summary(self.title, tuple(blocks), tuple(dict.fromkeys(remarks)))

    def _performance_notes(self, estimate: Assessment) -> list[str]:
        is_calibrated = self._calibration is not None
        return [
            notes.method_note(self.method.is_tuned, is_calibrated),
            *verdict(estimate, self.design.prior, self._cutoff is not None).notes,
            *([] if is_calibrated else overconfidence_notes(estimate, self.design.prior)),
        ]

    def _stored(self) -> dict[str, Any]:
        """What a saved model keeps beside its rule."""
        stored = {}
        for name in self.kept_on_save:
            with suppress(DataError, UndefinedError):  # not every model has each of them
                stored[name.lstrip("_")] = getattr(self, name)
        if "error_estimate" in stored:
            # Row names are often patients' ids, and a model travels farther than its data.
            estimate = stored["error_estimate"]
            stored["error_estimate"] = replace(estimate, index=pd.RangeIndex(estimate.nobs))
        return stored

    def _restore(self, stored: dict[str, Any]) -> None:
        attributes = {name.lstrip("_"): name for name in self.kept_on_save}
        vars(self).update({attributes[name]: value for name, value in stored.items()})
