"""CUDA C++ or a compiled image, and its module on each device.

Equal code is compiled and loaded once for each device, so that running a notebook's cell again
costs nothing. One lock for that would make every thread wait for every compile, so there is one
for each piece of code. Modules are never unloaded: the driver would wait for the whole device, and
graphs keep bare handles to their kernels.
"""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...backends import active, backend
from ...compiler import headers
from ...compiler.effects import Effects
from ...compiler.source import Source
from ...compiler.text import LARGEST_SOURCE, check_size, located
from ...driver.interface import Allocation
from ...errors import ArgumentError, CompileError
from ...memory.block import foreign_block
from ...order.context import Context, ContextGuard
from ...order.history import Mode
from ...order.observer import observers
from ...order.sweeper import sweeper
from ...order.timeline import busy_fences
from ...storage import pickling
from ...support.locks import Lock, Once
from ...support.nesting import brief
from ...views.storage import foreign_storage
from ...views.view import View, view_storage
from ..loaded import LoadedKernel
from ..variables import Variables
from .compile_errors import also_cupys

_SOURCE_SUFFIXES = (".cu", ".cuh", ".cpp", ".cc", ".h", ".hpp")


class LoadedModule:
    """A module on one device, and what has been asked of it."""

    def __init__(
        self,
        code: Source | bytes,
        context: Context,
        kernels: tuple[str, ...],
        original: Callable[[], Any] | None,
    ) -> None:
        self._context = context
        with sweeper.compiling(), ContextGuard(context):
            if isinstance(code, Source):
                if code.backend == "nvrtc":
                    first = headers.unmarked_folders(code.code, code.options)
                    code = replace(code, options=(*first, *code.options))
                self.module = active().compile_module(code, kernels)
            else:
                self.module = active().load_module(code)
            if original is not None:
                self.module.share_variables(original)
        self.code = code
        self._lock = Lock()  # The backend's modules are not safe on several threads at once.
        self._kernels: Once[str, LoadedKernel] = Once()
        self._views: dict[int, View] = {}  # Those of its variables, by address.
        self._placeholders: dict[str, Allocation] = {}
        # Code that cannot be read may use any variable, so it is ordered with all that are out.
        self._handed_out: list[tuple[View, Mode, bool]] = []
        self._guessed: dict[str, str] | None = None  # The modes for such code, once there is any.

    def kernel(self, name: str) -> LoadedKernel:
        return self._kernels.get(name, lambda: self._load(name))

    def effects(self, name: str) -> Effects:
        with self._lock, sweeper.compiling(), ContextGuard(self._context):
            return self.module.effects(name)

    def ptx(self, name: str) -> str | None:
        with self._lock, sweeper.compiling(), ContextGuard(self._context):
            return self.module.ptx(name)

    def variable(self, name: str) -> View:
        """A view for the user."""
        with self._lock, ContextGuard(self._context):
            view = self._view_at(*self.module.variable(name))
            if all(view is not each for each, _, _ in self._handed_out):
                is_read = (self._guessed or {}).get(name) == "read"
                self._handed_out.append((view, Mode.READ if is_read else Mode.WRITE, False))
                # Such code has left no record on it, so all that is in flight counts as a user.
                for fence in busy_fences() if self._guessed else ():
                    view._block.note(fence, self._handed_out[-1][1])
        return view

    def _load(self, name: str) -> LoadedKernel:
        with self._lock, sweeper.compiling(), ContextGuard(self._context):
            function, effects = self.module.function(name), self.module.effects(name)
            variables = self._variables(effects) if effects.variables else None
            is_plain = effects.needs_plain_launch
            kernel = LoadedKernel(name, function, self._context, variables, False, is_plain)
        for observer in list(observers):
            observer.kernel_loaded(self, name)
        return kernel

    def _variables(self, effects: Effects) -> Variables:
        if not effects.is_known:
            self._guessed = dict(effects.variables)
            return Variables(self._handed_out, "write" in self._guessed.values())
        used = [
            (self._view_of(symbol), Mode.WRITE if mode == "write" else Mode.READ, mode == "poll")
            for symbol, mode in effects.variables
        ]
        return Variables(used, False)

    def _view_of(self, symbol: str) -> View:
        """A variable whose address the module keeps to itself gets a byte to be ordered by."""
        with contextlib.suppress(CompileError):
            return self._view_at(*self.module.variable(symbol))
        if symbol not in self._placeholders:
            self._placeholders[symbol] = active().allocate(1, self._context._ordinal)
        return self._view_at(self._placeholders[symbol].ptr, 1)

    def _view_at(self, address: int, nbytes: int) -> View:
        if address not in self._views:
            storage = foreign_storage(foreign_block(self._context, address, nbytes), self)
            self._views[address] = view_storage(View, storage, address, np.dtype("u1"), nbytes)
        return self._views[address]


_loaded: Once[tuple[Source | bytes, object, int, bool], LoadedModule] = Once()


def _strings(what: str, given: Iterable[str] | None) -> tuple[str, ...]:
    items = []
    for item in () if given is None else given:  # A huge range is refused at its first item.
        if isinstance(given, str) or not isinstance(item, str):
            raise ArgumentError(f"{what} must be a tuple of strings; got {brief(given)}")
        items.append(item)
    return tuple(items)


def read_code(file: Any, settings: Source) -> Source | bytes:
    try:
        if not file.name.lower().endswith(_SOURCE_SUFFIXES):
            return bytes(file.read_bytes())
        with file.open("r", encoding="utf-8-sig", errors="replace") as opened:
            text = opened.read(LARGEST_SOURCE + 1)
    except OSError as error:
        raise CompileError(f"cannot read {file}: {error.strerror or error}") from error
    check_size(file, len(text))
    beside = (f"-I{file.absolute().parent}",) if isinstance(file, Path) else ()
    return replace(settings, code=text, filename=str(file), options=settings.options + beside)


class ModuleCode:
    """The code that a `RawModule` shares with its kernels. `settings` is what the user gave."""

    def __init__(self, code: Source | bytes, settings: Source, path: str | None = None) -> None:
        self.code, self.settings, self.path = code, settings, path
        self.original: Callable[[], Any] | None = None  # Loads CuPy's, if it came from there.
        self._by_device: dict[int, LoadedModule] = {}

    @classmethod
    def checked(
        cls,
        code: str | None,
        path: str | None,
        options: Iterable[str],
        backend: str,
        translate_cucomplex: bool,
        enable_cooperative_groups: bool,
        name_expressions: Iterable[str] | None,
        jitify: bool | None,
    ) -> "ModuleCode":
        """From the arguments of CuPy's constructors."""
        if jitify:
            raise ArgumentError(
                "jitify is not supported: drop it, and include <cuda/std/...> headers"
            )
        if (code is None) == (path is None) or not isinstance(code, str | None):
            raise ArgumentError("give either code, as a string, or path; from_bytes takes an image")
        if backend not in ("nvrtc", "nvcc"):
            raise ArgumentError(f'backend must be "nvrtc" or "nvcc"; got {brief(backend)}')
        settings = Source(
            code or "",
            _strings("options", options),
            backend,
            bool(translate_cucomplex),
            bool(enable_cooperative_groups),
            _strings("name_expressions", name_expressions),
        )
        return cls(settings if path is None else read_code(Path(path), settings), settings, path)

    @property
    def text(self) -> str | None:
        return self.code.code if isinstance(self.code, Source) else None

    def on(self, context: Context, *kernels: str) -> LoadedModule:
        """The module on a context's device. It stays the same when a header is edited later."""
        code, ordinal = self.code, context._ordinal
        if ordinal not in self._by_device:
            included: object = None
            if isinstance(code, Source):  # With no digest, it shares its module with no other.
                included = headers.digest(located(code.code, code.filename), code.options) or self
            load = partial(LoadedModule, code, context._primary, kernels, self.original)
            # The stand-in's modules are ours already, and so share their variables unasked.
            is_cupys = self.original is not None and backend() == "cuda"
            try:
                loaded = _loaded.get((code, included, ordinal, is_cupys), load)
            except CompileError as error:
                settings = self.settings
                raise also_cupys(
                    error, settings.code, settings.filename, settings.options
                ) from None
            self._by_device.setdefault(ordinal, loaded)
        return self._by_device[ordinal]

    def compile(self, context: Context, log_stream: Any) -> None:
        log = self.on(context).module.log
        if log_stream is not None:
            log_stream.write(log)

    def __reduce__(self) -> tuple[Any, ...]:
        """It comes back as a `RawModule`, which is how the format has it."""
        code = asdict(self.code) if isinstance(self.code, Source) else self.code
        return pickling.reduced("module", code=code, settings=asdict(self.settings), path=self.path)


class HasCode:
    """The attributes that CuPy's kernels and modules both have."""

    _module: ModuleCode

    @property
    def code(self) -> str | None:
        """The source, if there is any."""
        return self._module.text

    @property
    def file_path(self) -> str | None:
        """The file that it was read from, if any."""
        return self._module.path

    @property
    def options(self) -> tuple[str, ...]:
        """The compiler's options."""
        return self._module.settings.options

    @property
    def backend(self) -> str:
        """`"nvrtc"` or `"nvcc"`."""
        return self._module.settings.backend

    @property
    def enable_cooperative_groups(self) -> bool:
        """Whether every launch is cooperative."""
        return self._module.settings.enable_cooperative_groups
