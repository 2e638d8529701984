"""Textures and surfaces of the simulated CuPy."""

from __future__ import annotations

# The contents of `cupy.cuda.texture`.
NAMES: dict[str, object] = {}

# The constants and functions that textures add to `cupy.cuda.runtime`.
RUNTIME_NAMES: dict[str, object] = {}
