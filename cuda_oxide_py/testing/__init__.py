"""For tests: stating what is pending, checking CuPy code, and steering the checks.

Each name loads its own module when it is first used, so no program pays for the others.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__all__ = ["cpu_tensors", "gpu_check", "hold", "patch_cupy", "reset", "unchecked"]
_MODULE_OF = {
    "cpu_tensors": "host_tensors",
    "gpu_check": "gpu.checker",
    "hold": "holding",
    "patch_cupy": "cupy_patch",
    "reset": "recovery",
    "unchecked": "checks",
}

if TYPE_CHECKING:
    from .checks import unchecked
    from .cupy_patch import patch_cupy
    from .gpu.checker import gpu_check
    from .holding import hold
    from .host_tensors import cpu_tensors
    from .recovery import reset
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        function = getattr(_import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        function.__module__ = __name__  # A pickle then names the public module.
        globals()[name] = function
        return function


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__} - {"TYPE_CHECKING"})
