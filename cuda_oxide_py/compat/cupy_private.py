"""Every private name of CuPy that the runtime uses. Checked on CuPy 14.2 and 14.3.

Call these only once CuPy has been imported.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

Allocator = Callable[[int], Any]


def thread_allocator() -> Allocator | None:
    allocator: Allocator | None = sys.modules["cupy"].cuda.memory._get_thread_local_allocator()
    return allocator


def set_thread_allocator(allocator: Allocator | None) -> None:
    """The public `using_allocator` is written in Python, so Ctrl-C can leave it half undone."""
    sys.modules["cupy"].cuda.memory._set_thread_local_allocator(allocator)


def compile_and_load(raw_module: Any, log: TextIO) -> Any:
    """The loaded module. The public `compile(log)` and then `.module` would load it twice."""
    return raw_module._module(log)


def current_architecture() -> str:
    """What CuPy compiles for on the current device, such as `"90"`."""
    return str(sys.modules["cupy"].cuda.compiler._get_arch())


def include_folders() -> list[Path]:
    """The folders of headers that CuPy adds to every compile."""
    bundled = Path(str(sys.modules["cupy"].__file__)).parent / "_core" / "include"
    libraries = [bundled / "cupy" / "_cccl" / name for name in ("cub", "thrust", "libcudacxx")]
    return [*libraries, bundled]


def kernel_settings(raw_kernel: Any) -> dict[str, Any]:
    """All that a `RawKernel` was made with. It has no attribute for some of that."""
    return dict(raw_kernel.__getstate__())


# The attribute of an array that says if it is C-contiguous. The public `flags` makes an object.
C_CONTIGUOUS = "_c_contiguous"

# CuPy's own code takes `RawKernel` and `RawModule` from both of these.
MODULES_WITH_RAW_CLASSES = ("cupy", "cupy._core")
# Code that was copied from CuPy into other libraries takes `memoize` from here.
UTILITIES = "cupy._util"


def original(name: str) -> Any:
    """CuPy's `RawKernel` or `RawModule`, even if ours has been put in its place."""
    return getattr(sys.modules["cupy"]._core.raw, name)


def struct_address(value: object) -> int | None:
    """Where the bytes of an `x.mdspan()` or `x.cstruct` are. None for any other value."""
    pointer_class = getattr(sys.modules.get("cupy.cuda.function"), "CPointer", ())
    return int(value.ptr) if isinstance(value, pointer_class) else None
