"""What CuPy needs in order to be captured by us. Checked on CuPy 14.2 and 14.3.

A few of its modules get a hook, once, at the first capture after they have been imported. On a
thread with no capture of ours open, each hook does what CuPy did.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial, wraps
from operator import attrgetter
from types import FunctionType
from typing import Any

from ..errors import CaptureError
from ..support.with_block import with_block
from . import capture_guard
from .feature import Feature

# A stream's list of what the graph that it is capturing must keep. Only CuPy's own capture sets it.
_KEPT = "_graph_host_funcargs"
# The module that draws random numbers from a seed which the host advances.
HOST_SEEDED = "cupy.random._generator"

GUARD = Feature(
    "cupy_backends.cuda.api.runtime",
    "cuBLAS, cuSPARSE and cuSOLVER are refused in a capture",
    capture_guard.find_question,
)
PLANS = Feature("cupy", "ox.capture is refused", attrgetter("fft._fft.get_plan_cache"))
SEEDS = Feature("cupy", "ox.capture is refused", attrgetter("random.RandomState._get_seed"))


class _Thread(threading.local):
    kept: list[object] | None = None  # That of its open capture.
    outer: object = None  # The stream that was CuPy's current one before that capture.
    is_rehearsing = False


_thread = _Thread()


class _NotingCache:
    """CuPy's cache of FFT plans evicts them, so a graph has to keep each that it uses."""

    def __init__(self, cache: Any, kept: list[object]) -> None:
        self._cache, self._kept = cache, kept

    def get(self, key: tuple[object, ...], default: object = None) -> object:
        """CuPy 14.3 ends each key with a stream, and some plans cannot be made in a capture.

        So the graph takes over the plan that a warm-up has left for the stream around it.
        """
        plan, outer_key = self._cache.get(key), (*key[:-1], _thread.outer)
        if plan is None and (plan := self._cache.get(outer_key)) is not None:
            del self._cache[outer_key]
            self._cache[key] = plan
        self._kept.append(plan)
        return default if plan is None else plan

    def __setitem__(self, key: object, plan: object) -> None:
        self._kept.append(plan)
        self._cache[key] = plan

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)


def _plan_cache(get_cache: Callable[[], object]) -> object:
    return get_cache() if _thread.kept is None else _NotingCache(get_cache(), _thread.kept)


def _keep_plans(module: Any) -> None:
    PLANS.require(CaptureError)
    module.get_plan_cache = partial(_plan_cache, module.get_plan_cache)


def _refuse_seeds(module: Any) -> None:
    next_seed = SEEDS.require(CaptureError)

    @wraps(next_seed)
    def checked(*arguments: object) -> object:
        if _thread.kept is not None:
            raise CaptureError(
                "these random numbers come from a seed on the host, so every replay would repeat "
                "them; draw them from a cupy.random.default_rng() that is made before the capture"
            )
        return next_seed(*arguments)

    module.RandomState._get_seed = checked


def _lift_guard(module: Any) -> None:
    if GUARD.found:
        capture_guard.answer_for(module)


_LIBRARIES = [f"cupy_backends.cuda.libs.{name}" for name in ("cublas", "cusparse", "cusolver")]
_PLANNERS = "cupy.fft._fft", "cupy.fft._fft_nvmath", "cupyx.scipy.fftpack._fft"
_unhooked = {
    HOST_SEEDED: _refuse_seeds,
    **dict.fromkeys(_LIBRARIES, _lift_guard),
    **dict.fromkeys(_PLANNERS, _keep_plans),
}


def hook_loaded_modules() -> None:
    for name, hook in list(_unhooked.items()):
        if name in sys.modules:
            hook(sys.modules[name])
            _unhooked.pop(name, None)


@with_block
def capturing(kept: list[object], outer: object) -> Iterator[None]:
    """In the block, this thread's FFT plans and host functions are put in `kept`."""
    hook_loaded_modules()
    try:
        _thread.kept, _thread.outer = kept, outer
        capture_guard.lift(True)
        yield
    finally:
        capture_guard.lift(False)
        _thread.kept = _thread.outer = None


def _unless_rehearsing(choice: Callable[[], bool]) -> bool:
    return not _thread.is_rehearsing and choice()


@with_block
def rehearsing() -> Iterator[None]:
    """In the block, this thread's FFTs go the way that they will in a capture.

    CuPy 14.3 otherwise sends them through nvmath, and would come to the capture with no plan.
    """
    names = getattr(sys.modules.get("cupy.fft._fft"), "__dict__", {})
    if type(choice := names.get("_use_nvmath")) is FunctionType:
        names["_use_nvmath"] = partial(_unless_rehearsing, choice)
    before = _thread.is_rehearsing
    try:
        _thread.is_rehearsing = True
        yield
    finally:
        _thread.is_rehearsing = before


class _Keeper:
    """Stands in the place of a stream's list, for whichever capture of ours is open."""

    def append(self, host_function: object) -> None:
        if _thread.kept is None:
            raise CaptureError("a host function in this capture would have nobody to keep it")
        _thread.kept.append(host_function)


def allow_host_functions(stream: Any) -> Any:
    """Let `launch_host_func` work on a CuPy stream that we have made, in our captures too."""
    setattr(stream, _KEPT, _Keeper())
    return stream


def list_for_graph(stream: Any) -> list[object] | None:
    """If a stream of CuPy's has begun a capture, the list that its graph will keep."""
    kept = getattr(stream, _KEPT, None)
    return kept if type(kept) is list else None
