"""For tests that state what is pending, instead of guessing from time."""

from .runtime.stream import hold

__all__ = ["hold"]
