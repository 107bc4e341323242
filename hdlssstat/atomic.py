"""Writing a file so that it is either whole or untouched, and so that it destroys no other."""

import errno
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hdlssstat.errors import OptionError


def protect(path: str | os.PathLike[str], kind: str, is_kind: Callable[[Path], bool]) -> None:
    """An output replaces only its own kind, so that a slip of the keys destroys no data."""
    target = Path(path).expanduser()
    if target.is_file() and target.stat().st_size and not is_kind(target):
        raise OptionError(
            f"Cannot write {path}. It exists, and does not hold {kind}: choose another name, "
            "or remove it first."
        )


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` when the block ends, and vanishes if it fails."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file; give the name of one", str(path))
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if target.is_file():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename not in (None, str(partial)) or error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
