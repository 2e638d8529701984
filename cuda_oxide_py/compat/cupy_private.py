"""Every private name of CuPy that the runtime uses. Checked on CuPy 14.2 and 14.3.

Call these only once CuPy has been imported.
"""

import sys
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, TextIO

from ..errors import ArgumentError
from .feature import Feature

# The attribute of an array that says if it is C-contiguous. The public `flags` makes an object.
C_CONTIGUOUS = "_c_contiguous"
# CuPy's own code takes `RawKernel` and `RawModule` from both of these.
MODULES_WITH_RAW_CLASSES = ("cupy", "cupy._core")
# Code that was copied from CuPy into other libraries takes `memoize` from here.
UTILITIES = "cupy._util"
# The class of the memory that `cupy.from_dlpack` makes.
DLPACK_MEMORY = "DLPackMemory"


def _feature(loss: str, *names: str) -> Feature:
    return Feature("cupy", loss, attrgetter(*names))


def _try_settings(cupy: Any) -> object:
    names = "code name file_path options backend translate_cucomplex enable_cooperative_groups"
    return itemgetter(*names.split())(original("RawKernel")(";", "k").__getstate__())


def _bundled_headers(cupy: Any) -> list[Path]:
    bundled = Path(cupy.__file__).with_name("_core").joinpath("include").resolve(strict=True)
    libraries = [bundled / "cupy" / "_cccl" / name for name in ("cub", "thrust", "libcudacxx")]
    return [*libraries, bundled]


# The public `using_allocator` is written in Python, so Ctrl-C can leave it half undone.
THREAD_ALLOCATOR = _feature(
    "ox.capture is refused",
    "cuda.memory._get_thread_local_allocator",
    "cuda.memory._set_thread_local_allocator",
)
RAW_CLASSES = _feature("patch_cupy is refused", "_core.raw.RawKernel", "_core.raw.RawModule")
LOADER = _feature("each module is loaded twice", "_core.raw.RawModule._module")
ARCHITECTURE = _feature("NVRTC must know this GPU's architecture", "cuda.compiler._get_arch")
CONTIGUITY = _feature("a launch on a new CuPy array is slower", f"ndarray.{C_CONTIGUOUS}")
STRUCTS = _feature("x.mdspan() and x.cstruct are refused", "cuda.function.CPointer.ptr")
IMPORTS = _feature("arrays from cupy.from_dlpack may be refused", f"_core.dlpack.{DLPACK_MEMORY}")
HEADERS = Feature("cupy", "some kernels that include CuPy's headers are refused", _bundled_headers)
SETTINGS = Feature("cupy", "RawKernel.from_cupy is refused", _try_settings)


def original(name: str) -> Any:
    """CuPy's `RawKernel` or `RawModule`, even if ours has been put in its place."""
    cupy = sys.modules["cupy"]
    return getattr(cupy._core.raw if RAW_CLASSES.found else cupy, name)


def compile_and_load(raw_module: Any, log: TextIO) -> Any:
    """The loaded module."""
    if LOADER.found:
        return raw_module._module(log)
    raw_module.compile(log)
    return raw_module.module


def current_architecture() -> str:
    """What CuPy compiles for on the current device, such as `"90"`."""
    ask = ARCHITECTURE.found
    return str(ask() if ask else sys.modules["cupy"].cuda.Device().compute_capability)


def include_folders() -> list[Path]:
    """The folders of headers that CuPy adds to every compile."""
    return HEADERS.found or []


def kernel_settings(raw_kernel: Any) -> dict[str, Any]:
    """All that a `RawKernel` was made with. It has no attribute for some of that."""
    SETTINGS.require(ArgumentError)
    return dict(raw_kernel.__getstate__())


def struct_address(value: Any) -> int | None:
    """Where the bytes of an `x.mdspan()` or `x.cstruct` are. None for any other value."""
    pointer_class = getattr(sys.modules.get("cupy.cuda.function"), "CPointer", ())
    return int(value.ptr) if isinstance(value, pointer_class) and STRUCTS.found else None
