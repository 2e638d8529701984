"""The simulator's SIMT modules and kernels."""

import contextlib
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...compiler.build import Compiled
from ...compiler.effects import COMPILERS_OWN, Effects
from ...compiler.fields import Lister
from ...compiler.names import check_settings, expression_for
from ...compiler.parameters import Parameter
from ...compiler.signature import decode
from ...compiler.source import Source
from ...driver.code import Geometry, Module
from ...errors import CompileError
from ..function import LARGEST_CLUSTER, MULTIPROCESSORS, OPT_IN_SHARED, Fault, SimFunction
from .build import Library, build
from .kernel import CompiledKernel
from .probe import lower_fields
from .verdict import compile_for_a_gpu

_MOST_PARAMETER_BYTES = 32764
_unchecked: set[Source] = set()


def unchecked_modules() -> int:
    """How many sources have been built with no verdict from a GPU's compiler."""
    return len(_unchecked)


def compile_module(source: Source, kernels: tuple[str, ...] = ()) -> Module:
    """Compile and load `source`, with its own copy of every `__device__` variable.

    `kernels` are names that will be asked for. A wrong one raises only when it is.
    """
    check_settings(source.backend, source.name_expressions)
    try:
        library = _build(source, kernels)
    except CompileError:
        # A GPU's compiler has the first word, as its refusal is what the user must fix.
        compile_for_a_gpu(source, source.name_expressions)
        raise
    module = SimtModule(source, library)
    # The compile that gives the kernels' effects usually gives the verdict too.
    if not (module.for_a_gpu() or compile_for_a_gpu(source, source.name_expressions)):
        _unchecked.add(source)
    return module


def _build(source: Source, kernels: tuple[str, ...]) -> Library:
    # Plain names are found in the text anyway.
    wanted = [expression_for(name, []) for name in kernels if not name.isidentifier()]
    if extra := [expression for expression in wanted if expression]:
        with contextlib.suppress(CompileError):  # a fault of the source's is reported below
            return build(source, [*source.name_expressions, *extra])
    return build(source, source.name_expressions)


class SimtModule:
    native: Any = None

    def __init__(self, source: Source, library: Library) -> None:
        self.log = library.log
        self._source = source
        self._library = library
        self._functions: dict[str, SimtFunction] = {}
        self._signatures = {each: decode(entry[2]) for each, entry in library.entries.items()}
        self._compiled: dict[tuple[str, ...], Compiled | None] = {}  # By the kernels that it has.
        self._fields = Lister(partial(lower_fields, source))

    def share_variables(self, original: Callable[[], Any]) -> None:
        """With no GPU, CuPy has loaded no module."""

    def function(self, name: str) -> "SimtFunction":
        symbol = self._kernel_symbol(name)
        if symbol not in self._functions:
            call, expression = self._caller(symbol)
            parameters = self._fields.complete(expression, self._signatures)
            self._functions[symbol] = SimtFunction(name, symbol, self._library, call, parameters)
        return self._functions[symbol]

    def effects(self, name: str) -> Effects:
        compiled, symbol = self._kernel_for_a_gpu(name)
        if compiled is not None and (found := compiled.effects(symbol)).is_known:
            return found
        # With no PTX, all that is known is whether the kernel uses any variable.
        contents = self._library.contents
        variables = [each for each in contents["variables"] if not COMPILERS_OWN.match(each)]
        used = contents["kernels"][self._kernel_symbol(name)]["module_variables"]
        if used.keys().isdisjoint(variables):
            return Effects()
        return Effects(variables=tuple((each, "write") for each in variables))

    def ptx(self, name: str) -> str | None:
        compiled, _ = self._kernel_for_a_gpu(name)
        return compiled and compiled.ptx.decode(errors="replace")

    def for_a_gpu(self, *expressions: str) -> Compiled | None:
        """What a GPU's compiler makes of the known kernels and these, if it can."""
        names = tuple(sorted({*self._library.entries, *expressions}))
        if names not in self._compiled:
            try:
                self._compiled[names] = compile_for_a_gpu(self._source, names)
            except CompileError:
                self._compiled[names] = None
        return self._compiled[names]

    def _kernel_for_a_gpu(self, name: str) -> tuple[Compiled | None, str]:
        """The same for one kernel, with its symbol there."""
        _, expression = self._caller(self._kernel_symbol(name))
        compiled = self.for_a_gpu(expression)
        return compiled, compiled.symbols[expression] if compiled else ""

    def _kernel_symbol(self, name: str) -> str:
        library = self._library
        symbol = self._symbol(name)
        if symbol not in library.contents["kernels"]:
            symbol = self._symbol(expression_for(name, list(library.entries)) or name)
        if symbol not in library.contents["kernels"]:
            known = ", ".join(library.contents["kernels"]) or "none"
            raise CompileError(
                f"{self._source.filename} has no kernel named {name!r}; its kernels are: {known}"
            )
        return symbol

    def variable(self, name: str) -> tuple[int, int]:
        symbol = self._symbol(name)
        size = self._library.contents["variables"].get(symbol)
        if size is None:
            raise CompileError(f"{self._source.filename} has no device variable named {name!r}")
        return self._library.addresses[symbol], size

    def _symbol(self, name: str) -> str:
        entry = self._library.entries.get(name)
        return entry[0] if entry else name

    def _caller(self, symbol: str) -> tuple[int, str]:
        """The code that passes arguments to a kernel, and the kernel's expression."""
        library = self._library
        for expression, (kernel, caller, _) in library.entries.items():
            if kernel == symbol:
                return library.addresses[caller], expression
        # An overload or an explicit instantiation. A second build supplies only the caller.
        expression = expression_for(symbol, []) or symbol
        library = build(self._source, [expression])
        _, caller, probe = library.entries[expression]
        self._signatures[expression] = decode(probe)
        return library.addresses[caller], expression


class SimtFunction(SimFunction):
    def __init__(
        self, name: str, symbol: str, library: Library, call: int, parameters: Sequence[Parameter]
    ) -> None:
        kernel = library.contents["kernels"][symbol]
        x, y, z = kernel["cluster"]
        super().__init__(
            name,
            parameters,
            static_shared=kernel["shared"],
            max_threads=kernel["max_threads"],
            required_cluster=(x, y, z) if x else None,
        )
        self._sizes = [parameter.nbytes for parameter in self.parameters]
        if sum(self._sizes) > _MOST_PARAMETER_BYTES:
            raise CompileError(
                f"the parameters of kernel {name!r} take {sum(self._sizes)} bytes, "
                f"and the limit is {_MOST_PARAMETER_BYTES}"
            )
        self._compiled = CompiledKernel(name, symbol, library, call, self.parameters)

    def run(self, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        if geometry.cluster is None and self.required_cluster:
            geometry = geometry._replace(cluster=self.required_cluster)
        threads, cluster = math.prod(geometry.block), geometry.cluster or (1, 1, 1)
        # The launch layer explains such mistakes. Here they would overrun the scheduler's tables.
        if not (
            0 < threads <= 1024
            and 0 < math.prod(cluster) <= LARGEST_CLUSTER
            and 0 <= geometry.shared_mem <= OPT_IN_SHARED
            and not any(blocks % each for blocks, each in zip(geometry.grid, cluster, strict=True))
            and [len(argument) for argument in arguments] == self._sizes
        ):
            raise Fault(f"kernel {self.name!r} cannot run with these arguments and {geometry}")
        if all(geometry.grid):
            resident = MULTIPROCESSORS * self.active_blocks(threads, geometry.shared_mem)
            self._compiled.launch(geometry, arguments, resident)
