"""What a child of a patched process runs as it starts: it patches CuPy when that is first imported.

Waiting for the import keeps the children that never use CuPy as quick as they were. Those may be
any Python at all, so this file imports nothing but the standard library.
"""

from __future__ import annotations

import importlib
import os
import sys
import warnings
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType

_MODE = os.environ.get("CUDA_OXIDE_PATCH_CUPY")


class _PatchesOnImport:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("cupy", "cupyx", "cupy_backends"):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """An import gives whatever is in `sys.modules` once this has returned."""
        sys.meta_path.remove(self)
        del sys.modules[module.__name__]
        try:
            patch = importlib.import_module("cuda_oxide_py.testing.cupy_patch")
        except ImportError as error:
            message = f"{sys.executable} cannot inherit the patch of CuPy: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            patch.patch_cupy(_MODE == "strict")
        importlib.import_module(module.__name__)


def _run_the_hidden_one() -> None:
    """Python runs only the first `sitecustomize`, and the installation may have its own."""
    here = os.path.dirname(os.path.abspath(__file__))
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if __name__ == "sitecustomize":
    if _MODE:
        sys.meta_path.insert(0, _PatchesOnImport())
    _run_the_hidden_one()
