"""The errors and warnings that the package raises on purpose.

Catch `HdlssError` for any of the errors, and filter `HdlssWarning` for any of the warnings.
"""


class HdlssError(Exception):
    """The base of all these errors. Each message names the cause and a remedy."""


class DataError(HdlssError, ValueError):
    """The labels, features or groups cannot be used as given."""


class OptionError(HdlssError, ValueError):
    """An option has a value outside its range."""


class UnknownOptionError(HdlssError, TypeError):
    """A keyword was given that the method does not take."""


class SingularCovarianceError(DataError):
    """A covariance matrix that must be inverted is singular."""


class ShiftError(DataError):
    """New data are plainly on another scale than the training data."""


class UndefinedError(HdlssError, ValueError):
    """The quantity asked for does not exist for this model."""


class ModelFileError(HdlssError, ValueError):
    """A model cannot be saved, or a saved one is damaged, foreign or too new."""


class TooLargeError(HdlssError, MemoryError):
    """The work would not fit in this machine's memory."""


class MissingExtraError(HdlssError, ImportError):
    """An optional dependency is not installed."""


class HdlssWarning(UserWarning):
    """The base of all these warnings."""


class UnlikeRowWarning(HdlssWarning):
    """A new row got no call, as it is unlike all the training rows or lacks too many values."""


class TrainingRowsWarning(HdlssWarning):
    """A file that was just saved holds patients' values, which its rule needs."""


class AbsentFeatureWarning(HdlssWarning):
    """New data lack features that the model uses, and `missing="impute"` filled them in."""
