"""CUPTI, NVIDIA's profiling library, which sees every library's kernels and copies.

A process can have only one user of it. So all open traces share one subscription, which is given
up with the last of them.
"""

import ctypes
import time
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

from cuda.bindings import driver

from ...compat import torch_private
from ...support.locks import Lock
from ..interface import Activity
from . import cupti_buffers
from .driver import check

_DRIVER_API = 1
# `cuDriverGetVersion`, which marks a moment, and then the calls by which the runtime enqueues.
_NOTED_CALLS = 2, 216, 218, 220, 306, 514, 652
_lock = Lock()
_open: set["Activities"] = set()
_readable = weakref.WeakSet["Activities"]()  # A closed one may still have work in flight.
_subscriber = ctypes.c_void_p()


@cache
def _library() -> Any:
    """None if it is not installed."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    try:
        return ctypes.CDLL(load_nvidia_dynamic_lib("cupti").abs_path)
    except (RuntimeError, ValueError, OSError):
        return None


def _start() -> bool:
    cupti, (give, take, note) = _library(), map(ctypes.c_void_p, cupti_buffers.CALLBACKS)
    if cupti is None or torch_private.is_profiling():
        return False
    if cupti.cuptiSubscribe(ctypes.byref(_subscriber), note, None):
        return False
    failures = [
        cupti.cuptiActivityRegisterCallbacks(give, take),
        *(cupti.cuptiEnableCallback(1, _subscriber, _DRIVER_API, each) for each in _NOTED_CALLS),
        *map(cupti.cuptiActivityEnable, cupti_buffers.KINDS),
    ]
    if any(failures):
        _stop()
    return not any(failures)


def _stop() -> None:
    for kind in cupti_buffers.KINDS:
        _library().cuptiActivityDisable(kind)
    _library().cuptiUnsubscribe(_subscriber)


def _latest_call() -> int:
    return max(cupti_buffers.calls_of(driver.cuDriverGetVersion), default=0)


class Activities:
    """See `interface.Activities`."""

    def __init__(self) -> None:
        self._found: list[Activity] = []
        self._first, self._last = _latest_call(), float("inf")
        nanoseconds = ctypes.c_uint64()
        _library().cuptiGetTimestamp(ctypes.byref(nanoseconds))
        self._clocks = nanoseconds.value, time.perf_counter() * 1e3

    def calls_of(self, work: Callable[[int], object], stream: int) -> tuple[int, ...]:
        return cupti_buffers.calls_of(work, stream)

    def stream_id(self, stream: int) -> int | None:
        found, context = ctypes.c_uint32(), ctypes.c_void_p(int(check(driver.cuCtxGetCurrent())))
        handle = ctypes.c_void_p(0 if stream == 1 else stream)
        failed = _library().cuptiGetStreamIdEx(context, handle, 0, ctypes.byref(found))
        return None if failed else found.value

    def finished(self) -> list[Activity]:
        with _lock:
            _library().cuptiActivityFlushAll(0)
            reader = ctypes.cast(_library().cuptiActivityGetNextRecord, ctypes.c_void_p).value
            records = cupti_buffers.take_records(reader or 0)
            for each in list(_readable):
                each._add(records)
            return list(self._found)

    def _add(self, records: list[tuple[int, str, bytes, int, int, int, int]]) -> None:
        zero, host_ms = self._clocks
        self._found += [
            Activity(call, kind, name, device, stream, host_ms + (a - zero) / 1e6, (b - a) / 1e6)
            for call, kind, name, device, stream, a, b in records
            if self._first < call < self._last
        ]

    def close(self) -> None:
        with _lock:
            self._last = _latest_call() or self._last
            self.finished()  # The next user of CUPTI would take what has not been delivered.
            _open.discard(self)
            if not _open:
                _stop()


def watch_activities() -> Activities | None:
    with _lock:
        if not (_open or _start()):
            return None
        activities = Activities()
        _open.add(activities)
        _readable.add(activities)
        return activities
