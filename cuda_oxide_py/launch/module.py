"""CUDA C++ and compiled images as modules. Equal code is compiled and loaded once per device."""

import os
import re
import sys
import threading
from collections.abc import Iterable
from dataclasses import asdict, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from ..backend.code import Source
from ..backend.select import active
from ..compiler import headers
from ..compiler.text import code_only, located
from ..errors import ArgumentError, CompileError
from ..runtime import reclaim
from ..runtime.block import foreign_block
from ..runtime.context import Context, current_context
from ..runtime.storage import foreign_storage
from ..runtime.timeline import Inside, busy_marks
from ..storage import elements, pickling
from ..storage.buffer import DeviceBuffer
from ..storage.view import View, view_storage
from .loaded import LoadedKernel

if TYPE_CHECKING:
    from .simt import RawKernel

_SOURCE_SUFFIXES = (".cu", ".cuh", ".cpp", ".cc", ".h", ".hpp")

_loading = threading.RLock()
# Never unloaded: the driver would wait for the whole device, and graphs keep bare handles.
_loaded: dict[tuple[Source | bytes, str, int], "LoadedModule"] = {}


def _is_constant(name: str, code: Source | bytes) -> bool:
    """Whether kernels surely cannot write the variable. In doubt they can."""
    text = code_only(code.code) if isinstance(code, Source) else ""
    declaration = rf"\b__(constant|device|managed)__\b([^;(){{}}=]*)\b{re.escape(name)}\s*[\[;=,]"
    found = re.findall(declaration, text)
    return {(space, "__device__" in rest) for space, rest in found} == {("constant", False)}


def _included(code: Source | bytes) -> str:
    if isinstance(code, bytes):
        return ""
    return headers.digest(located(code.code, code.filename), code.options)


class LoadedModule:
    """A module on one device, and what has been asked of it."""

    def __init__(self, code: Source | bytes, context: Context, kernels: tuple[str, ...]) -> None:
        self._code, self._context = code, context
        with reclaim.compiling(), Inside(context):
            if isinstance(code, Source):
                self.module = active().compile_module(code, kernels)
            else:
                self.module = active().load_module(code)
        self._kernels: dict[str, LoadedKernel] = {}
        self._globals: dict[str, View] = {}
        self._used_by_launches: list[tuple[View, bool]] = []

    def kernel(self, name: str) -> LoadedKernel:
        with _loading:
            if name not in self._kernels:
                with reclaim.compiling(), Inside(self._context):
                    function = self.module.function(name)
                    loaded = LoadedKernel(name, function, self._context, self._used_by_launches)
                self._kernels[name] = loaded
            return self._kernels[name]

    def variable(self, name: str) -> View:
        with _loading:
            if name not in self._globals:
                self._globals[name] = self._track(name)
            return self._globals[name]

    def _track(self, name: str) -> View:
        with Inside(self._context):
            address, nbytes = self.module.variable(name)
        storage = foreign_storage(foreign_block(self._context, address, nbytes), self.module)
        view = view_storage(View, storage, address, np.dtype(np.uint8), nbytes)
        constant = _is_constant(name, self._code)
        self._used_by_launches.append((view, not constant))
        # Launches so far left no record on it, so count all that is in flight as its users.
        for mark in busy_marks():
            storage._block.note(mark, not constant)
        return view


def _strings(what: str, given: Iterable[str] | None) -> tuple[str, ...]:
    items = () if given is None else given if isinstance(given, str) else tuple(given)
    if isinstance(items, str) or not all(isinstance(item, str) for item in items):
        raise ArgumentError(f"{what} must be a tuple of strings; got {given!r}")
    return items


def check_from_cupy(raw: object, kind: str) -> None:
    if not isinstance(raw, getattr(sys.modules.get("cupy"), kind, ())):
        raise ArgumentError(f"from_cupy needs a cupy.{kind}; got {raw!r}")


def _read(file: Any, source: Source) -> Source | bytes:
    try:
        if not file.name.lower().endswith(_SOURCE_SUFFIXES):
            return bytes(file.read_bytes())
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise CompileError(f"cannot read {file}: {error.strerror or error}") from error
    beside = (f"-I{file.absolute().parent}",) if isinstance(file, Path) else ()
    return replace(source, code=text, filename=str(file), options=source.options + beside)


class RawModule:
    """CuPy's `RawModule`: CUDA C++ in `code`, or at `path` a `.cu` file, PTX, a cubin or a fatbin.

    It is compiled when first needed, for each device that it is used on.
    """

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
        if jitify:
            raise ArgumentError(
                "jitify is not supported: drop it, and include <cuda/std/...> headers"
            )
        if (code is None) == (path is None) or not isinstance(code, str | None):
            raise ArgumentError("give either code, as a string, or path; from_bytes takes an image")
        if backend not in ("nvrtc", "nvcc"):
            raise ArgumentError(f'backend must be "nvrtc" or "nvcc"; got {backend!r}')
        self._settings = Source(
            code or "",
            _strings("options", options),
            backend,
            bool(translate_cucomplex),
            bool(enable_cooperative_groups),
            _strings("name_expressions", name_expressions),
        )
        self._path = None if path is None else os.fspath(path)
        self._by_device: dict[int, LoadedModule] = {}
        self._code = self._settings if path is None else _read(Path(path), self._settings)

    @classmethod
    def from_bytes(cls, image: bytes, *, enable_cooperative_groups: bool = False) -> "RawModule":
        """A module from PTX, a cubin or a fatbin in memory."""
        if not isinstance(image, bytes | bytearray | memoryview):
            raise ArgumentError(
                f"an image is bytes, and PTX text needs .encode(); got {elements.describe(image)}"
            )
        module = cls("", enable_cooperative_groups=enable_cooperative_groups)
        module._code = bytes(image)
        return module

    @classmethod
    def from_package(cls, package: str, resource: str, **settings: Any) -> "RawModule":
        """A module from a package's data file, with the constructor's keyword settings."""
        module = cls("", **settings)
        module._code = _read(files(package).joinpath(resource), module._settings)
        return module

    @classmethod
    def from_cupy(cls, raw: Any) -> "RawModule":
        """The same code and settings as a `cupy.RawModule`. Its globals are not shared."""
        check_from_cupy(raw, "RawModule")
        return cls(
            raw.code,
            path=raw.file_path,
            options=raw.options,
            backend=raw.backend,
            # CuPy does not tell, and NVRTC cannot read that header without the translation.
            translate_cucomplex=raw.backend == "nvrtc" and "cuComplex.h" in (raw.code or ""),
            enable_cooperative_groups=raw.enable_cooperative_groups,
            name_expressions=raw.name_expressions,
        )

    @property
    def code(self) -> str | None:
        """The source, if there is any."""
        return self._code.code if isinstance(self._code, Source) else None

    @property
    def file_path(self) -> str | None:
        """The file that it was read from, if any."""
        return self._path

    @property
    def options(self) -> tuple[str, ...]:
        """The compiler's options."""
        return self._settings.options

    @property
    def backend(self) -> str:
        """`"nvrtc"` or `"nvcc"`."""
        return self._settings.backend

    @property
    def enable_cooperative_groups(self) -> bool:
        """Whether its kernels are launched cooperatively."""
        return self._settings.enable_cooperative_groups

    @property
    def name_expressions(self) -> tuple[str, ...] | None:
        """The templates that it instantiates."""
        return self._settings.name_expressions or None

    @property
    def module(self) -> Any:
        """CuPy's loaded module on the current device; None on the simulator."""
        return self._on(current_context()).module.native

    def _on(self, context: Context, *kernels: str) -> LoadedModule:
        ordinal = context._ordinal
        with _loading:
            if ordinal not in self._by_device:  # it keeps its globals when a header is edited
                key = self._code, _included(self._code), ordinal
                if key not in _loaded:
                    _loaded[key] = LoadedModule(self._code, context._primary, kernels)
                self._by_device[ordinal] = _loaded[key]
            return self._by_device[ordinal]

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compile and load now, on the current device. Loading waits for the GPU."""
        log = self._on(current_context()).module.log
        if log_stream is not None:
            log_stream.write(log)

    def get_function(self, name: str, signature: str | None = None) -> "RawKernel":
        """The kernel with this name or name expression.

        `signature` is its C parameter list, such as `"const float*, int"`, for an image with no
        source. Without one, every array counts as written and Python scalars are refused.
        """
        from .simt import RawKernel

        kernel = RawKernel._of(self, name, signature)
        # It would work only as the first name that is asked of this code.
        if "<" in name and name not in self._settings.name_expressions:
            raise CompileError(
                f"{name} was not instantiated; make the module with name_expressions=[{name!r}]"
            )
        kernel.compile()
        return kernel

    def get_global(self, name: str, dtype: elements.DTypeLike = None) -> Any:
        """A `__device__` or `__constant__` variable, with which launches are ordered from now on.

        With a `dtype`, a `DeviceBuffer`; without, a `cupy.cuda.MemoryPointer` as in CuPy.
        """
        view = self._on(current_context()).variable(name)
        if dtype is None:
            return view.storage.memptr
        element = elements.device_copy(dtype)
        if view.nbytes % element.itemsize:
            raise ArgumentError(
                f"{name} has {view.nbytes} bytes, which do not divide into {element}"
            )
        return view._derive(DeviceBuffer, element, view.nbytes // element.itemsize)

    def __reduce__(self) -> tuple[Any, ...]:
        code = asdict(self._code) if isinstance(self._code, Source) else self._code
        return pickling.reduced(
            "module", code=code, settings=asdict(self._settings), path=self._path
        )

    def __repr__(self) -> str:
        if isinstance(self._code, bytes):
            return f"<RawModule of {self._path or 'an image'}, {len(self._code)} bytes>"
        return f"<RawModule of {self._code.filename}, {len(self._code.code.splitlines())} lines>"


def _restore(code: dict[str, Any] | bytes, settings: dict[str, Any], path: str | None) -> RawModule:
    module = RawModule("")
    module._code = code if isinstance(code, bytes) else Source(**code)
    module._settings, module._path = Source(**settings), path
    return module


pickling.restorers["module"] = _restore
