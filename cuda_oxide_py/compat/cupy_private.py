"""Every private name of CuPy that the runtime uses. Checked on CuPy 14.2 and 14.3.

Call these only once CuPy has been imported.
"""

import sys
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

from ..errors import ArgumentError, CompileError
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


# The public `using_allocator` is written in Python, so Ctrl-C can leave it half undone.
THREAD_ALLOCATOR = _feature(
    "ox.capture is refused",
    "cuda.memory._get_thread_local_allocator",
    "cuda.memory._set_thread_local_allocator",
)
RAW_CLASSES = _feature("patch_cupy is refused", "_core.raw.RawKernel", "_core.raw.RawModule")
CONTIGUITY = _feature("a launch on a new CuPy array is slower", f"ndarray.{C_CONTIGUOUS}")
STRUCTS = _feature("x.mdspan() and x.cstruct are refused", "cuda.function.CPointer.ptr")
IMPORTS = _feature("arrays from cupy.from_dlpack may be refused", f"_core.dlpack.{DLPACK_MEMORY}")
LINKER = _feature(
    "relocatable code is refused", "cuda.function.LinkState", "cuda.compiler._get_cudadevrt_path"
)
HEADERS = Feature(
    "cupy",
    "kernels that include CuPy's headers are refused",
    lambda cupy: [each.stat() for each in bundled_headers(Path(cupy.__file__).parent)],
)
SETTINGS = Feature("cupy", "RawKernel.from_cupy is refused", _try_settings)


def original(name: str) -> Any:
    """CuPy's `RawKernel` or `RawModule`, even if ours has been put in its place."""
    cupy = sys.modules["cupy"]
    return getattr(cupy._core.raw if RAW_CLASSES.found else cupy, name)


def bundled_headers(package: Path) -> list[Path]:
    """The folders that CuPy adds to every compile, given that of CuPy. It need not be imported."""
    bundled = package / "_core" / "include"
    libraries = [bundled / "cupy" / "_cccl" / name for name in ("cub", "thrust", "libcudacxx")]
    return [*libraries, bundled]


def link_with_device_runtime(cubin: bytes) -> bytes:
    """What CuPy makes of relocatable code. It needs the driver."""
    LINKER.require(CompileError)
    cuda = sys.modules["cupy"].cuda
    state = cuda.function.LinkState()
    state.add_ptr_data(cubin, "cupy.ptx")
    try:
        state.add_ptr_file(cuda.compiler._get_cudadevrt_path())
    except RuntimeError as error:
        raise CompileError(f"relocatable code needs the toolkit's libcudadevrt: {error}") from None
    return bytes(state.complete())


def kernel_settings(raw_kernel: Any) -> dict[str, Any]:
    """All that a `RawKernel` was made with. It has no attribute for some of that."""
    SETTINGS.require(ArgumentError)
    return dict(raw_kernel.__getstate__())


def struct_address(value: Any) -> int | None:
    """Where the bytes of an `x.mdspan()` or `x.cstruct` are. None for any other value."""
    pointer_class = getattr(sys.modules.get("cupy.cuda.function"), "CPointer", ())
    return int(value.ptr) if isinstance(value, pointer_class) and STRUCTS.found else None
