"""R's serialization format, as "R Internals" describes it. No R code is run."""

from __future__ import annotations

import codecs
import io
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.numerics.memory import require_modest_expansion

SYMBOL, PAIRS, ENVIRONMENT, LIST, S4 = 1, 2, 4, 19, 25
LOGICAL, INTEGER, REAL, STRINGS = 10, 13, 14, 16
NA_INTEGER = -(2**31)
_NA_BITS = bytes.fromhex("7ff80000000007a2")  # the NaN that stands for NA ends in 1954
(_NA_REAL,) = struct.unpack(">d", _NA_BITS)
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHARACTERS, _COMPLEX, _EXPRESSION, _BYTECODE, _POINTER, _WEAK, _RAW = 9, 15, 20, 21, 22, 23, 24
_ALTREP, _CODE_USED, _CODE_DEFINED, _NULL, _REFERENCE = 238, 243, 244, 254, 255
_LINKED = (PAIRS, 3, 5, 6, 17)  # with closures, promises, calls and dots
_BUILT_IN, _NAMED_PLACES, _CODE_WITH_ATTRIBUTES = (7, 8), (247, 248, 249), (239, 240)
_EMPTY = (S4, _WEAK, 241, 242, 250, 251, 252, 253, _NULL)  # with R's own environments and markers
_HAS_ATTRIBUTES, _HAS_TAG, _IS_LATIN1, _IS_UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15


@dataclass(eq=False)
class RObject:
    """`value` is an array, a list, or for pair lists and environments a dict."""

    type: int = _NULL
    value: Any = None
    attributes: dict[str, RObject] = field(default_factory=dict)

    def __getitem__(self, attribute: str) -> RObject:
        """An attribute or a slot, which is NULL if there is none."""
        return self.attributes.get(attribute) or RObject()


class RStream:
    """The contents of an RDS or RData file, after any compression is undone."""

    def __init__(self, file: BinaryIO, encoding: str) -> None:
        self.file, self.encoding, self.seen = file, encoding, list[RObject]()
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        form = file.readline(8).strip()
        if form.startswith(_ZSTD):
            raise DataError('It is compressed by zstd. In R, save it again with compress = "gzip".')
        form = file.readline(8).strip() if form.startswith(b"RD") else form
        self.order = {b"X": ">", b"B": "<", b"A": ""}[form]
        if self._numbers("i4", 3)[0] == 3:
            with suppress(LookupError):
                native = codecs.lookup(self._bytes(self._integer()).decode()).name
                self.encoding = encoding if native == "ascii" else native  # ASCII says nothing

    def read(self, flags: int | None = None) -> RObject:
        """The next object."""
        flags = self._integer() if flags is None else flags
        item = RObject(flags & 255)
        if item.type == _REFERENCE:
            return self.seen[(flags >> 8 or self._integer()) - 1]
        if item.type in (SYMBOL, ENVIRONMENT, _POINTER, _WEAK, *_NAMED_PLACES):
            self.seen.append(item)
        if item.type in _LINKED:
            return self._pairs(flags)
        if item.type == _ALTREP:
            return self._alternative()
        item.value = self._value(item.type, flags)
        if flags & _HAS_ATTRIBUTES or item.type == ENVIRONMENT:
            item.attributes = self.read().value or {}
        return item

    def _value(self, kind: int, flags: int) -> Any:
        if kind in _EMPTY:
            return None
        if kind == SYMBOL:
            return self.read().value
        if kind == _POINTER:
            return self.read(), self.read()
        count = self._integer()
        if kind == _CHARACTERS:
            return None if count < 0 else self._text(self._bytes(count), flags)
        if kind == ENVIRONMENT:
            _, frame, hashed = self.read(), self.read(), self.read()
            chains = [frame, *(hashed.value or ())]
            return {name: item for chain in chains for name, item in (chain.value or {}).items()}
        if kind == _BYTECODE:
            return self._skip_code()
        if kind in _NAMED_PLACES:
            return [self.read() for _ in range(self._integer())]
        if kind == STRINGS:
            return [self._value(_CHARACTERS, self._integer()) for _ in range(count)]
        if kind in (LIST, _EXPRESSION):
            return [self.read() for _ in range(count)]
        if kind == _RAW and not self.order:
            return [self.file.readline() for _ in range(count)]
        if kind in (_RAW, *_BUILT_IN):
            return self._bytes(count)
        code = {LOGICAL: "i4", INTEGER: "i4", REAL: "f8", _COMPLEX: "f8"}[kind]
        return self._numbers(code, 2 * count if kind == _COMPLEX else count)

    def _pairs(self, flags: int) -> RObject:
        item = RObject(flags & 255, {})
        while flags & 255 in _LINKED:
            if flags & _HAS_ATTRIBUTES:
                self.read()  # they describe code, not data
            tag = self.read().value if flags & _HAS_TAG else None
            name = tag if isinstance(tag, str) else len(item.value)
            item.value[name] = self.read()
            flags = self._integer()
        if flags & 255 != _NULL:
            item.value[len(item.value)] = self.read(flags)
        return item

    def _alternative(self) -> RObject:
        """A vector that R keeps in a short form."""
        form, state, attributes = self.read().value[0].value, self.read(), self.read().value or {}
        if form.startswith("compact_"):
            count, start, step = state.value
            require_modest_expansion(8 * count, self.size, "Save the data with nothing else.")
            kind = INTEGER if form == "compact_intseq" else REAL
            return RObject(kind, start + step * np.arange(count), attributes)
        inner = state.value[0]
        if form == "deferred_string":
            texts = [_spelt(n, inner.type, state.value[1].value[0]) for n in inner.value.tolist()]
            return RObject(STRINGS, texts, attributes)
        if not form.startswith("wrap_"):
            raise ValueError(f"it holds a vector of the class {form}")
        return RObject(inner.type, inner.value, attributes)

    def _skip_code(self) -> None:
        """Compiled functions are of no use here, but the data may come after them."""
        self.read()
        for _ in range(self._integer()):
            kind = self._integer()
            self._skip_code() if kind == _BYTECODE else self._skip_call(kind)

    def _skip_call(self, kind: int) -> None:
        while kind in (PAIRS, 6, _CODE_DEFINED, *_CODE_WITH_ATTRIBUTES):
            kind = self._numbers("i4", 2)[1] if kind == _CODE_DEFINED else kind
            for _ in range(2 if kind in _CODE_WITH_ATTRIBUTES else 1):
                self.read()
            self._skip_call(self._integer())
            kind = self._integer()
        self._integer() if kind == _CODE_USED else self.read()

    def _text(self, content: bytes, flags: int) -> str:
        # R reads what is marked as Latin-1 as Windows does.
        marked = "utf-8" if flags & _IS_UTF8 else "cp1252" if flags & _IS_LATIN1 else None
        return content.decode(marked or self.encoding, "surrogateescape")

    def _integer(self) -> int:
        if not self.order:
            return int(self.file.readline())
        return struct.unpack(f"{self.order}i", self.file.read(4))[0]

    def _numbers(self, code: str, count: int) -> np.ndarray:
        if self.order:
            return np.frombuffer(self._bytes(count * int(code[1])), self.order + code)
        gap = NA_INTEGER if code == "i4" else _NA_REAL
        words = (self.file.readline().strip().decode() for _ in range(count))
        numbers = [gap if w == "NA" else float.fromhex(w) if "x" in w else float(w) for w in words]
        return np.array(numbers).astype(code)

    def _bytes(self, count: int) -> bytes:
        if not self.order:
            line = self.file.readline().rstrip(b"\r\n").replace(b"\\?", b"?")
            return line.decode("unicode_escape").encode("latin-1")
        if not 0 <= count <= self.size - self.file.tell():
            raise EOFError("it is cut short")
        return self.file.read(count)


def _spelt(number: float, kind: int, penalty: int) -> str | None:
    """As `as.character` gives it: 15 digits, with an exponent if that is shorter by `penalty`."""
    if kind == INTEGER:
        return None if number == NA_INTEGER else str(int(number))
    if not np.isfinite(number):
        is_na = struct.pack(">d", number)[4:] == _NA_BITS[4:]
        return None if is_na else {"inf": "Inf", "-inf": "-Inf"}.get(str(number), "NaN")
    rounded = float(f"{number:.15g}") + 0.0
    short = np.format_float_scientific(rounded, trim="-")
    plain = f"{number + 0.0:.0f}" if rounded % 1 == 0 else np.format_float_positional(rounded)
    return plain if len(plain) <= len(short) + penalty else short
