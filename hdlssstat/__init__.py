"""Classification when features far outnumber samples, with honest error estimates.

Start with ``hs.fit(labels, features).summary()``.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from hdlssstat.version import __version__ as __version__

if TYPE_CHECKING:
    from hdlssstat.api import *  # noqa: F403
else:
    # The names are imported on first use, so that the command line starts without NumPy or pandas.

    def __getattr__(name: str) -> object:
        # Python also asks here before it imports one of the package's own modules.
        is_internal = name not in ("datasets", "errors", "simulate") and find_spec(
            f".{name}", __name__
        )
        if not is_internal:
            from hdlssstat import api

            if name in api.__all__ or name == "__all__":
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
