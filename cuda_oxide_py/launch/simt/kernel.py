"""`RawKernel`: CuPy's, with checks, ordering and lifetimes."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TextIO

from ...compat.cupy_private import kernel_settings
from ...compat.torch_private import hide_from_dynamo, seen_by_dynamo
from ...compiler.effects import Effects
from ...compiler.parameters import Parameter
from ...compiler.signature import parse_signature
from ...driver.code import Geometry
from ...errors import ArgumentError, LaunchError
from ...interop.libraries import check_from_cupy
from ...order.context import Context, ContextGuard, current_context
from ...storage import pickling
from ...support.nesting import brief
from ...typing import Arrays, Dims, StreamLike
from ..checks import about_kernel
from ..config import LaunchConfig, LaunchContract, dimensions
from ..launcher import fast_calls
from ..loaded import Code, LoadedKernel
from ..prepared import Launch, check_preparable
from ..reporting import reporting
from ..torch_ops import key_for, record_or_launch
from .loading import HasCode, ModuleCode
from .packing import SimtLauncher

if TYPE_CHECKING:
    import cupy

# What `ModuleCode.checked` takes after the code, by CuPy's names.
_SETTINGS = (
    "file_path",
    "options",
    "backend",
    "translate_cucomplex",
    "enable_cooperative_groups",
    "name_expressions",
    "jitify",
)


class _Attribute:
    """One of the driver's attributes of a kernel, on the current device."""

    def __init__(self, doc: str, settable: bool = False) -> None:
        self.__doc__, self._settable = doc, settable

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, kernel: "RawKernel", owner: type | None = None) -> int:
        return self if kernel is None else kernel.attributes[self._name]

    def __set__(self, kernel: "RawKernel", value: int) -> None:
        if not self._settable:
            raise AttributeError(f"{self._name} is fixed by the compiler")
        with about_kernel(kernel.name):
            kernel._loaded().set_attribute(self._name, value)


def _load(module: ModuleCode, name: str, context: Context) -> LoadedKernel:
    return module.on(context, name).kernel(name)


@fast_calls
class RawKernel(SimtLauncher, HasCode):
    """A CUDA C++ kernel, made as in CuPy and compiled when first needed.

    `kernel(grid, block, args, *, shared_mem=0, stream=None, read=(), write=())` checks the
    arguments against the compiler's signature and enqueues. What the compiled code does with a
    pointer makes it a read or a write; `read` and `write` name arrays that it reaches through other
    pointers. The call also takes `programmatic_dependent_launch`, as `LaunchConfig` does.

    A call does not wait, except that the first loads the kernel, which waits for the GPU. Before
    anything is enqueued it raises `CompileError`, `ArgumentError` for an argument that does not
    fit, `LaunchError` for a shape that does not, or `BorrowError`.
    """

    _constant_positions: tuple[int, ...] = ()

    def __init__(
        self,
        code: str,
        name: str,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        *,
        enable_cooperative_groups: bool = False,
        jitify: bool | None = None,
    ) -> None:
        templates = [name] if isinstance(name, str) and "<" in name else None
        settings = options, backend, translate_cucomplex, enable_cooperative_groups
        module = ModuleCode.checked(code, None, *settings, templates, jitify)
        self._bind(module, name, None)

    def _bind(self, module: ModuleCode, name: str, signature: str | None) -> None:
        if not isinstance(name, str) or not name:
            raise ArgumentError(f"a kernel's name is a string that is not empty; got {brief(name)}")
        hide_from_dynamo()
        self._module, self._signature, self._key = module, signature, key_for(self)
        self._declared = None if signature is None else parse_signature(signature)
        self._code = Code(partial(_load, module, name))
        super().__init__(name, self._code, module.settings.enable_cooperative_groups)

    @classmethod
    def _of(cls, module: ModuleCode, name: str, signature: str | None) -> "RawKernel":
        kernel = cls.__new__(cls)
        kernel._bind(module, name, signature)
        return kernel

    @classmethod
    def from_cupy(cls, raw: Any) -> "RawKernel":
        """The same kernel as a `cupy.RawKernel`, with the same module variables."""
        check_from_cupy(raw, "RawKernel")
        state = kernel_settings(raw)
        settings: list[Any] = [state.get(name) for name in _SETTINGS]
        module = ModuleCode.checked(state["code"] or None, *settings)
        module.original = lambda: raw.kernel.module
        return cls._of(module, state["name"], None)

    @seen_by_dynamo
    def __call__(
        self,
        grid: Dims,
        block: Dims,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: StreamLike = None,
        read: Arrays = (),
        write: Arrays = (),
        programmatic_dependent_launch: bool = False,
    ) -> None:
        options = stream, read, write, programmatic_dependent_launch
        record_or_launch(self, [grid, block, shared_mem], args, options)

    def _describe(self, examples: tuple[Any, ...]) -> tuple[object, list[object] | None]:
        """For `torch_ops`: what tells it from other kernels, and the examples that it writes."""
        context = current_context()
        written = self._signature_in(context).written_among(examples)
        has_more = any(mode != "read" for _, mode in self._effects(context).variables)
        identity = self._module.code, self.ptx, self._name, self._signature
        return identity, None if has_more else written

    def _loaded(self, context: Context | None = None) -> LoadedKernel:
        return self._code.on(context or current_context())

    def _parameters(self, context: Context) -> tuple[Parameter, ...]:
        found = self._loaded(context).function.parameters
        if self._declared is None:
            return found
        sizes, declared = ([each.nbytes for each in side] for side in (found, self._declared))
        if sizes != declared:
            raise ArgumentError(
                f"{self._name}: the signature {self._signature!r} has parameters of {declared} "
                f"bytes, but the kernel's have {sizes}"
            )
        return self._declared

    def _effects(self, context: Context) -> Effects:
        return self._module.on(context, self._name).effects(self._name)

    @property
    @reporting
    def modes(self) -> tuple[Literal["read", "write"] | None, ...]:
        """What its code does with each pointer parameter, and None for any other. It compiles."""
        return tuple(self._signature_in(current_context()).modes)

    @property
    @reporting
    def ptx(self) -> str | None:
        """The PTX of its module. It compiles. None for a cubin, or if NVRTC is not installed."""
        return self._module.on(current_context(), self._name).ptx(self._name)

    @property
    def name(self) -> str:
        """The kernel's name or name expression."""
        return self._name

    @property
    @reporting
    def kernel(self) -> "cupy.cuda.Function | None":
        """CuPy's loaded function on the current device; None on the simulator."""
        return self._loaded().function.native

    @property
    @reporting
    def signature(self) -> str:
        """The parameter list that launches are checked against. Compiles if need be."""
        return ", ".join(map(str, self._parameters(current_context())))

    @property
    @reporting
    def attributes(self) -> dict[str, int]:
        """All the attributes below, by name."""
        return self._loaded().attributes()

    max_threads_per_block = _Attribute("The most threads that a block of it can have.")
    shared_size_bytes = _Attribute("Its static shared memory.")
    const_size_bytes = _Attribute("Its constant memory.")
    local_size_bytes = _Attribute("The local memory of each thread.")
    num_regs = _Attribute("The registers of each thread.")
    ptx_version = _Attribute("The virtual architecture, as 10 * major + minor.")
    binary_version = _Attribute("The real architecture, as 10 * major + minor.")
    cache_mode_ca = _Attribute("Whether it was compiled with `-Xptxas --dlcm=ca`.")
    max_dynamic_shared_size_bytes = _Attribute("Raised by any launch that needs more.", True)
    preferred_shared_memory_carveout = _Attribute("The percentage of L1 to use as shared.", True)

    @reporting
    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compile and load now, on the current device, or raise `CompileError`.

        Loading waits for the GPU.
        """
        self._parameters(current_context())
        self._module.compile(current_context(), log_stream)

    def _geometry(self, config: LaunchConfig) -> Geometry:
        if config.block is None:
            raise LaunchError(f"{self._name}: a SIMT launch needs a block, as in block=256")
        return Geometry(
            dimensions("grid", config.grid),
            dimensions("block", config.block),
            config.shared_mem,
            None if config.cluster is None else dimensions("cluster", config.cluster),
            bool(config.cooperative or self.enable_cooperative_groups),
            bool(config.programmatic_dependent_launch),
        )

    @reporting
    def prepare(
        self,
        config: LaunchConfig,
        contract: LaunchContract | None = None,
        *,
        read: Arrays = (),
        write: Arrays = (),
    ) -> Launch:
        """Compile, and check `config` against the contract, the kernel and the device, once.

        Raises `LaunchError` if it does not fit. Loading waits for the GPU.
        """
        check_preparable(self._name, config, contract, len(self._parameters(current_context())))
        geometry = self._geometry(config)
        self._loaded().check(current_context(), geometry, contract)
        return Launch(self, config, geometry, contract, read, write)

    def _ask(self, config: LaunchConfig) -> tuple[LoadedKernel, Geometry]:
        """The kernel, and a shape that the driver accepts. No answer depends on the grid."""
        check_preparable(self._name, config)
        loaded, geometry = self._loaded(), self._geometry(config)
        loaded.check(current_context(), geometry._replace(grid=(0, 0, 0)))
        cluster = geometry.cluster or loaded.limits.required_cluster
        x, y, z = cluster or (1, 1, 1)
        return loaded, geometry._replace(grid=(16 * x, y, z), cluster=cluster)

    def active_blocks(self, block: Dims, shared_mem: int = 0) -> int:
        """How many such blocks one multiprocessor runs at a time."""
        loaded, geometry = self._ask(LaunchConfig(1, block, shared_mem))
        with ContextGuard(current_context()):
            return loaded.function.active_blocks(math.prod(geometry.block), geometry.shared_mem)

    def suggested_block_size(self, shared_mem: int = 0) -> int:
        """The threads per block that give the best occupancy."""
        loaded, geometry = self._ask(LaunchConfig(1, 1, shared_mem))
        with ContextGuard(current_context()):
            return loaded.function.suggested_block(geometry.shared_mem)

    def largest_cluster(self, config: LaunchConfig) -> int:
        """The most blocks that a cluster can have with this block and shared memory; 0 if none."""
        loaded, geometry = self._ask(config)
        if not current_context()._properties.cluster_launch:
            return 0
        with ContextGuard(current_context()):
            return loaded.function.largest_cluster(geometry)

    def active_clusters(self, config: LaunchConfig) -> int:
        """How many of the config's clusters the device runs at a time; 0 if they are too large."""
        loaded, geometry = self._ask(config)
        if geometry.cluster is None:
            raise LaunchError(f"{self._name}: active_clusters needs a config with a cluster")
        if math.prod(geometry.cluster) > self.largest_cluster(config):
            return 0
        with ContextGuard(current_context()):
            return loaded.function.active_clusters(geometry)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"module": self._module, "name": self._name, "signature": self._signature}
        return pickling.reduced("kernel", **state)

    @classmethod
    def _unpickle(cls, module: Any, name: str, signature: str | None) -> "RawKernel":
        # A pickle gives a `RawModule`, and `copy.copy` passes the `ModuleCode` itself.
        return cls._of(getattr(module, "_module", module), name, signature)

    def __repr__(self) -> str:
        return f"<RawKernel {self._name}>"
