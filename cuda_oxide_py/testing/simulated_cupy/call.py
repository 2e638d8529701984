"""A call of NumPy or SciPy that is about to be made for CuPy, in a form that a rule can edit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .array import ndarray


@dataclass(frozen=True)
class Call:
    """The arguments are on the host. `operands` are the device arrays that they came from.

    A function and its method share a `name`, such as `sum`. Others keep their module, as in
    `linalg.inv`, `add.at` and `cupyx.scipy.fft.fft`.
    """

    name: str
    function: Any
    args: tuple[Any, ...]
    keywords: dict[str, Any]
    operands: list[ndarray]
    may_overwrite: bool

    @property
    def first(self) -> Any:
        return self.args[0] if self.args else None

    def get(self, position: int | None, name: str, default: Any = None) -> Any:
        """An argument, however it was passed. One with no position is only a keyword."""
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.keywords.get(name, default)

    def having(self, position: int | None, name: str, value: Any) -> "Call":
        if position is not None and position < len(self.args):
            return replace(self, args=(*self.args[:position], value, *self.args[position + 1 :]))
        return replace(self, keywords=self.keywords | {name: value})

    def on(self, first: Any) -> "Call":
        return replace(self, args=(first, *self.args[1:]))

    def operand_for(self, host: object) -> ndarray | None:
        return next((each for each in self.operands if each._host is host), None)

    def run(self) -> Any:
        return self.function(*self.args, **self.keywords)


# It makes the call as CuPy would, and returns the result on the host.
Rule = Callable[[Call], Any]


def for_each(names: str, rule: Rule, prefix: str = "") -> dict[str, Rule]:
    return {prefix + name: rule for name in names.split()}


def axes_of(axis: Any, ndim: int) -> tuple[int, ...]:
    every = range(ndim) if axis is None else axis
    return tuple(sorted(np.lib.array_utils.normalize_axis_tuple(every, ndim)))
