"""Fields of a frozen dataclass that are worked out only if they are read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A field that may be given a function in place of its value. Its default is None."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: object, value: Value | Callable[[], Value]) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: object, owner: type) -> Value:
        value: Any = None if instance is None else vars(instance)[self.name]
        if callable(value):
            value = vars(instance)[self.name] = value()
        found: Value = value
        return found
