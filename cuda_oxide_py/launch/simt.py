"""`RawKernel`: CuPy's, with checks, ordering and lifetimes."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, TextIO

from ..backend.code import Geometry
from ..compiler.parameters import Parameter
from ..compiler.signature import parse_signature
from ..errors import ArgumentError, LaunchError
from ..runtime.context import Context, current_context
from ..runtime.timeline import Inside
from ..storage import pickling
from .checks import about_kernel
from .config import Dims, LaunchConfig, LaunchContract, dimensions
from .launcher import Code, fast_calls
from .loaded import LoadedKernel
from .module import RawModule, check_from_cupy
from .prepared import Launch, check_preparable
from .simt_launcher import SimtLauncher

_SETTINGS = (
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


def _load(module: RawModule, name: str, context: Context) -> LoadedKernel:
    return module._on(context, name).kernel(name)


@fast_calls
class RawKernel(SimtLauncher):
    """A CUDA C++ kernel, made as in CuPy and compiled when first needed.

    `kernel(grid, block, args, *, shared_mem=0, stream=None, read=(), write=())` checks the
    arguments against the compiler's signature and enqueues. A `const T*` is a read and a `T*` a
    write; `read` and `write` name arrays that it reaches through other pointers.
    """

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
        module = RawModule(
            code,
            options=options,
            backend=backend,
            translate_cucomplex=translate_cucomplex,
            enable_cooperative_groups=enable_cooperative_groups,
            name_expressions=[name] if isinstance(name, str) and "<" in name else None,
            jitify=jitify,
        )
        self._bind(module, name, None)

    def _bind(self, module: RawModule, name: str, signature: str | None) -> None:
        if not isinstance(name, str) or not name:
            raise ArgumentError(f"a kernel's name is a string that is not empty; got {name!r}")
        self._module, self._name, self._signature = module, name, signature
        self._declared = None if signature is None else parse_signature(signature)
        self._cooperative = module.enable_cooperative_groups
        self._code = Code(partial(_load, module, name))

    @classmethod
    def _of(cls, module: RawModule, name: str, signature: str | None) -> "RawKernel":
        kernel = cls.__new__(cls)
        kernel._bind(module, name, signature)
        return kernel

    @classmethod
    def from_cupy(cls, raw: Any) -> "RawKernel":
        """The same kernel as a `cupy.RawKernel`."""
        check_from_cupy(raw, "RawKernel")
        state = raw.__getstate__()
        settings = {name: state.get(name) for name in _SETTINGS}
        module = RawModule(state["code"] or None, path=state["file_path"], **settings)
        return cls._of(module, state["name"], None)

    def _loaded(self, context: Context | None = None) -> LoadedKernel:
        return self._code.entry(context or current_context())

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

    @property
    def name(self) -> str:
        """The kernel's name or name expression."""
        return self._name

    @property
    def code(self) -> str | None:
        """The source, if there is any."""
        return self._module.code

    @property
    def file_path(self) -> str | None:
        """The file that it was read from, if any."""
        return self._module.file_path

    @property
    def options(self) -> tuple[str, ...]:
        """The compiler's options."""
        return self._module.options

    @property
    def backend(self) -> str:
        """`"nvrtc"` or `"nvcc"`."""
        return self._module.backend

    @property
    def enable_cooperative_groups(self) -> bool:
        """Whether every launch is cooperative."""
        return self._cooperative

    @property
    def kernel(self) -> Any:
        """CuPy's loaded function on the current device; None on the simulator."""
        return self._loaded().function.native

    @property
    def signature(self) -> str:
        """The parameter list that launches are checked against. Compiles if need be."""
        return ", ".join(map(str, self._parameters(current_context())))

    @property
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

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compile and load now, on the current device. Loading waits for the GPU."""
        self._parameters(current_context())
        self._module.compile(log_stream)

    def _geometry(self, config: LaunchConfig) -> Geometry:
        if config.block is None:
            raise LaunchError(f"{self._name}: a SIMT launch needs a block, as in block=256")
        return Geometry(
            dimensions("grid", config.grid),
            dimensions("block", config.block),
            config.shared_mem,
            None if config.cluster is None else dimensions("cluster", config.cluster),
            bool(config.cooperative or self._cooperative),
        )

    def prepare(
        self,
        config: LaunchConfig,
        contract: LaunchContract | None = None,
        *,
        read: object = (),
        write: object = (),
    ) -> Launch:
        """Compile, and check `config` against the contract, the kernel and the device, once."""
        check_preparable(self._name, config, contract, len(self._parameters(current_context())))
        launch = Launch(self, config, self._geometry(config), contract, read, write)
        launch._check(self._loaded(), current_context())
        return launch

    def _ask(self, config: LaunchConfig) -> tuple[LoadedKernel, Geometry]:
        """The kernel, and a shape that the driver accepts. No answer depends on the grid."""
        check_preparable(self._name, config)
        loaded, geometry = self._loaded(), self._geometry(config)
        loaded.check(current_context(), geometry._replace(grid=(0, 0, 0)), None)
        cluster = geometry.cluster or loaded.limits.required_cluster
        x, y, z = cluster or (1, 1, 1)
        return loaded, geometry._replace(grid=(16 * x, y, z), cluster=cluster)

    def active_blocks(self, block: Dims, shared_mem: int = 0) -> int:
        """How many such blocks one multiprocessor runs at a time."""
        loaded, geometry = self._ask(LaunchConfig(1, block, shared_mem))
        with Inside(current_context()):
            return loaded.function.active_blocks(math.prod(geometry.block), geometry.shared_mem)

    def suggested_block_size(self, shared_mem: int = 0) -> int:
        """The threads per block that give the best occupancy."""
        loaded, geometry = self._ask(LaunchConfig(1, 1, shared_mem))
        with Inside(current_context()):
            return loaded.function.suggested_block(geometry.shared_mem)

    def largest_cluster(self, config: LaunchConfig) -> int:
        """The most blocks that a cluster can have with this block and shared memory; 0 if none."""
        loaded, geometry = self._ask(config)
        if not current_context()._properties.cluster_launch:
            return 0
        with Inside(current_context()):
            return loaded.function.largest_cluster(geometry)

    def active_clusters(self, config: LaunchConfig) -> int:
        """How many of the config's clusters the device runs at a time; 0 if they are too large."""
        loaded, geometry = self._ask(config)
        if geometry.cluster is None:
            raise LaunchError(f"{self._name}: active_clusters needs a config with a cluster")
        if math.prod(geometry.cluster) > self.largest_cluster(config):
            return 0
        with Inside(current_context()):
            return loaded.function.active_clusters(geometry)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"module": self._module, "name": self._name, "signature": self._signature}
        return pickling.reduced("kernel", **state)

    def __repr__(self) -> str:
        return f"<RawKernel {self._name}>"


pickling.restorers["kernel"] = RawKernel._of
