# Generated from exports.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Our views as CuPy arrays, PyTorch tensors, DLPack capsules and CUDA array interfaces."""
from typing import Any
from ..views.view import View

def to_cupy(view: View) -> Any:
    ...

def to_torch(view: View) -> Any:
    ...

def to_dlpack(view: View, stream: int | None, max_version: Any, device: Any, copy: Any) -> Any:
    ...

def array_interface(view: View) -> dict[str, Any]:
    ...
