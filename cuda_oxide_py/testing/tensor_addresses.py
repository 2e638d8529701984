"""Under the patch, `tensor.data_ptr()` gives an integer that remembers its tensor.

Code that hands tensors to CuPy's kernels passes that integer, and so can have its types checked.
"""

import contextlib
import sys
import weakref
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Self

from ..interop.protocols import host_importers


class TensorAddress(int):
    """It keeps no memory alive, since programs store such integers for long."""

    storage: "weakref.ref[Any]"
    layout: tuple[Any, ...]

    @classmethod
    def of(cls, tensor: Any, address: int) -> Self:
        made = cls(address)
        made.storage = weakref.ref(tensor.untyped_storage())
        made.layout = tensor.dtype, tensor.storage_offset(), tensor.shape, tensor.stride()
        return made

    def tensor(self) -> Any:
        """A tensor over the same bytes, with its own count of writes. None if they are gone."""
        storage, (dtype, offset, *layout) = self.storage(), self.layout
        if storage is None or storage.data_ptr() + offset * dtype.itemsize != self:
            return None
        empty = sys.modules["torch"].empty(0, dtype=dtype, device=storage.device)
        return empty.set_(storage, offset, *layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


def _patch(torch: Any, undo: contextlib.ExitStack) -> None:
    kind, original = torch.Tensor, torch.Tensor.data_ptr

    def data_ptr(tensor: Any) -> int:
        address: int = original(tensor)
        is_reached = tensor.is_cuda or (host_importers and tensor.is_cpu)
        is_plain = type(tensor) in (kind, torch.nn.Parameter) and is_reached and address
        return TensorAddress.of(tensor, int(address)) if is_plain else address

    undo.callback(setattr, kind, "data_ptr", original)
    kind.data_ptr = data_ptr


class _AfterImport:
    """Patches PyTorch if the program imports it later. We must not import it ourselves."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._undo = undo

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_patch(module: Any) -> None:
                load(module)
                _patch(module, self._undo)

            spec.loader.exec_module = load_and_patch
        return spec  # type: ignore[no-any-return]


def patch_data_ptr(undo: contextlib.ExitStack) -> None:
    """Start now, and add to `undo` what ends it."""
    if "torch" in sys.modules:
        _patch(sys.modules["torch"], undo)
    else:
        later = undo.enter_context(contextlib.ExitStack())
        sys.meta_path.insert(0, finder := _AfterImport(later))
        undo.callback(sys.meta_path.remove, finder)
