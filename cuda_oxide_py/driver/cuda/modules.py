"""Modules on a GPU: CuPy compiles and loads them, and the same compile reports signatures.

Every kernel that is named, or seen in the text, is probed in that one compile. If a guessed name
breaks it, the source is compiled again with no guesses, which also keeps the probe out of the
user's error messages. A kernel that was missed gets a compile of its own, in probe.py.
"""

import contextlib
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import cupy
from cuda.bindings import driver as cu
from cupy.cuda.compiler import CompileException, compile_using_nvrtc

from ...compat import cupy_private
from ...compiler import fields, headers, images, signature, variables
from ...compiler.names import check_settings, expression_for, non_template_kernels
from ...compiler.parameters import Parameter
from ...compiler.text import located
from ...errors import CompileError
from ..code import Module, Source
from . import nvcc, toolkit
from .driver import check, keep_past_exit
from .functions import CudaFunction
from .probe import definitions, full_text, lower_fields, probe_apart, references, with_cupys_complex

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
    # With all known kernels probed, kernels of one source share one entry in CuPy's cache.
    for probed in dict.fromkeys(map(frozenset, (asked | set(known), asked))):
        if probed:
            with contextlib.suppress(CompileError):  # a fault of the source's is reported below
                return _compile(source, known, sorted(probed))
    return _compile(source, known, [])


def load_module(image: bytes) -> Module:
    """Load PTX, a cubin or a fatbin on the current device. Loading waits for the device."""
    images.validate(image)
    return CudaModule(_load(image), image)


def _load(image: bytes) -> Any:
    native = cupy.cuda.function.Module()
    try:
        native.load(image)
    except CUDADriverError as error:
        raise _load_failure(error, image) from None
    return native


def _compile(source: Source, known: list[str], probed: list[str]) -> "CudaModule":
    """Compile and load, with a probe for each expression in `probed`."""
    text = full_text(source, signature.PRELUDE if probed else "")
    probes = [signature.probe(expression, label) for label, expression in enumerate(probed)]
    names = None
    if source.backend == "nvrtc":
        names = sorted({*source.name_expressions, *probed, *probes}) or None
    else:  # The probes are then found by their labels.
        text += definitions(source, probes)
    arch = toolkit.specific_architecture(source.options)
    symbols: dict[str, str]
    if source.backend == "nvcc" and (arch or not headers.may_cache(text)):
        cubin = specific_cubin(source, text, arch or cupy_private.current_architecture())
        native, symbols, log = _load(cubin), {}, ""
    else:
        native, symbols, log = _compile_with_cupy(source, text, names)
    module = CudaModule(native, source, known, log)
    module.symbols.update(symbols)
    for lowered in module.symbols.values() if names else module.kernel_symbols():
        if (label := signature.probe_label(lowered)) is not None:
            module.signatures[probed[label]] = signature.decode(lowered)
    return module


def _cupys_options(source: Source) -> list[str]:
    """What CuPy adds to the user's options, for a compile that goes around its cache."""
    standard = f"-std={toolkit.standard(source.options)}"
    return [*toolkit.include_options(source.backend), standard, "-ftz=true"]


def specific_cubin(source: Source, text: str, arch: str) -> bytes:
    """What CuPy would have nvcc build, but for a target such as `"90a"` alone."""
    options = [*toolkit.without_architecture(source.options), *_cupys_options(source)]
    try:
        return nvcc.build(with_cupys_complex(source, text), options, arch, "cubin")
    except CompileError as error:
        raise _compile_failure(str(error), source) from None


def _compile_with_cupy(
    source: Source, text: str, names: list[str] | None
) -> tuple[Any, dict[str, str], str]:
    """The loaded module, the symbol of each of `names`, and the compiler's log."""
    log = io.StringIO()
    try:
        # Only CuPy's cached compile links. The stamp keeps it from finding an old entry.
        if headers.may_cache(text) or toolkit.is_relocatable(source.options):
            raw = cupy_private.original("RawModule")(
                code=text,
                options=(*source.options, *toolkit.own_includes(source.backend)),
                backend=source.backend,
                translate_cucomplex=source.translate_cucomplex,
                enable_cooperative_groups=source.enable_cooperative_groups,
                name_expressions=names,
            )
            native = cupy_private.compile_and_load(raw, log)
            symbols = native.mapping
        else:
            text = with_cupys_complex(source, text)
            options = *source.options, *_cupys_options(source)
            cubin, symbols = compile_using_nvrtc(
                text, options, name_expressions=names, log_stream=log
            )
            native = _load(cubin)
    except CompileException as error:
        raise _compile_failure(error.get_message(), source) from None
    except UnicodeDecodeError as error:  # CuPy decodes the log, which quotes lines of headers.
        quoted = error.object.decode(errors="backslashreplace")
        cause = "NVRTC has a message about a header that is not UTF-8; save the header as UTF-8"
        raise _compile_failure(f"{cause}\n{quoted}", source) from None
    except CUDADriverError as error:
        raise _load_failure(error) from None
    return native, symbols or {}, _tidy(log.getvalue(), source)


class CudaModule:
    def __init__(
        self, native: Any, code: Source | bytes, known: Sequence[str] = (), log: str = ""
    ) -> None:
        keep_past_exit(native)
        self.native = native
        self.log = log
        # Both by expression, for as many as the compiler has been asked about.
        self.symbols: dict[str, str] = {}
        self.signatures: dict[str, tuple[Parameter, ...]] = {}
        self._code = code
        self._known = list(known)
        self._handle = cu.CUmodule(int(native.ptr))
        self._name = code.filename if isinstance(code, Source) else "the module"
        self._fields = fields.Lister(self._lower_fields)
        self._references: variables.References | None = None
        self._functions: dict[str, CudaFunction] = {}

    def function(self, name: str) -> CudaFunction:
        symbol, expression = self._kernel(name)
        if symbol not in self._functions:
            native, parameters = self.native.get_function(symbol), None
            if expression in self.signatures:
                parameters = self._fields.complete(expression, self.signatures)
            self._functions[symbol] = CudaFunction(native, parameters)
        return self._functions[symbol]

    def variables_of(self, name: str) -> dict[str, bool]:
        symbol, _ = self._kernel(name)
        if self._references is None:
            self._references = self._read_references()
        return self._references.named_by(symbol)

    def _read_references(self) -> variables.References:
        if isinstance(self._code, bytes):
            return variables.in_image(self._code)
        kernels = sorted({*self._code.name_expressions, *self.signatures})
        return references(self._code, cupy_private.current_architecture(), kernels)

    def _lower_fields(self, probes: list[str]) -> str:
        assert isinstance(self._code, Source)  # An image has no signatures to complete.
        return lower_fields(self._code, cupy_private.current_architecture(), probes)

    def _kernel(self, name: str) -> tuple[str, str]:
        """The symbol and the expression of the kernel that a user calls `name`."""
        expression = self._expression(name)
        if isinstance(self._code, Source) and expression and expression not in self.signatures:
            # With no signature to be had, the driver still knows the sizes.
            with contextlib.suppress(CompileError):
                found = probe_apart(self._code, expression, cupy_private.current_architecture())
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


def _compile_failure(output: str, source: Source) -> CompileError:
    if source.backend == "nvrtc":  # A mark is at fault only where NVRTC itself has met it.
        headers.check_saved(re.findall(r"^(.+)\(1\): .*unrecognized token", output, re.MULTILINE))
    return CompileError(f"{source.filename} did not compile:\n{_tidy(output, source)}")


def _tidy(log: str, source: Source) -> str:
    """A compiler's output without its command, and the names of its scratch files."""
    log = log.rpartition("stdout/stderr: \n")[2].replace("#pragma nv_mangled_name", " " * 23)
    log = re.sub(r"__nv_name_map\(\d+\)", "name expression", log)
    return re.sub(r'[^"\s]*[0-9a-f]{32}(?:\.cubin)?\.cu', lambda _: source.filename, log).strip()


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
