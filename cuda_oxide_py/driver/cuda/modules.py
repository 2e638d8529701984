"""Modules on a GPU. One compile gives the code, the signatures and the effects.

Every kernel that is named, or seen in the text, is probed in that compile. If a guessed name breaks
it, the source is compiled again with no guesses, which also keeps the probe out of the user's error
messages. A kernel that was missed gets a compile of its own, which is never loaded.
"""

import contextlib
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import cupy
from cuda.bindings import driver as cu

from ...compat import cupy_private
from ...compiler import fields, images, nvrtc, signature, toolkit
from ...compiler.build import Compiled, compile_source, lower_fields, probe_apart
from ...compiler.cache import cached
from ...compiler.effects import Effects
from ...compiler.names import check_settings, expression_for, non_template_kernels
from ...compiler.parameters import Parameter
from ...compiler.ptx.analysis import analyse
from ...compiler.source import Source
from ...compiler.text import located
from ...errors import CompileError
from ..code import Module
from .driver import check, keep_past_exit
from .functions import CudaFunction

CUDADriverError = cupy.cuda.driver.CUDADriverError

# The results of a load that blame the code and not the device.
_LOAD_FAILURES = {
    1: "the image is not valid",
    200: "the image is not valid",
    209: "the image has no code for this GPU",
    218: "the PTX does not compile",
    221: "the driver's PTX compiler is not installed",
    222: "the PTX is newer than the driver; update the driver, or build a cubin",
    223: "the driver's PTX compiler is switched off",
    300: "the image is not valid",
    500: "the code uses a symbol that it does not define",
}


def compile_module(source: Source, kernels: tuple[str, ...] = ()) -> Module:
    """Compile `source` and load it on the current device. Loading waits for the device.

    `kernels` are names that will be asked for. A wrong one raises only when it is.
    """
    check_settings(source.backend, source.name_expressions)
    known = non_template_kernels(located(source.code, source.filename))
    asked = {expression_for(name, known) or "" for name in kernels} - {""}
    asked |= set(source.name_expressions)
    # With all known kernels probed, kernels of one source share one entry in the cache.
    for probed in dict.fromkeys(map(frozenset, (asked | set(known), asked))):
        if probed:
            with contextlib.suppress(CompileError):  # a fault of the source's is reported below
                return _compile(source, known, sorted(probed))
    return _compile(source, known, [])


def load_module(image: bytes) -> Module:
    """Load PTX, a cubin or a fatbin on the current device. Loading waits for the device."""
    images.validate(image)
    return CudaModule(image)


def _load(image: bytes) -> Any:
    native = cupy.cuda.function.Module()
    try:
        native.load(image)
    except CUDADriverError as error:
        raise _load_failure(error, image) from None
    return native


def _capability() -> int:
    return int(cupy.cuda.Device().compute_capability)


def _architecture(source: Source) -> str:
    """A GPU that is newer than NVRTC gets the newest that it knows, as in CuPy."""
    is_nvcc = source.backend == "nvcc"
    return str(_capability() if is_nvcc else min(_capability(), nvrtc.newest_architecture()))


def _compile(source: Source, known: list[str], probed: list[str]) -> "CudaModule":
    """Compile and load, with a probe for each expression in `probed`."""
    probes = [signature.probe(expression, label) for label, expression in enumerate(probed)]
    is_nvrtc, arch = source.backend == "nvrtc", _architecture(source)
    names = sorted({*source.name_expressions, *probed}) if is_nvrtc else []
    as_ptx = is_nvrtc and (int(arch) < _capability() or toolkit.is_set("CUPY_COMPILE_WITH_PTX"))
    compiled = compile_source(source, arch, names, probes, wants_cubin=not as_ptx)
    image = compiled.cubin or compiled.ptx
    if is_nvrtc and toolkit.is_relocatable(source.options):
        name = f"linked-{arch}-{hashlib.sha256(image).hexdigest()}"
        image = cached(name, lambda: _link(image))
    module = CudaModule(image, source, compiled, known)
    module.symbols.update(compiled.symbols)
    for label, lowered in compiled.probes.items():
        module.signatures[probed[label]] = signature.decode(lowered)
    return module


def _link(image: bytes) -> bytes:
    try:
        return cupy_private.link_with_device_runtime(image)
    except CUDADriverError as error:
        raise _load_failure(error) from None


class CudaModule:
    def __init__(
        self,
        image: bytes,
        source: Source | None = None,
        compiled: Compiled | None = None,
        known: Sequence[str] = (),
    ) -> None:
        self.native = _load(image)
        keep_past_exit(self.native)
        self.log = compiled.log if compiled else ""
        # Both by expression, for as many as the compiler has been asked about.
        self.symbols: dict[str, str] = {}
        self.signatures: dict[str, tuple[Parameter, ...]] = {}
        self._image, self._source, self._compiled = image, source, compiled
        self._known = list(known)
        self._handle = cu.CUmodule(int(self.native.ptr))
        self._name = source.filename if source else "the module"
        self._fields = fields.Lister(self._lower_fields)
        self._functions: dict[str, CudaFunction] = {}
        # The driver's lookup blocks while any thread's launch does, so a launch must not repeat it.
        self._kernel = cache(self._find_kernel)

    def share_variables(self, original: Callable[[], Any]) -> None:
        """Kernels find variables in their own module, so they have to come from that one."""
        if images.guessed_effects(self._image).variables:
            self.native = original()
            keep_past_exit(self.native)
            self._handle = cu.CUmodule(int(self.native.ptr))

    def function(self, name: str) -> CudaFunction:
        symbol, expression = self._kernel(name)
        if symbol not in self._functions:
            native, parameters = self.native.get_function(symbol), None
            if expression in self.signatures:
                parameters = self._fields.complete(expression, self.signatures)
            self._functions[symbol] = CudaFunction(native, parameters)
        return self._functions[symbol]

    def effects(self, name: str) -> Effects:
        symbol, _ = self._kernel(name)
        found = self._compiled.effects(symbol) if self._compiled else self._analysis.get(symbol)
        return found if found and found.is_known else images.guessed_effects(self._image)

    def ptx(self, name: str) -> str | None:
        if self._compiled is None and not images.is_ptx(self._image):
            return None
        text = self._compiled.ptx if self._compiled else self._image.rstrip(b"\0")
        return text.decode(errors="replace") or None

    def ptx_with_lines(self) -> str | None:
        """The same code again, but with the line of source that each instruction came from."""
        source, compiled = self._source, self._compiled
        if source is None or compiled is None or toolkit.is_relocatable(source.options):
            return None if source else self.ptx("")
        source = replace(source, options=(*source.options, "-lineinfo"))
        again = compile_source(source, _architecture(source), list(compiled.symbols))
        return again.ptx.decode(errors="replace") or None

    def registers(self, symbol: str) -> int:
        """Those that each thread of a kernel takes."""
        found = self._find(cu.cuModuleGetFunction, symbol)
        count = cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_NUM_REGS
        return int(check(cu.cuFuncGetAttribute(count, found[0]))) if found else 0

    def symbol(self, name: str) -> str:
        return self._kernel(name)[0]

    @cached_property
    def _analysis(self) -> dict[str, Effects]:
        return analyse(self.ptx("") or "")

    def _lower_fields(self, probes: list[str]) -> str:
        assert self._source is not None  # An image has no signatures to complete.
        return lower_fields(self._source, _architecture(self._source), probes)

    def _find_kernel(self, name: str) -> tuple[str, str]:
        """The symbol and the expression of the kernel that a user calls `name`."""
        expression = self._expression(name)
        if self._source and expression and expression not in self.signatures:
            # With no signature to be had, the driver still knows the sizes.
            with contextlib.suppress(CompileError):
                found = probe_apart(self._source, expression, _architecture(self._source))
                self.symbols[expression], self.signatures[expression] = found
        symbol = self.symbols.get(name, name)
        if not self._find(cu.cuModuleGetFunction, symbol):
            symbol = self.symbols.get(expression, name)
        if not self._find(cu.cuModuleGetFunction, symbol):
            present = [s for s in self.kernel_symbols() if signature.probe_label(s) is None]
            raise CompileError(
                f"{self._name} has no kernel named {name!r}; "
                f"its kernels are: {', '.join(present) or 'none'}"
            )
        return symbol, expression

    def variable(self, name: str) -> tuple[int, int]:
        found = self._find(cu.cuModuleGetGlobal, self.symbols.get(name, name))
        if not found:
            raise CompileError(f"{self._name} has no device variable named {name!r}")
        address, size = found
        return int(address), int(size)

    def kernel_symbols(self) -> list[str]:
        count = check(cu.cuModuleGetFunctionCount(self._handle))
        functions = check(cu.cuModuleEnumerateFunctions(count, self._handle)) if count else []
        return [check(cu.cuFuncGetName(function)).decode() for function in functions]

    def _expression(self, name: str) -> str:
        """C++ for the kernel called `name`, if possible one that is probed already."""
        if name in self.signatures:
            return name
        probed = (each for each in self.signatures if self.symbols.get(each) == name)
        return next(probed, None) or expression_for(name, self._known) or ""

    def _find(self, lookup: Callable[..., tuple[Any, ...]], symbol: str) -> tuple[Any, ...]:
        """What a driver's lookup gives for `symbol`, or nothing."""
        if not (symbol and symbol.isprintable()):
            return ()
        result = lookup(self._handle, symbol.encode())
        if result[0] == cu.CUresult.CUDA_ERROR_NOT_FOUND:
            return ()
        check(result)
        return result[1:]


def _load_failure(error: Any, image: bytes = b"") -> CompileError:
    """The error for a load that the driver refused. Raises if the device is at fault."""
    if error.status not in _LOAD_FAILURES:
        check((cu.CUresult(error.status),))
    log = bytearray(1 << 14)
    if image and error.status in (218, 222):  # CuPy keeps no log, so the failure is repeated
        options = cu.CUjit_option
        keys = [options.CU_JIT_ERROR_LOG_BUFFER, options.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        cu.cuModuleLoadDataEx(image, 2, keys, [log, len(log)])
    details = log.partition(b"\0")[0].decode(errors="replace")
    reason = _LOAD_FAILURES[error.status]
    return CompileError(f"the module did not load: {reason} ({error})\n{details}".strip())
