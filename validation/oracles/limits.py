"""Reaching the code for large data with small data."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from unittest import mock


@contextmanager
def lowered(**limits: object) -> Iterator[None]:
    """Give some of the package's constants other values, in every module that holds them."""
    modules = [module for key, module in list(sys.modules.items()) if key.startswith("hdlssstat.")]
    with ExitStack() as patches:
        for name, value in limits.items():
            holders = [module for module in modules if name in vars(module)]
            if not holders:
                raise LookupError(f"The package has no constant {name}.")
            for module in holders:
                patches.enter_context(mock.patch.object(module, name, value))
        yield


def small_blocks() -> AbstractContextManager[None]:
    """Cut even the smallest table into several blocks of rows or columns, and keep no copies."""
    return lowered(CACHE_CELLS=16, LEAST_COLUMNS=11, _COPIED_CELLS=0, _KEPT_CELLS=0)
