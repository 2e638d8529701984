"""Every private name of PyTorch that the runtime uses. Checked on PyTorch 2.11.

The public ways to the same facts each cost more than a launch, or do not exist. Call these only
once the user has imported PyTorch, unless they say that they look for it.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import chain
from operator import attrgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

from ..errors import CaptureError
from .feature import Feature
from .references import add_reference

# The attribute of `torch.cuda` that says if it has started. The public function is Python.
STARTED = "_initialized"
_PACKAGE = __name__.partition(".")[0]
_F = TypeVar("_F", bound=Callable[..., Any])
_seen: set[object] = set()


def _torch() -> Any:
    return sys.modules["torch"]


def _feature(loss: str, *names: str) -> Feature:
    return Feature("torch", loss, attrgetter(*names))


def _find_skipper(torch: Any) -> Callable[[CodeType], object]:
    frames = torch._C._dynamo.eval_frame
    strategy = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    frames.set_code_exec_strategy(_find_skipper.__code__, strategy)
    return lambda code: frames.set_code_exec_strategy(code, strategy)


def _list_segments(torch: Any) -> list[tuple[int, int, int, int]]:
    listed = torch.cuda.memory_snapshot() if torch.cuda.get_allocator_backend() == "native" else ()
    ends = ((each, each["address"] + each["total_size"]) for each in listed)
    return sorted((each["address"], end, each["stream"], len(each["blocks"])) for each, end in ends)


START_FLAG = _feature("launches are slower until PyTorch starts CUDA", f"cuda.{STARTED}")
RAW_STREAM = _feature("launches on tensors are slower", "_C._cuda_getCurrentRawStream")
VERSIONS = _feature("launches that write tensors are slower", "_C._increment_version")
USE_COUNT = _feature(
    "dropped tensors are held for longer", "_C._storage_Use_Count", "UntypedStorage._cdata"
)
POOLS = _feature(
    "PyTorch's work in ox.capture is refused",
    "_C._cuda_beginAllocateCurrentStreamToPool",
    "_C._cuda_beginAllocateCurrentThreadToPool",
    "_C._cuda_endAllocateToPool",
    "_C._cuda_releasePool",
)
TRACING = _feature("launches on tensors are slower", "_C._is_tracing")
STREAM_SWITCH = _feature("ox.use is slower", "_C._cuda_getCurrentStream", "_C._cuda_setStream")
BOOKKEEPING = _feature("a borrowed tensor is not checked", "Tensor._version", "Tensor._base")
SEGMENTS = Feature("torch", "launches on tensors are slower", lambda torch: [_list_segments(torch)])
_MAY_TRACE = "torch.compile may trace into {}; wrap such calls in torch.compiler.disable"
CALLBACK = _feature(_MAY_TRACE.format("a launch"), "_C._dynamo.eval_frame.set_eval_frame")
SKIPPER = Feature("torch", _MAY_TRACE.format("our functions"), _find_skipper, needs_gpu=False)


def has_started_cuda() -> bool:
    """It looks for PyTorch, and is false while that is still being imported."""
    cuda = sys.modules.get("torch.cuda")
    started = getattr(cuda, STARTED, None)
    return bool(getattr(cuda, "is_initialized", bool)() if started is None else started)


def is_profiling() -> bool:
    """Whether `torch.profiler` is on. It looks for PyTorch."""
    return bool(getattr(sys.modules.get("torch.autograd.profiler"), "_is_profiler_enabled", False))


def current_stream_getter() -> Callable[[int], int]:
    """The function that gives the handle of the current stream on a device."""
    return RAW_STREAM.found or (lambda device: _torch().cuda.current_stream(device).cuda_stream)


def own_current_stream(device: int) -> Any:
    """The current stream, if it is PyTorch's own and can be given to `record_stream`; else None.

    PyTorch never destroys its own streams. An external one has its handle for an id.
    """
    stream = _torch().cuda.current_stream(device)
    is_external = stream.cuda_stream != 0 and stream.stream_id == stream.cuda_stream
    honoured = _torch().cuda.get_allocator_backend() in ("native", "cudaMallocAsync")
    return stream if honoured and not is_external else None


def segments() -> list[tuple[int, int, int, int]]:
    """The start, end, stream and number of blocks of each segment of the allocator, in order."""
    return _list_segments(_torch()) if SEGMENTS.found else []


def tracing_test() -> Callable[[], object]:
    """What says whether `torch.jit.trace` is running."""
    return TRACING.found or _torch().jit.is_tracing  # type: ignore[no-any-return]


def is_traced(tensor: Any) -> bool:
    """Whether it is one of the tensors with no memory that PyTorch traces a program with."""
    return type(tensor).__module__.startswith("torch._subclasses.")


def version_of_whole(tensor: Any) -> int | None:
    """Its count of writes. None if it has none, or shares that with bytes outside it."""
    return version_of(tensor) if BOOKKEEPING.found and tensor._base is None else None


def switch_stream(stream: Any) -> Callable[[], object]:
    """Make a stream current, and give the call that undoes that."""
    if not STREAM_SWITCH.found:
        cuda = _torch().cuda
        undo = partial(cuda.set_stream, cuda.current_stream(stream.device_index))
        cuda.set_stream(stream)
        return undo
    get, put = STREAM_SWITCH.found
    undo = partial(put, *get(stream.device_index))
    put(stream.stream_id, stream.device_index, stream.device_type)
    return undo


def constant_to_dynamo(function: _F) -> _F:
    """Have `torch.compile` call it as it traces. It is `assume_constant_result`, with no import."""
    vars(function)["_dynamo_marked_constant"] = True
    return seen_by_dynamo(function)


def seen_by_dynamo(function: _F) -> _F:
    """Except a function from `hide_from_dynamo`."""
    _seen.add(function)
    return function


@cache
def version_bumper() -> Callable[[list[Any]], object]:
    """What tells autograd that tensors were written, so that it refuses a saved one of them."""
    return VERSIONS.found or _torch().autograd.graph.increment_version  # type: ignore[no-any-return]


def has_no_tensor(owner: Any) -> bool:
    """Whether nothing in C++ uses it. An `UntypedStorage` counts its own Python object."""
    if not isinstance(owner, _torch().UntypedStorage):
        return True
    return bool(USE_COUNT.found and _torch()._C._storage_Use_Count(owner._cdata) <= 1)


def modes() -> tuple[object, ...]:
    """The settings that decide which kernels PyTorch's operations launch."""
    torch = _torch()
    precision = torch.backends.cuda.matmul.fp32_precision
    casts = torch.is_autocast_enabled("cuda") and str(torch.get_autocast_dtype("cuda"))
    return torch.is_grad_enabled(), torch.is_inference_mode_enabled(), casts, precision


def version_of(tensor: Any) -> int | None:
    """Its count of writes, or None if it has none."""
    return tensor._version if BOOKKEEPING.found and not tensor.is_inference() else None


def _snapshot_of(pool: tuple[int, int]) -> Any:
    """PyTorch 2.11 drops a reference to each of the two numbers, which it does not own.

    Python never frees a number below 257, so only a process that has made more pools would crash.
    It is given `True` in the same way, which Python 3.11 could free too.
    """
    add_reference(True)
    spare = list(pool)  # These references keep the numbers alive until the lost ones are restored.
    counts = [*map(sys.getrefcount, spare)]
    try:
        return _torch().cuda.memory_snapshot(pool)
    finally:
        for index, count in enumerate([*map(sys.getrefcount, spare)]):
            if count < counts[index]:
                add_reference(spare[index])


class PrivatePool:
    """While it is open, it takes all that PyTorch allocates on the stream that was current.

    With `forks`, it also takes what this thread allocates on any other.
    """

    def __init__(self, device: int, forks: bool) -> None:
        for_stream, for_thread, self._end, self._release = POOLS.require(CaptureError)
        # The stream-ordered allocator takes one pool at a time, and lets the graph own the memory.
        self.has_segments: bool = _torch().cuda.get_allocator_backend() == "native"
        self._keys = []
        for begin in (for_stream, for_thread) if forks and self.has_segments else (for_stream,):
            self._keys.append((device, _torch().cuda.graph_pool_handle()))
            begin(*self._keys[-1])

    def segments(self) -> list[tuple[int, int]]:
        """The start and end of each that it has."""
        snapshots = [_snapshot_of(pool) for _, pool in self._keys]
        return [(it["address"], it["address"] + it["total_size"]) for it in chain(*snapshots)]

    def close(self) -> None:
        for key in self._keys:
            self._end(*key)

    def release(self) -> None:
        """Let PyTorch free the pool's memory, once no tensor uses it."""
        for key in self._keys:
            self._release(*key)


def may_be_capturing(graph: Any) -> bool:
    """Whether a `torch.cuda.CUDAGraph` has no finished capture."""
    try:
        graph.pool()
    except RuntimeError:
        return True
    return False


def dynamo_callback_setter() -> Any:
    """What sets, and gives back, the function that `torch.compile` calls for this thread's frames.

    It looks for PyTorch. Call the result from compiled code, since a frame's end undoes it.
    This does not ask `CALLBACK`, because the compiler is on and would trace the trial.
    """
    return getattr(sys.modules.get("torch._C._dynamo.eval_frame"), "set_eval_frame", None)


def hide_from_dynamo() -> None:
    """Have `torch.compile` break its graph at our functions, and run them as they are.

    Nothing tells us of PyTorch's import, so it looks for that as a kernel or the backend is made.
    """
    has_compiler = hasattr(sys.modules.get("torch"), "compile")
    if has_compiler and _HidingLoader not in sys.meta_path and SKIPPER.found:
        sys.meta_path.insert(0, _HidingLoader)
        for name, module in list(sys.modules.items()):
            if _is_ours(name):
                _hide(module)


class _HidingLoader(SourceFileLoader):
    """It finds and hides those of our modules that load only on their first use."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if _is_ours(name) else None
        if spec is not None and type(spec.loader) is SourceFileLoader:
            spec.loader = cls(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _hide(module)


def _is_ours(module: object) -> bool:
    return str(module).partition(".")[0] == _PACKAGE


def _hide(module: ModuleType) -> None:
    for function in set(_functions_in(module)) - _seen:
        vars(function)["_torchdynamo_disable"] = True
        for code in _code_in(getattr(function, "__wrapped__", function).__code__):
            SKIPPER.found(code)


def _functions_in(namespace: Any) -> Iterator[FunctionType]:
    for thing in list(vars(namespace).values()):
        thing = getattr(thing, "fget", None) or getattr(thing, "__func__", thing)
        if isinstance(thing, FunctionType) and _is_ours(thing.__module__):
            yield thing
        elif isinstance(thing, type) and _is_ours(thing.__module__) and thing is not namespace:
            yield from _functions_in(thing)


def _code_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_in(constant)
