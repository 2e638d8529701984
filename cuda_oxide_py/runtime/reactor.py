"""Awaiting the device without blocking an event loop, or running Python on a driver's thread.

A host callback would need the GIL while the driver holds its own lock, and never runs after a
fault. So events are polled. For its first millisecond a task polls for itself, between turns of
its loop, because waking a sleeping loop from another thread costs more than a short kernel.
After that one thread polls for every task of every loop, without the GIL.
"""

import asyncio
import atexit
import contextlib
import threading
import time
from typing import NamedTuple

from .timeline import Mark, Timeline, interrupt_watch, watch_any

_SELF_POLLING = 1e-3
_WATCH = 0.05  # how long a cancelled wait or a closed loop can go unnoticed


class _Waiter(NamedTuple):
    mark: Mark
    woken: "asyncio.Future[None]"


_changed = threading.Condition()
_arrivals: list[_Waiter] = []
_thread: threading.Thread | None = None
_exiting = False  # the thread has ended, so exit handlers that await must poll for themselves


class Alarm:
    """Ends waits before their marks are complete, from any thread."""

    def __init__(self) -> None:
        self.rung = False
        self.sleepers: list[asyncio.Future[None]] = []

    def ring(self) -> None:
        self.rung = True
        for woken in list(self.sleepers):
            _wake_soon(woken.get_loop(), [woken])


async def reached(*marks: Mark, alarm: Alarm | None = None) -> None:
    """Return once the marks are complete, or the alarm rings. Raises after a device fault."""
    handover, alarm = time.monotonic() + _SELF_POLLING, alarm or Alarm()
    for mark in marks:
        while not (alarm.rung or mark.done()):
            if time.monotonic() < handover or _exiting:
                await asyncio.sleep(0)
            else:
                woken = asyncio.get_running_loop().create_future()
                alarm.sleepers.append(woken)
                try:
                    if not alarm.rung:
                        _send(_Waiter(mark, woken))
                        await woken
                finally:
                    alarm.sleepers.remove(woken)


def _send(waiter: _Waiter) -> None:
    global _thread
    with _changed:
        if _thread is None:
            _thread = threading.Thread(target=_watch, name="cuda-oxide-reactor", daemon=True)
            _thread.start()
            atexit.register(_stop, _thread)
        _arrivals.append(waiter)
        _changed.notify()
    interrupt_watch()


def _stop(thread: threading.Thread) -> None:
    """The driver shuts down after the interpreter, and must find no thread of ours inside it."""
    global _exiting
    with _changed:
        _exiting = True
        _changed.notify()
    interrupt_watch()
    thread.join(1)


def _wake(futures: "list[asyncio.Future[None]]") -> None:
    for woken in futures:
        if not woken.done():
            woken.set_result(None)


def _wake_soon(loop: asyncio.AbstractEventLoop, futures: "list[asyncio.Future[None]]") -> None:
    with contextlib.suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(_wake, futures)


def _settled(timeline: Timeline) -> float:
    """The ticket up to which waiters can be woken: all of them after an error, to see it."""
    try:
        timeline.poll(True)
    except Exception:  # even a warning that was made an error: nothing may end this thread
        return float("inf")
    return timeline.completed


def _wake_finished(waiters: list[_Waiter]) -> list[_Waiter]:
    settled = {timeline: _settled(timeline) for timeline in {w.mark.timeline for w in waiters}}
    finished: dict[asyncio.AbstractEventLoop, list[asyncio.Future[None]]] = {}
    pending = []
    for waiter in waiters:
        loop = waiter.woken.get_loop()
        if waiter.mark.ticket <= settled[waiter.mark.timeline]:
            finished.setdefault(loop, []).append(waiter.woken)
        elif not (waiter.woken.done() or loop.is_closed()):
            pending.append(waiter)
    for loop, futures in finished.items():
        _wake_soon(loop, futures)
    return pending


def _earliest(waiters: list[_Waiter]) -> list[Mark]:
    latest_first = sorted((waiter.mark for waiter in waiters), key=lambda mark: -mark.ticket)
    return list({mark.timeline: mark for mark in latest_first}.values())


def _watch() -> None:
    waiters: list[_Waiter] = []
    while True:
        with _changed:
            while not (waiters or _arrivals or _exiting):
                _changed.wait()
            if _exiting:
                return
            waiters += _arrivals
            _arrivals.clear()
        watch_any(_earliest(waiters), _WATCH)
        waiters = _wake_finished(waiters)
