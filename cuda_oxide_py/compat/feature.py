"""One use of another project's private names, which any release of it may move.

A trial fetches the names when they are first needed. If it fails, only that feature is slower or
refused, and `doctor` says so in the same words.
"""

import importlib
from collections.abc import Callable
from functools import cached_property
from typing import Any


class Feature:
    """`trial` is given the library's module, and returns what the feature needs of it."""

    def __init__(
        self, library: str, loss: str, trial: Callable[[Any], object], *, needs_gpu: bool = True
    ) -> None:
        self.library, self.needs_gpu = library, needs_gpu
        self._loss, self._trial = loss, trial
        self.problem = ""  # Why the trial failed, once it has.

    @cached_property
    def found(self) -> Any:
        """What the trial returned, or None if it failed. Asking imports the library."""
        try:
            return self._trial(importlib.import_module(self.library))
        except Exception as error:  # A library that has changed can raise anything.
            self.problem = self.explain(error)
            return None

    def require(self, refusal: type[Exception]) -> Any:
        """What the trial returned, for a feature that has no slower way."""
        if self.found is None:
            raise refusal(self.problem)
        return self.found

    def explain(self, error: Exception) -> str:
        cause = f"{type(error).__name__}: {error}"
        return f"{self._loss}, because this version of {self.library} has changed ({cause})"
