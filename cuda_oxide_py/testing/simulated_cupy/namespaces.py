"""What each module of the stand-in holds: some names of its own, and the rest by forwarding."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from ...compat.cupy_private import MODULES_WITH_RAW_CLASSES, UTILITIES
from . import (
    bindings,
    catalogue,
    fft_plans,
    indexing,
    memory,
    methods,
    random,
    rules,
    sparse,
    sparse_solvers,
    streams,
    testing,
    textures,
)
from .array import ndarray, shared
from .elementwise import ElementwiseKernel
from .forwarding import Forwarded, Function, forward, ufunc
from .lacking import LackingAttribute, makes_placeholder, placeholder
from .reduction import ReductionKernel
from .shared_names import SHARED
from .streams import Device

CORE = MODULES_WITH_RAW_CLASSES[1]
_SCIPY = """
    fft fftpack interpolate linalg ndimage signal signal.windows spatial spatial.distance special
    stats
"""
# The module that each takes its other names from.
SOURCES = {
    **{name: name.replace("cupy", "numpy") for name in SHARED},
    **{f"cupyx.scipy.{name}": f"scipy.{name}" for name in _SCIPY.split()},
}


class CompileException(Exception):
    def __init__(
        self, msg: str, source: str, name: str, options: Any, backend: str = "nvrtc"
    ) -> None:
        super().__init__(msg)
        self.source, self.name, self.options, self.backend = source, name, options, backend

    def get_message(self) -> str:
        return str(self)


def _named(*things: Any) -> dict[str, Any]:
    return {each.__name__: each for each in things}


def _ignore(*args: object, **keywords: object) -> None:
    """For calls that steer a cache or a profiler, of which the simulator has none."""


def _array_module(ours: str, theirs: str) -> Callable[..., ModuleType]:
    def get_array_module(*args: object) -> ModuleType:
        return importlib.import_module(
            ours if any(isinstance(a, ndarray) for a in args) else theirs
        )

    return get_array_module


def fuse(*args: Any, **keywords: Any) -> Any:
    """Fusing changes only the speed."""
    return args[0] if args and callable(args[0]) else lambda function: function


def memoize(for_each_device: bool = False) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        cached = functools.cache(lambda device, /, *args, **keywords: function(*args, **keywords))

        @functools.wraps(function)
        def memoized(*args: Any, **keywords: Any) -> Any:
            return cached(for_each_device and streams.get_device_id(), *args, **keywords)

        return memoized

    return decorate


@contextlib.contextmanager
def time_range(*args: object, **keywords: object) -> Iterator[None]:
    """It marks a block or a function for a profiler, of which the simulator has none."""
    yield


def _pinned(create: Function) -> Function:
    return lambda like, *args, **keywords: create(getattr(like, "_host", like), *args, **keywords)


_pool, _pinned_pool = memory.default_pool, memory.PinnedMemoryPool()
_KERNELS = _named(ndarray, ufunc, ElementwiseKernel, ReductionKernel)
_DEVICE = _named(Device, streams.get_device_id)
_STREAM = _named(
    streams.Stream,
    streams.ExternalStream,
    streams.Event,
    streams.get_current_stream,
    streams.get_elapsed_time,
)
_MEMORY = _named(
    memory.BaseMemory,
    memory.Memory,
    memory.MemoryPointer,
    memory.MemoryPool,
    memory.UnownedMemory,
    memory.alloc,
    memory.get_allocator,
    memory.set_allocator,
) | {
    "ManagedMemory": type("ManagedMemory", (memory.Memory,), {}),
    "malloc_managed": memory.malloc,
}
_PINNED = _named(memory.PinnedMemoryPool) | {
    "alloc_pinned_memory": _pinned_pool.malloc,
    "set_pinned_memory_allocator": _ignore,
}

MEMBERS: dict[str, dict[str, Any]] = {
    **{name: {} for name in (*SOURCES, "cupy.lib", f"{CORE}.raw")},
    "cupy": {
        **_KERNELS,
        **_named(methods.array, methods.asarray, methods.asnumpy, fuse, memoize),
        **{name: getattr(np.exceptions, name) for name in SHARED["cupy.exceptions"]},
        "NINF": -np.inf,
        "NZERO": -0.0,
        "PZERO": 0.0,
        "__version__": "14.3.0",
        "is_simulated": True,
        "is_available": lambda: True,
        "isfortran": lambda a: a.flags.fnc,
        "asanyarray": methods.asarray,
        "from_dlpack": shared,
        "vectorize": makes_placeholder("cupy.vectorize"),
        "get_array_module": _array_module("cupy", "numpy"),
        "get_default_memory_pool": lambda: _pool,
        "get_default_pinned_memory_pool": lambda: _pinned_pool,
        "_default_memory_pool": _pool,  # Libraries use it, private though it is.
    },
    CORE: {
        **_KERNELS,
        "create_reduction_func": makes_placeholder(f"{CORE}.create_reduction_func"),
        "create_ufunc": makes_placeholder(f"{CORE}.create_ufunc"),
    },
    UTILITIES: _named(memoize),
    "cupy.cuda": {
        **_DEVICE,
        **_STREAM,
        **_MEMORY,
        **_PINNED,
        "is_available": lambda: True,
        "get_cuda_path": bindings.get_cuda_path,
        "using_allocator": memory.using_allocator,
    },
    "cupy.cuda.compiler": _named(CompileException),
    "cupy.cuda.cufft": _named(fft_plans.Plan1d, fft_plans.PlanNd),
    "cupy.cuda.device": _DEVICE,
    "cupy.cuda.function": _named(memory.CPointer),
    "cupy.cuda.memory": {
        **_MEMORY,
        **_named(memory.OutOfMemoryError),
        "PooledMemory": type("PooledMemory", (memory.BaseMemory,), {}),
    },
    "cupy.cuda.nvtx": dict.fromkeys(("Mark", "RangePush", "RangePop"), _ignore),
    "cupy.cuda.pinned_memory": _PINNED,
    "cupy.cuda.runtime": {**bindings.RUNTIME, **textures.RUNTIME_NAMES},
    "cupy.cuda.stream": _STREAM,
    "cupy.cuda.texture": textures.NAMES,
    "cupy.fft": {"config": fft_plans.config},
    "cupy.random": _named(
        random.Generator, random.RandomState, random.default_rng, random.get_random_state
    ),
    "cupy.testing": testing.NAMES,
    "cupyx": {
        "GeneralizedUFunc": makes_placeholder("cupyx.GeneralizedUFunc"),
        "empty_pinned": np.empty,
        "zeros_pinned": np.zeros,
        "empty_like_pinned": _pinned(np.empty_like),
        "zeros_like_pinned": _pinned(np.zeros_like),
        "rsqrt": forward(lambda x: 1 / np.sqrt(x), "cupyx.rsqrt"),
        "scatter_add": functools.partial(indexing.scatter, np.add),
        "scatter_max": functools.partial(indexing.scatter, np.maximum),
        "scatter_min": functools.partial(indexing.scatter, np.minimum),
    },
    "cupyx.jit": {"rawkernel": lambda **settings: makes_placeholder("cupyx.jit.rawkernel")},
    "cupyx.profiler": {"profile": time_range, "time_range": time_range},
    "cupyx.scipy": {"get_array_module": _array_module("cupyx.scipy", "scipy")},
    "cupyx.scipy.fft": _named(fft_plans.get_fft_plan),
    "cupyx.scipy.fftpack": _named(fft_plans.get_fft_plan),
    "cupyx.scipy.sparse": sparse.NAMES,
    "cupyx.scipy.sparse.linalg": sparse_solvers.NAMES,
    "cupy_backends.cuda.api.driver": bindings.DRIVER,
    "cupy_backends.cuda.libs.nvrtc": bindings.NVRTC,
}


def forwarded_member(module: str, name: str) -> Any:
    """A module's member that is not its own. Raises `LackingAttribute` if there is none."""
    full_name = f"{module}.{name}"
    if module == "cupy.random" and catalogue.has_name(module, name):
        return random.function(name)
    if module not in SOURCES or name.startswith("_"):
        raise LackingAttribute(full_name)
    if module not in SHARED and not catalogue.has_name(module, name):
        raise LackingAttribute(full_name)  # It is SciPy's alone, so it would fail on a GPU.
    try:
        source = importlib.import_module(SOURCES[module])
    except ImportError:
        return placeholder(full_name, ", because SciPy is not installed")
    name = rules.OLD_NAMES.get(name, name)
    if not hasattr(source, name) or (module in SHARED and name not in SHARED[module]):
        raise LackingAttribute(full_name)
    value = getattr(source, name)
    is_plain_class = isinstance(value, type) and issubclass(value, np.generic | Exception)
    is_constant = value is None or isinstance(value, float | int)
    if is_plain_class or is_constant or name in rules.UNCHANGED or module == "cupy.typing":
        return value
    if isinstance(value, ModuleType):
        raise LackingAttribute(full_name)
    if isinstance(value, np.ufunc):
        return ufunc(value, full_name)
    is_function = callable(value) and not isinstance(value, type)
    return forward(value, full_name) if is_function else Forwarded(value, full_name)
