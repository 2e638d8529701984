"""`RawModule`: CuPy's, whose kernels are ours."""

import os
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TextIO, overload

from ...compiler.source import Source
from ...errors import ArgumentError, CompileError
from ...interop.libraries import check_from_cupy
from ...order.context import current_context
from ...storage.tensor import DeviceBuffer
from ...typing import DTypeLike
from ...views import elements
from ..reporting import reporting
from .kernel import RawKernel
from .loading import HasCode, ModuleCode, read_code

if TYPE_CHECKING:
    import cupy


class RawModule(HasCode):
    """CuPy's `RawModule`: CUDA C++ in `code`, or at `path` a `.cu` file, PTX, a cubin or a fatbin.

    It is compiled when first needed, for each device that it is used on. A file is read at once,
    and raises `CompileError` if it cannot be.
    """

    _kernel_class = RawKernel

    def __init__(
        self,
        code: str | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
        jitify: bool | None = None,
    ) -> None:
        self._module = ModuleCode.checked(
            code,
            None if path is None else os.fspath(path),
            options,
            backend,
            translate_cucomplex,
            enable_cooperative_groups,
            name_expressions,
            jitify,
        )

    @classmethod
    def from_bytes(cls, image: bytes, *, enable_cooperative_groups: bool = False) -> "RawModule":
        """A module from PTX, a cubin or a fatbin in memory."""
        if not isinstance(image, bytes | bytearray | memoryview):
            raise ArgumentError(
                f"an image is bytes, and PTX text needs .encode(); got {elements.describe(image)}"
            )
        module = cls("", enable_cooperative_groups=enable_cooperative_groups)
        module._module.code = bytes(image)
        return module

    @classmethod
    def from_package(cls, package: str, resource: str, **settings: Any) -> "RawModule":
        """A module from a package's data file, with the constructor's keyword settings."""
        module = cls("", **settings)
        module._module.code = read_code(files(package).joinpath(resource), module._module.settings)
        return module

    @classmethod
    def from_cupy(cls, raw: Any) -> "RawModule":
        """The same code and settings as a `cupy.RawModule`. The two share their variables."""
        check_from_cupy(raw, "RawModule")
        module = cls(
            raw.code,
            path=raw.file_path,
            options=raw.options,
            backend=raw.backend,
            # CuPy does not tell, and NVRTC cannot read that header without the translation.
            translate_cucomplex=raw.backend == "nvrtc" and "cuComplex.h" in (raw.code or ""),
            enable_cooperative_groups=raw.enable_cooperative_groups,
            name_expressions=raw.name_expressions,
        )
        module._module.original = lambda: raw.module
        return module

    @property
    def name_expressions(self) -> tuple[str, ...] | None:
        """The templates that it instantiates."""
        return self._module.settings.name_expressions or None

    @property
    @reporting
    def module(self) -> "cupy.cuda.Module | None":
        """CuPy's loaded module on the current device; None on the simulator."""
        return self._module.on(current_context()).module.native

    @reporting
    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compile and load now, on the current device, or raise `CompileError`.

        Loading waits for the GPU.
        """
        self._module.compile(current_context(), log_stream)

    @reporting
    def get_function(self, name: str, signature: str | None = None) -> RawKernel:
        """The kernel with this name or name expression. It compiles, or raises `CompileError`.

        `signature` is its C parameter list, such as `"const float*, int"`, for an image with no
        source. Without one Python scalars are refused, and in a cubin all arrays are written.
        """
        kernel = self._kernel_class._of(self._module, name, signature)
        # It would work only as the first name that is asked of this code.
        if "<" in name and name not in self._module.settings.name_expressions:
            raise CompileError(
                f"{name} was not instantiated; make the module with name_expressions=[{name!r}]"
            )
        kernel.compile()
        return kernel

    @overload
    def get_global(self, name: str, dtype: None = None) -> "cupy.cuda.MemoryPointer": ...
    @overload
    def get_global(self, name: str, dtype: DTypeLike) -> DeviceBuffer: ...
    @reporting
    def get_global(
        self, name: str, dtype: DTypeLike = None
    ) -> "DeviceBuffer | cupy.cuda.MemoryPointer":
        """A `__device__` or `__constant__` variable, with which launches are ordered.

        With a `dtype`, a `DeviceBuffer`; without, a `cupy.cuda.MemoryPointer` as in CuPy. It
        compiles if need be, and raises `CompileError` if there is no such variable.
        """
        view = self._module.on(current_context()).variable(name)
        if dtype is None:
            return view.storage.memptr
        element = elements.device_copy(dtype)
        if view.nbytes % element.itemsize:
            raise ArgumentError(
                f"{name} has {view.nbytes} bytes, which do not divide into {element}"
            )
        return view._derive(DeviceBuffer, element, view.nbytes // element.itemsize)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._module.__reduce__()

    @classmethod
    def _unpickle(
        cls, code: dict[str, Any] | bytes, settings: dict[str, Any], path: str | None
    ) -> "RawModule":
        module = cls("")
        restored = code if isinstance(code, bytes) else Source(**code)
        module._module = ModuleCode(restored, Source(**settings), path)
        return module

    def __repr__(self) -> str:
        code = self._module.code
        if isinstance(code, bytes):
            return f"<RawModule of {self.file_path or 'an image'}, {len(code)} bytes>"
        return f"<RawModule of {code.filename}, {len(code.code.splitlines())} lines>"
