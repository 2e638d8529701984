"""Releasing memory on demand. The runtime also does it by itself."""

from .memory.reclaim import drain, sweep

__all__ = ["drain", "sweep"]
