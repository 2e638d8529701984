"""Tile kernels on the simulator: cuTile's final IR, run with NumPy one block at a time."""

from .function import load_program

__all__ = ["load_program"]
