"""The plots of a model's report. None of them shows a feature's values or a row's name."""

import warnings
from base64 import b64encode
from io import BytesIO

from matplotlib import rc_context
from matplotlib.figure import Figure

from hdlssstat.errors import UndefinedError
from hdlssstat.reports.document import Part, Picture, Text
from hdlssstat.reports.study import Study

# Each plot's caption, and its size in inches.
_PLOTS = {
    "confusion": ("Held-out calls against true classes.", (5.6, 4.2)),
    "roc": ("Held-out ROC curves, each class against the rest.", (7.6, 4)),
    "calibration": ("A calibrated model's points lie near the dotted line.", (6, 4)),
    "probabilities": ("Each row's held-out posteriors.", (8.4, 3.6)),
    "path": ("The tuning curve. Its minimum is not an estimate of the error.", (8, 4.2)),
    "members": ("Each member's weight, from the inner folds.", (7.6, 5)),
    "centroids": ("The shrunken centroids of the strongest features.", (7, 7.6)),
    "contributions": ("The features that weigh most.", (7.6, 5)),
    "profiles": ("The training rows' profiles, for the first two classes.", (7.6, 4.4)),
    "scores": ("Each row's scores from a fit without it.", (7.6, 4.4)),
    "qq": ("Rows of a normal class lie near the dotted line.", (7.6, 4)),
}
_DOTS_PER_INCH = 150
_MISSING_GLYPH = "Glyph .* missing from"


def pictures(study: Study, *kinds: str) -> list[Part]:
    """Those of the plots that the method has; for one that cannot be drawn, the reason."""
    return [_picture(study, kind) for kind in kinds if kind in study.plot_kinds]


def _picture(study: Study, kind: str) -> Part:
    caption, size = _PLOTS[kind]
    png = BytesIO()
    with rc_context({"text.usetex": False}), warnings.catch_warnings(record=True) as raised:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        figure = Figure(size, layout="constrained")
        try:
            study.draw(kind, figure.add_subplot())
        except UndefinedError as error:
            return Text(f'The plot "{kind}" is left out. {error}')
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    if any("Glyph" in str(warning.message) for warning in raised):
        caption += " No installed font has every character of its labels; the tables show them."
    return Picture(b64encode(png.getvalue()).decode(), *size, caption)
