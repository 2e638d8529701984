"""Every private name of PyTorch that the runtime uses. Checked on PyTorch 2.11.

The public ways to the same facts each cost more than a launch, or do not exist. The spellings of
2.6 were read in its source, and have not run on a GPU. Call these only once the user has imported
PyTorch, unless they say that they look for it.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import Any


def _torch() -> Any:
    return sys.modules["torch"]


# The attribute of `torch.cuda` that says if it has started. The public function is Python.
STARTED = "_initialized"


def has_started_cuda() -> bool:
    """It looks for PyTorch, and is false while that is still being imported."""
    return bool(getattr(sys.modules.get("torch.cuda"), STARTED, False))


def current_stream_getter() -> Callable[[int], int]:
    """The function that gives the handle of the current stream on a device."""
    getter: Callable[[int], int] = _torch()._C._cuda_getCurrentRawStream
    return getter


def own_current_stream(device: int) -> Any:
    """The current stream, if it is PyTorch's own and can be given to `record_stream`; else None.

    PyTorch never destroys its own streams. An external one has its handle for an id.
    """
    stream = _torch().cuda.current_stream(device)
    is_external = stream.cuda_stream != 0 and stream.stream_id == stream.cuda_stream
    honoured = _torch().cuda.get_allocator_backend() in ("native", "cudaMallocAsync")
    return stream if honoured and not is_external else None


@cache
def version_bumper() -> Callable[[list[Any]], object]:
    """What tells autograd that tensors were written, so that it refuses a saved one of them."""
    increment: Callable[[Any], object] = _torch()._C._increment_version
    if tuple(map(int, _torch().__version__.split(".")[:2])) >= (2, 5):
        return increment
    return lambda tensors: [increment(each) for each in tensors if not each.is_inference()]


def has_tensors(storage: Any) -> bool:
    """Whether anything in C++ uses an `UntypedStorage`, besides the Python object itself."""
    return bool(_torch()._C._storage_Use_Count(storage._cdata) > 1)


class PrivatePool:
    """While it is open, it takes all that PyTorch allocates on the stream that was current."""

    def __init__(self, device: int) -> None:
        self._key = device, _torch().cuda.graph_pool_handle()
        _torch()._C._cuda_beginAllocateCurrentStreamToPool(*self._key)

    def close(self) -> None:
        names = _torch()._C
        end = getattr(names, "_cuda_endAllocateToPool", None)  # 2.6 has only the other name.
        (end or names._cuda_endAllocateCurrentStreamToPool)(*self._key)

    def release(self) -> None:
        """Let PyTorch free the pool's memory, once no tensor uses it."""
        _torch()._C._cuda_releasePool(*self._key)


def dynamo_callback_setter() -> Any:
    """What sets, and gives back, the function that `torch.compile` calls for this thread's frames.

    It looks for PyTorch. Call the result from compiled code, since a frame's end undoes it.
    """
    frames = sys.modules.get("torch._C._dynamo.eval_frame")
    return frames and frames.set_eval_frame


def _functions_in(namespace: Any, package: str) -> Iterator[FunctionType]:
    for thing in list(vars(namespace).values()):
        thing = getattr(thing, "fget", None) or getattr(thing, "__func__", thing)
        if isinstance(thing, FunctionType) and thing.__module__.startswith(package):
            yield thing
        elif isinstance(thing, type) and thing.__module__.startswith(package):
            yield from _functions_in(thing, package) if thing is not namespace else ()


def _code_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_in(constant)


def hide_from_dynamo() -> None:
    """Have `torch.compile` break its graph at our functions, and run them as they are.

    Nothing tells us of PyTorch's import, so it looks for that as a kernel or the backend is made.
    """
    if hasattr(sys.modules.get("torch"), "compile"):
        _hide(__name__.partition(".")[0])


@cache
def _hide(package: str) -> None:
    frames = _torch()._C._dynamo.eval_frame
    for name, module in list(sys.modules.items()):
        for function in _functions_in(module, package) if name.startswith(package) else ():
            vars(function)["_torchdynamo_disable"] = True
            for code in _code_in(getattr(function, "__wrapped__", function).__code__):
                if hasattr(frames, "set_code_exec_strategy"):  # 2.6 has only the other way.
                    skip = frames._FrameAction.SKIP
                    frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
                else:
                    frames.skip_code(code)
