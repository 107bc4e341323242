"""A fitted model, as users hold it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, Unpack, cast

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat import storage
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.diagnostics import Diagnostics, View, diagnose, score_view
from hdlssstat.assessment.learning import SHARES
from hdlssstat.assessment.permutation import PermutationTest
from hdlssstat.assessment.plan import plan_table
from hdlssstat.errors import DataError, OptionError, TrainingRowsWarning, UndefinedError
from hdlssstat.inputs.arguments import choice, number, probability, whole
from hdlssstat.inputs.newdata import About, NewRows, require_known
from hdlssstat.models.model import Model
from hdlssstat.models.results import adapting, plotting, summarising
from hdlssstat.models.results.explaining import explanation
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.new_rows import Intake
from hdlssstat.models.results.pictured import Pictured
from hdlssstat.models.results.training import Training, TrainingData, needed
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, Term, total
from hdlssstat.postprocess.sets import prediction_sets
from hdlssstat.procedure.contract import Method, RuleT
from hdlssstat.procedure.prediction import NO_CALL
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.summary import Block, Summary
from hdlssstat.summary.formula import Formula

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MethodT = TypeVar("MethodT", bound=Method[Any])
Compute = Callable[[Matrix], FloatArray]


class Results(Generic[MethodT, RuleT]):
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

    name: ClassVar[str]  # as in method="nsc"
    title: ClassVar[str]
    default_plot: ClassVar[str] = "scores"

    def __init__(self, locked: Locked[RuleT], training: Training | TrainingData) -> None:
        self.design, self.procedure, self.fitted = locked.design, locked.procedure, locked.fitted
        self.source = locked.source
        self._locked, self._training, self._intake = locked, training, Intake(locked, training)
        self._data = training if isinstance(training, TrainingData) else None
        self._saved = training if isinstance(training, Training) else Training()
        self._adapted_from: Self | None = None

    @classmethod
    def _of(cls, model: Model, procedure: Procedure[RuleT]) -> Self:
        sample, fitted, held_out = procedure.fit_to_all(model.sample)
        locked = Locked(model.design, procedure, fitted)
        return cls(
            locked, TrainingData(model, locked, sample, held_out[0].scores if held_out else None)
        )

    def __repr__(self) -> str:
        return (
            f"<{self.title}: {self.nobs:,} rows, {self.design.features.count:,} features, "
            f"{len(self.classes)} classes; see .summary()>"
        )

    # What was fitted.

    @property
    def model(self) -> Model:
        """The model that was fitted, with its data."""
        return needed(self._data).model

    @property
    def method(self) -> MethodT:
        """The method's options."""
        return cast(MethodT, self.procedure.method)

    @property
    def rule(self) -> RuleT:
        """What the method learned, without the steps before it or the adjustments after."""
        return self.fitted.rule

    @property
    def classes(self) -> pd.Index:
        """The classes, in the order of every table."""
        return self.design.labels.classes

    @property
    def feature_names(self) -> pd.Index:
        """The names of the training features, or their positions if they had none."""
        return self.design.features.index

    @property
    def required_features(self) -> pd.Index:
        """The columns that new data must hold."""
        return self.design.features.inputs(self._locked.required)

    @property
    def nobs(self) -> int:
        """The number of rows fitted."""
        return int(self.design.counts.sum())

    @property
    def priors(self) -> pd.Series:
        """The prior probability of each class."""
        return pd.Series(self.design.prior, self.classes, name="prior", copy=True)

    @property
    def plan(self) -> pd.DataFrame:
        """A row for each stage that ran, in order. Every fold runs the same stages.

        The columns say `what` it did, `why` (given, or inferred), and how to `change` it.
        """
        return plan_table(self.design, self.procedure, self.fitted, self.title)

    @property
    def params(self) -> pd.DataFrame:
        """The method's main table."""
        raise NotImplementedError

    @property
    def formula(self) -> Formula:
        """The rule, written out to be applied by hand. The default method has one for a panel."""
        raise UndefinedError("For a formula, fit the default method with `max_features`.")

    @property
    def positive_cutoff(self) -> float:
        """The posterior of the `positive` class from which a row is called that class."""
        if self._locked.cutoff is None:
            raise UndefinedError(
                "The model has no cut-off. Fit with `sensitivity`, `specificity` or `cutoff`."
            )
        return float(special.expit(self._locked.cutoff.log_odds))

    @property
    def negative_cutoff(self) -> float:
        """The posterior below which a row is called another class. Between the two is no call."""
        upper, cutoff = self.positive_cutoff, needed(self._locked.cutoff)
        return upper if cutoff.lower is None else float(special.expit(cutoff.lower))

    @property
    def covariate_effects(self) -> pd.DataFrame:
        """What one unit of each covariate adds to each class's log odds.

        They are against the first class, or the second if the first is `positive`.
        """
        return summarising.covariate_effects(self._locked)

    @property
    def selected_features(self) -> pd.DataFrame:
        """A row for each selected feature, strongest first, with the method's own figures for it.

        `stability` is the share of half-samples in which the whole procedure selects the feature
        again. `q_value` is the least false discovery rate, over all the features, at which its
        rank test or F test calls it different between classes.
        """
        if not self._locked.selects:
            raise UndefinedError(
                "This model selects no features: it uses all that vary. See `params`, or select "
                'with method="nsc" or preprocess=[("screen", n)].'
            )
        order, training = self._ranking, self._training
        table = self._selection_table(order).set_axis(self._features[order].rename("feature"))
        for name, values in (("stability", training.stability), ("q_value", training.q_value)):
            column = np.nan if values is None else values[order]
            table.insert(table.shape[1], name, column, allow_duplicates=True)
        if self.design.has_panel:
            table["substitutes"] = summarising.substitute_texts(training.substitutes, table.index)
        return table

    @property
    def panel_path(self) -> pd.DataFrame:
        """The held-out error of a linear rule on panels of each size, picked afresh in each fold.

        The least of these is optimistic, having been picked from several; `error_estimate` is not.
        """
        self._require_panel()
        return needed(self._training.panel_path).copy()

    @property
    def substitutes(self) -> pd.DataFrame:
        """For each feature of the panel, up to three others that are closely correlated with it."""
        self._require_panel()
        return needed(self._training.substitutes).copy()

    # New rows.

    def predict(self, new: Any = None, *, min_gap: float = 0, **about: Unpack[About]) -> pd.Series:
        """The class of each row.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows, which need only the `required_features`. By default the training rows.
        min_gap : float
            No call is made where the two largest posteriors differ by less than this.
        **about
            `batch` is each row's batch, or one name for all, and is needed if the model has
            batches. It must be one of those: for any other, `adapt` the model. `covariates` are
            needed if the model has them, unless `new` holds them. `allow_shift=True` calls rows
            that are plainly unlike the training rows, which otherwise get no call; and a table on
            another scale or without its `batch`, which is otherwise refused.

        Returns
        -------
        Series
            Missing where no call is made. `unlike` gives the reason.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.predict(khan.test_exog).head(3).tolist()
        ['NB', 'EWS', 'RMS']
        """
        min_gap, rows = number("min_gap", min_gap, 0, 1), self._checked(new, about)
        calls = self._intake.predict(rows).decisive_calls(min_gap)
        return self.design.labels.decode(rows.spread(calls, NO_CALL), rows.index)

    def predict_proba(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's posterior probability of each class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each class. A row that cannot be scored is NaN; one in a grey zone is not.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.predict_proba(khan.test_exog).shape
        (20, 4)
        """
        rows = self._checked(new, about)
        posterior = rows.spread(self._intake.predict(rows).posterior, np.nan)
        return pd.DataFrame(posterior, rows.index, self.classes)

    def predict_set(
        self, new: Any = None, *, level: float = 0.9, **about: Unpack[About]
    ) -> pd.DataFrame:
        """For each row, the classes that cannot be ruled out.

        The limits come from the held-out posteriors of `error_estimate`. They hold the level in
        every class that has 1 / (1 - level) - 1 training rows, and over all rows otherwise.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.
        level : float
            The share of new rows whose set should hold their true class.

        Returns
        -------
        DataFrame
            Booleans, a column for each class. A set is never empty. A row that cannot be scored
            rules nothing out.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.predict_set(khan.test_exog, level=0.9).shape
        (20, 4)
        """
        level, estimate = probability("level", level), self.error_estimate
        rows = self._checked(new, about)
        # The limits were set on the training population's risks.
        unrestated = replace(self._locked, fitted=replace(self.fitted, restate=None, cutoff=None))
        intake = self._intake if self.fitted.restate is None else Intake(unrestated, self._training)
        sets = prediction_sets(intake.predict(rows), estimate.prediction, estimate.y, level)
        return pd.DataFrame(rows.spread(sets, True), rows.index, self.classes)

    def explain(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each feature's part in the log odds of each row's call, against the next likeliest class.

        A part is measured from the feature's training mean, and is positive if it favours the call.
        It is defined for rules that add up a term for each feature, which excludes rank profiles,
        kernels, and covariances that differ by class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each feature in use, then for any covariates. `attrs["odds"]` has each
            row's `called` class, the class it is `against`, and the `baseline` that completes the
            sum.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.explain(khan.test_exog).shape
        (20, 43)
        """
        rows = self._checked(new, about)
        return explanation(self._locked, self._parts, rows, self._intake.predict(rows))

    def unlike(self, new: Any, **about: Unpack[About]) -> pd.Series:
        """Why each new row gets no call.

        It may lack too many values, be in other units, lie far outside the training rows, or have a
        risk in the grey zone. For a finer test of how unusual a row is, see `atypical`.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix
            New rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        Series
            The reason in words, or an empty string for a row that gets a call.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.unlike(khan.test_exog[:1].assign(V9=9999)).item()
        "'V9' is far outside its training range"
        """
        rows = self._read(new, about)
        return pd.Series(self._intake.reasons(rows), rows.index, name="unlike")

    def typicality(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """For each row and class, the chance that a member of the class is more unusual.

        Posteriors always add up to one, even for a row that is like no class; typicalities do
        not. Where covariances have full rank they are exact under normality. Otherwise they are
        approximate, and NaN for a class of fewer than three rows. They are taken over all the
        features if the rows have them, and otherwise over those that the rule uses.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each class.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.typicality(khan.test_exog).shape
        (20, 4)
        """
        if new is None:
            return self._frame(None, about, self._training_typicality, self.classes)
        try:
            rows = self._read(new, about, self.fitted.inputs(np.arange(len(self._features))))
        except DataError:
            columns, narrow = self.rule.columns, self._training.narrow_envelope
            whole = self._training.envelope
            if narrow is None and (whole is None or np.count_nonzero(whole.weights) > len(columns)):
                raise
            rows = self._read(new, about)
            if narrow is not None:
                return rows.frame(lambda x: narrow.typicality(x.select(columns)), self.classes)
        return rows.frame(self._typicality, self.classes)

    def atypical(
        self, new: Any = None, *, alpha: float = 0.01, **about: Unpack[About]
    ) -> pd.Series:
        """Whether each row is unlike every class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.
        alpha : float
            A row is atypical if none of its typicalities reaches this.

        Returns
        -------
        Series
            True or false; missing where that turns on a typicality that is.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> int(res.atypical().sum())
        0
        """
        typicality = self.typicality(new, **about)
        unlike = ~(typicality >= number("alpha", alpha, 0, 1)).any(axis=1).rename("atypical")
        unknown = unlike & typicality.isna().any(axis=1)
        return unlike.astype("boolean").mask(unknown) if unknown.any() else unlike

    def adapt(
        self,
        rows: Any = None,
        *,
        labels: Any = None,
        mix: Any = None,
        name: Any = None,
        priors: Any = None,
        cutoff: Any = None,
        positive: Any = None,
    ) -> Self:
        """A new locked model for another site, population or cut-off. This one is not changed.

        Parameters
        ----------
        rows : array_like, DataFrame or sparse matrix, optional
            Five or more reference rows from the site, with the `required_features`. They take the
            place of any site that the model was adapted to before.
        labels : array_like or class label, optional
            Each row's class, or one for all. Controls alone will do. A row whose label is missing
            is used only if `mix` is given.
        mix : dict or "training", optional
            Each class's share among the rows that have no label.
        name : str, optional
            The site's name, for the record.
        priors : dict or "equal", optional
            Each class's share in the population for which risks are to be stated. A cut-off that
            was set for a sensitivity or specificity moves with the risks, and so keeps its calls.
        cutoff : float or pair of floats, optional
            The risk from which a row is called `positive`, or the two ends of a grey zone.
        positive : class label, optional
            The class that `cutoff` is for, if the model has none.

        Returns
        -------
        Results
            It has its own hash, and its summary says what it was adapted on.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> elsewhere = khan.test_exog + 3
        >>> site = res.adapt(elsewhere[:10], labels=khan.test_endog[:10], name="Leeds")
        >>> site.predict(elsewhere[10:]).head(3).tolist()
        ['NB', 'RMS', 'BL']
        """
        given = adapting.Request(rows, labels, mix, name, priors, cutoff, positive)
        new = type(self)(adapting.adapted(self._locked, self._training, given), self._training)
        new._adapted_from = self._original
        return new

    # How well it does.

    @property
    def error_estimate(self) -> Assessment:
        """The held-out assessment in the summary.

        It is 10-fold cross-validation, with the same class sizes in every training part. A
        classical rule with ample rows gets leave-one-out, as in MASS.
        """
        found = needed(self._training.error_estimate)
        if self.design.adaptation is None:
            return found
        scheme = f"{found.scheme}, before adaptation"
        return replace(found, scheme=scheme, positive=self.design.positive)

    @property
    def checks(self) -> pd.DataFrame:
        """What could make the result spurious: replicates, and each nuisance against class.

        Each row says whether its check `fired`, with its `pvalue`, the `auc` of that nuisance
        alone, and its `finding` in words. The summary shows those that fired beside its AUC.
        """
        return needed(self._training.checks).copy()

    @property
    def added_value(self) -> pd.DataFrame:
        """Covariates alone against covariates and features, on the summary's folds.

        The rows are `auc` and `log_loss`. `difference` is what the features add, with its interval.
        Where the covariates alone do worse than chance, it is measured from chance.
        """
        if self.design.covariates is None:
            raise UndefinedError("Added value is over covariates. Fit with `covariates`.")
        return needed(self._training.added_value).copy()

    def loo(self) -> Assessment:
        """Leave-one-out: each row (or group) predicted by the whole procedure redone without it.

        Only the priors keep their full-sample values.

        Returns
        -------
        Assessment
            The held-out predictions, and measures of them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.loo().nobs
        63
        """
        return self._own_data.resampling.loo

    def cross_validate(self, folds: Any = 10, repeats: int = 1) -> Assessment:
        """Cross-validation of the whole procedure: preprocessing, tuning and all that follows.

        Parameters
        ----------
        folds : int or array_like
            The number of stratified folds, or the fold of each row, such as a protocol gives.
        repeats : int
            How many times to draw the folds.

        Returns
        -------
        Assessment
            The held-out predictions, and measures of them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda", groups=False)
        >>> res.cross_validate(5, repeats=2).scheme
        'nested 5-fold cross-validation, 2 repeats'
        >>> res.cross_validate([1, 2, 3] * 21).scheme
        'nested 3-fold cross-validation on given folds'
        """
        return self._own_data.resampling.cross_validate(folds, whole("repeats", repeats))

    def evaluate(
        self,
        new_labels: Any,
        new: Any,
        *,
        groups: Any = None,
        positive: Any = None,
        **about: Unpack[About],
    ) -> Assessment:
        """Performance on a test set.

        Parameters
        ----------
        new_labels : array_like
            The true class of each new row.
        new : array_like, DataFrame or sparse matrix
            The new rows.
        groups : array_like, optional
            Rows with the same value, such as a patient's, are not independent, and the intervals
            allow for that.
        positive : class label, optional
            The class that the test is for; by default the one that the model was fitted with.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        Assessment
            The predictions, and measures of them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.evaluate(khan.test_endog, khan.test_exog).n_errors
        0
        """
        return self._intake.evaluate(new_labels, new, groups, positive, about)

    def resubstitution(self) -> Assessment:
        """Performance on the rows that were fitted, which flatters the model.

        Returns
        -------
        Assessment
            The fitted rule's predictions of its own training rows.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.resubstitution().n_errors
        0
        """
        data = self._own_data
        return data.resampling.assess("resubstitution", [self.fitted.predict_prepared(data.as_new)])

    def learning_curve(self, shares: Sequence[float] = SHARES) -> pd.DataFrame:
        """Held-out performance against the training size: would more samples help?

        Parameters
        ----------
        shares : sequence of float
            The shares of each training part to fit to, in 5-fold cross-validation.

        Returns
        -------
        DataFrame
            A row for each number of training rows, with the error and its interval, the balanced
            error, the AUC and the log loss.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank", groups=False)
        >>> list(res.learning_curve([0.5, 1]).index)
        [24, 49]
        """
        wanted = tuple(number("shares", share, 0, 1) for share in np.ravel(shares))
        return needed(self._data).resampling.learning_curve(wanted).copy()

    def permutation_test(self, permutations: int = 99, folds: int | None = None) -> PermutationTest:
        """Test that the held-out loss is lower than shuffled labels would give.

        Parameters
        ----------
        permutations : int
            How many times to shuffle the labels and redo the whole procedure.
        folds : int, optional
            Compare errors under cross-validation with this many folds. By default a calibrated
            model compares the log loss on its own inner folds, which is ten times as quick; any
            other model uses 10 folds.

        Returns
        -------
        PermutationTest
            The observed and permuted losses, and the p-value.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=2)
        >>> res.permutation_test(19).pvalue
        0.05
        """
        draws = whole("permutations", permutations)
        return needed(self._data).resampling.permutation_test(draws, folds)

    # Its account of itself.

    def summary(self) -> Summary:
        """What was fitted and how well it does on held-out rows; then the tables and the notes.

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
        found = self._saved.summary or self._original._summary
        return adapting.adapted_summary(self._locked, found) if self.design.adaptation else found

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
        return self._saved.diagnostics or self._diagnostics

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its summary to one file, which `hs.load` opens.

        The file holds only summaries over patients, unless the rule needs rows. Then a warning
        says so.

        Parameters
        ----------
        path : path
            The file to write, whole or not at all. It may replace only a saved model.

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
        record = self._original._record if self._data else lambda: self._training
        if storage.save(self.name, self._locked, record, path):
            cause = "this rule compares a new row with the training rows"
        elif self.design.counts.min() == 1:
            cause = "the mean of a class with one row is that row"
        else:
            return
        warnings.warn(
            f"{os.fspath(path)} holds patients' values, as {cause}. Guard it as you do the data. "
            'A panel (`max_features`) or method="nsc" keeps only summaries of each class.',
            TrainingRowsWarning,
            stacklevel=2,
        )

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the whole rule as a workbook with live formulas, or as a function in base R.

        Either holds the preprocessing, the no-call limits, the cut-offs, the model's hash, and
        made-up check rows with their answers. A model that cannot be written out whole is refused.

        Parameters
        ----------
        path : path
            The file to write, which must not exist. Its extension picks the format: .xlsx or .R.

        Returns
        -------
        None
            The test is in the file.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, max_features=5)
        >>> res.export("tumours.xlsx")
        >>> res.export("tumours.R")
        """
        from hdlssstat.models.export import write

        write(self._intake, self._written_scores, self.title, path)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        validation: Assessment | Mapping[str, Assessment] | None = None,
        about: Mapping[str, Any] | None = None,
        evidence: Mapping[str, Any] | None = None,
        plots: Sequence[str] = (),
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
        evidence : dict, optional
            What `compare` or `by` of this model's assessments, or `hs.pool`, gave; by heading.
            The AUCs of several test sets, or of batches left out, are pooled without being asked.
        plots : sequence of str
            More kinds of `plot` for the appendix. "markers" and "heatmap" show samples' values.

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
        from hdlssstat import reports

        # The arguments are checked first, as the summary can take minutes.
        render, statements = reports.report_format(path), reports.read_about(about)
        external = reports.read_validation(validation, self._locked.digest)
        kinds = tuple(choice("plots", kind, self.plot_kinds()) for kind in np.ravel(plots).tolist())
        estimate = _unless_undefined(lambda: self.error_estimate)
        study = reports.Study(
            title=self.title,
            about=statements,
            external=external,
            evidence=reports.read_evidence(evidence, self._locked.digest, estimate),
            plots=kinds,
            summary=self.summary(),
            plan=self.plan,
            fitted_prior=self._locked.fitted_prior,
            diagnostics=self.diagnostics(),
            formula=_unless_undefined(lambda: self.formula.summary()),
            selection=_unless_undefined(lambda: self.selected_features),
            estimate=estimate,
            added_value=_unless_undefined(lambda: self.added_value),
            checks=self._training.checks,
            design=self.design,
            procedure=self.procedure,
            aim=self._locked.aim,
            is_calibrated=self._locked.calibration is not None,
            decision=self._locked.decision,
            plain_decision=self._locked.plain_decision,
            adaptation=adapting.describe(self._locked),
            required=self.required_features,
            model_hash=self._locked.digest,
            sample=None if self._data is None else self._data.model.sample,
            params=_unless_undefined(lambda: self.params) if self.design.has_panel else None,
            tuning=tuple(self._tuning_blocks()),
            plot_kinds=tuple(self.plot_kinds()),
            draw=self.plot,
        )
        reports.write_model_report(study, path, render)

    # Each plot takes the axes to draw on, or makes its own, and returns the figure.

    @classmethod
    def plot_kinds(cls) -> list[str]:
        """The plots that this method has.

        Returns
        -------
        list of str
            The names that `plot` takes.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> "path" in hs.ShrunkenCentroidsResults.plot_kinds()
        True
        """
        names = (name for name in dir(cls) if name.startswith("plot_") and name != "plot_kinds")
        return [name.removeprefix("plot_") for name in names]

    def plot(self, kind: str | None = None, ax: Axes | None = None, **options: Any) -> Figure:
        """Draw a plot by name.

        Parameters
        ----------
        kind : str, optional
            One of `plot_kinds()`; by default, the plot most typical of the method.
        ax : Axes, optional
            Where to draw; by default a new figure.
        **options
            Those of `plot_<kind>`.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc")
        >>> figure = res.plot("centroids", top=20)
        """
        kind = choice("kind", kind or self.default_plot, self.plot_kinds())
        return getattr(self, f"plot_{kind}")(ax, **options)

    def plot_confusion(self, ax: Axes | None = None) -> Figure:
        """The held-out confusion table.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_confusion()
        """
        return self.error_estimate.plot_confusion(ax)

    def plot_roc(self, ax: Axes | None = None) -> Figure:
        """The held-out ROC curves.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_roc()
        """
        return self.error_estimate.plot_roc(ax)

    def plot_calibration(self, ax: Axes | None = None) -> Figure:
        """How often held-out predictions are right, against their posterior.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_calibration()
        """
        return self.error_estimate.plot_calibration(ax)

    def plot_probabilities(self, ax: Axes | None = None) -> Figure:
        """Each row's held-out posterior of the positive class, or else of its true one.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_probabilities()
        """
        return self.error_estimate.plot_probabilities(ax)

    def plot_net_benefit(self, ax: Axes | None = None) -> Figure:
        """The held-out decision curve for the `positive` class.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank", positive="EWS")
        >>> figure = res.plot_net_benefit()
        """
        return self.error_estimate.plot_net_benefit(ax)

    def plot_learning_curve(self, ax: Axes | None = None) -> Figure:
        """The held-out error against the number of training rows.

        A model with a cut-off does not aim at few errors, so its AUC is shown instead.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_learning_curve()
        """
        from hdlssstat.plots import diagnostic

        if self._locked.cutoff is not None:
            return diagnostic.auc_learning_curve(self.learning_curve(), ax)
        baseline = 1 - self.design.counts.max() / self.nobs
        return diagnostic.learning_curve(self.learning_curve(), baseline, ax)

    def plot_panel(self, ax: Axes | None = None) -> Figure:
        """The held-out error against the size of the panel, for a model with `max_features`.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, max_features="auto")
        >>> figure = res.plot_panel()
        """
        from hdlssstat.plots import diagnostic

        return diagnostic.panel_sizes(self.panel_path, len(self._locked.required), ax)

    def plot_overview(
        self, ax: Axes | None = None, *, labels: Any = None, new: Any = None, **about: Unpack[About]
    ) -> Figure:
        """The samples by class, batch and nuisance, before and after preprocessing.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        labels, new : optional
            A test set to show instead of the training rows, as in `evaluate`.
        **about
            Its `batch` and `covariates`, as in `predict`.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> figure = res.plot_overview(labels=khan.test_endog, new=khan.test_exog)
        """
        every = np.arange(self.design.features.count)
        return plotting.overview(self._pictured(labels, new, about, every), ax)

    def plot_markers(
        self,
        ax: Axes | None = None,
        *,
        top: int = 12,
        features: Any = None,
        labels: Any = None,
        new: Any = None,
        **about: Unpack[About],
    ) -> Figure:
        """Each chosen feature's values by class.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        top : int
            How many of the chosen features to show. If the model chooses none, those of largest F
            stand in.
        features : sequence of names, optional
            The features to show instead.
        labels, new : optional
            A test set to show instead of the training rows, as in `evaluate`.
        **about
            Its `batch` and `covariates`, as in `predict`.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> figure = res.plot_markers(labels=khan.test_endog, new=khan.test_exog)
        """
        return plotting.markers(self._pictured(labels, new, about), self._chosen, features, top, ax)

    def plot_heatmap(
        self,
        ax: Axes | None = None,
        *,
        top: int = 30,
        features: Any = None,
        labels: Any = None,
        new: Any = None,
        **about: Unpack[About],
    ) -> Figure:
        """The chosen features by sample.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        top : int
            How many of the chosen features to show. If the model chooses none, those of largest F
            stand in.
        features : sequence of names, optional
            The features to show instead.
        labels, new : optional
            A test set to show instead of the training rows, as in `evaluate`.
        **about
            Its `batch` and `covariates`, as in `predict`.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> figure = res.plot_heatmap(labels=khan.test_endog, new=khan.test_exog)
        """
        return plotting.heatmap(self._pictured(labels, new, about), self._chosen, features, top, ax)

    def plot_scores(self, ax: Axes | None = None) -> Figure:
        """Held-out scores of the training rows on their first two axes, with 95% ellipses.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_scores()
        """
        from hdlssstat.plots import space

        view, classes = self._score_view, self._sample.classes
        title = f"Held-out scores of {len(view.y):,} rows"
        return space.scores(view.points, view.y, classes, view.coordinates, title, ax)

    def plot_qq(self, ax: Axes | None = None, *, subject: str | None = None) -> Figure:
        """A χ² Q-Q plot for each class.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        subject : str, optional
            One of the subjects in `diagnostics()`; by default the first.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_qq(subject="distance profiles")
        """
        return plotting.quantiles(self._views, self._sample, subject, ax)

    def plot_regions(self, ax: Axes | None = None, *, features: Any = None) -> Figure:
        """The decision regions over two features, as the method sees them.

        Any other features are held at their overall means, so the plot is a slice through the rule.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        features : pair of names, optional
            By default, the two with the largest F.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda", preprocess=[("pca", 2)])
        >>> figure = res.plot_regions()
        """
        return plotting.regions(self._locked, self._sample, features, ax)

    # What a method's own results may add, or do otherwise.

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

    def _selection_table(self, order: IntArray) -> pd.DataFrame:
        """The method's own figures for these of its features."""
        return pd.DataFrame(index=order)

    @property
    def _views(self) -> list[View]:
        """The coordinates whose normality matters to the method."""
        return [self._score_view]

    def _typicality(self, x: Matrix) -> FloatArray:
        return needed(self._training.envelope).typicality(x)

    def _training_typicality(self, x: Matrix) -> FloatArray:
        return self._typicality(x)

    def _parts(self, x: Matrix, first: IntArray, second: IntArray) -> FloatArray:
        """For the rule's columns, each one's part in each row's score of `first` less `second`."""
        (centre, directions), columns = self._linear_form(), self.rule.columns
        directions = directions[:, columns]
        return (x.dense(columns) - centre[columns]) * (directions[first] - directions[second])

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        """The centre and directions of a rule whose scores are (x - centre) @ directions.T."""
        raise UndefinedError(
            "This classifier is not linear in the features, so a call cannot be split among them. "
            'Fit the default method with `max_features`, or use method="nsc" or "lda".'
        )

    def _written_scores(self, columns: Columns, program: Program) -> list[Term]:
        """The rule's log scores of one patient, in formulas."""
        try:
            (centre, directions), used = self._linear_form(), self.rule.columns
        except UndefinedError:
            raise UndefinedError("its rule is not linear in the features") from None
        terms = [program.let(f"{self._features[j]}, centred", columns[j] - centre[j]) for j in used]
        return [
            total([constant, *(x * weight for x, weight in zip(terms, own[used], strict=True))])
            for constant, own in zip(
                self.rule.log_scores(Matrix(centre[None]))[0], directions, strict=True
            )
        ]

    def _record(self) -> Training:
        """What a saved model keeps beside its rule."""
        record = needed(self._data).record()
        return replace(record, summary=self._summary, diagnostics=self.diagnostics())

    # What a method's own results may use.

    @property
    def _sample(self) -> Sample:
        """The training rows as the method saw them."""
        return needed(self._data).sample

    @property
    def _original(self) -> Self:
        return self._adapted_from or self

    @property
    def _own_data(self) -> TrainingData:
        """The training rows, for what would otherwise pass for this model's own figures."""
        if self.design.adaptation is not None:
            raise UndefinedError(
                "The model was adapted, so it is not the one that was fitted to the training rows. "
                "Give it new rows, or ask the original model."
            )
        return needed(self._data)

    @property
    def _features(self) -> pd.Index:
        return self._locked.features

    @cached_property
    def _ranking(self) -> IntArray:
        """The selected features. Where the method has no order for them, it is by q-value."""
        selected = self.method.selected(self.rule)
        if self.method.selects or (q_values := self._training.q_value) is None:
            return selected
        return selected[np.argsort(q_values[selected], kind="stable")]

    @property
    def _chosen(self) -> IntArray:
        return self._ranking if self._locked.selects else np.empty(0, np.intp)

    def _pictured(
        self, labels: Any, new: Any, about: About, required: IntArray | None = None
    ) -> Pictured:
        if (labels is None) != (new is None) or (new is None and about):
            raise OptionError("To plot a test set, give both its `labels` and its rows, as `new`.")
        if new is None:
            return Pictured.of_training(needed(self._data))
        return Pictured.of_new(self._locked, self._read(new, about, required), labels)

    @cached_property
    def _score_view(self) -> View:
        data = needed(self._data)
        try:
            return score_view(data.inner_scores, data.sample.y)
        except DataError:  # the summary says why the model cannot be refitted
            return score_view(np.zeros((self.nobs, 1)), data.sample.y)

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self._views, self._sample, self._diagnostic_tables())

    @cached_property
    def _summary(self) -> Summary:
        data, own = needed(self._data), (self._settings(), self._blocks(), self._notes())
        normality = self.diagnostics(), self._views[0].subject
        return summarising.summary(self.title, data, self.plan, self._ranking, own, normality)

    def _read(self, new: Any, about: About, required: IntArray | None = None) -> NewRows:
        """New rows, or else the training rows, as the method sees them."""
        require_known(about)
        if new is not None:
            return self._intake.read(new, about, required)
        if about.get("batch") is not None or about.get("covariates") is not None:
            raise DataError(
                "`batch` and `covariates` go with new rows, and the training rows have their "
                "own. Pass the rows too, or leave these out."
            )
        data = needed(self._data) if self.design.site is None else self._own_data
        return NewRows.whole(data.as_new, data.model.index)

    def _checked(self, new: Any, about: About) -> NewRows:
        """The same, less those that cannot be scored."""
        rows = self._read(new, about)
        return rows if new is None else self._intake.to_call(rows, about)

    def _frame(self, new: Any, about: About, compute: Compute, columns: Sized) -> pd.DataFrame:
        """`compute` of new rows, which are checked as for a prediction."""
        rows = self._read(new, about)
        self._intake.refusals(rows, about)
        return rows.frame(compute, columns)

    def _require_panel(self) -> None:
        if not self.design.has_panel:
            raise UndefinedError("The model has no panel. Fit with `max_features`.")


def _unless_undefined(part: Callable[[], Any]) -> Any:
    try:
        return part()
    except (DataError, UndefinedError):
        return None
