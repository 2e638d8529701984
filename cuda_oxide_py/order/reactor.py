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

from .context import flush_output
from .timeline import Fence, Timeline
from .watch import Watch

_SELF_POLLING = 1e-3
_WATCH = 0.05  # This is how long a cancelled wait or a closed loop can go unnoticed.


class _Waiter(NamedTuple):
    fence: Fence
    woken: "asyncio.Future[None]"


class Alarm:
    """Ends waits before their fences are complete, from any thread."""

    def __init__(self) -> None:
        self.rung = False
        self.sleepers: list[asyncio.Future[None]] = []

    def ring(self) -> None:
        self.rung = True
        for woken in list(self.sleepers):
            _wake_soon(woken.get_loop(), [woken])


async def reached(*fences: Fence, alarm: Alarm | None = None) -> None:
    """Return once the fences are complete, or the alarm rings. Raises after a device fault."""
    handover, alarm = time.monotonic() + _SELF_POLLING, alarm or Alarm()
    for fence in fences:
        while not (alarm.rung or fence.done()):
            if time.monotonic() < handover or reactor.ended:
                await asyncio.sleep(0)
            else:
                woken = asyncio.get_running_loop().create_future()
                alarm.sleepers.append(woken)
                try:
                    if not alarm.rung:
                        reactor.add(_Waiter(fence, woken))
                        await woken
                finally:
                    alarm.sleepers.remove(woken)
    flush_output()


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
    except Exception:  # Nothing may end this thread.
        return float("inf")
    return timeline.completed


def _wake_finished(waiters: list[_Waiter]) -> list[_Waiter]:
    settled = {timeline: _settled(timeline) for timeline in {w.fence.timeline for w in waiters}}
    finished: dict[asyncio.AbstractEventLoop, list[asyncio.Future[None]]] = {}
    pending = []
    for waiter in waiters:
        loop = waiter.woken.get_loop()
        if waiter.fence.ticket <= settled[waiter.fence.timeline]:
            finished.setdefault(loop, []).append(waiter.woken)
        elif not (waiter.woken.done() or loop.is_closed()):
            pending.append(waiter)
    for loop, futures in finished.items():
        _wake_soon(loop, futures)
    return pending


def _earliest(waiters: list[_Waiter]) -> list[Fence]:
    latest_first = sorted((waiter.fence for waiter in waiters), key=lambda fence: -fence.ticket)
    return list({fence.timeline: fence for fence in latest_first}.values())


class Reactor:
    """The thread that polls for sleeping tasks. It is started when the first one needs it."""

    def __init__(self) -> None:
        self.thread: threading.Thread | None = None
        self.ended = False  # Once it has, exit handlers that await must poll for themselves.
        self._changed = threading.Condition()
        self._arrivals: list[_Waiter] = []
        self._watch = Watch()

    def add(self, waiter: _Waiter) -> None:
        with self._changed:
            if self.thread is None:
                self.thread = threading.Thread(
                    target=self._run, name="cuda-oxide-reactor", daemon=True
                )
                self.thread.start()
                atexit.register(self._stop, self.thread)
            self._arrivals.append(waiter)
            self._changed.notify()
        self._watch.interrupt()

    def _stop(self, thread: threading.Thread) -> None:
        """The driver shuts down after the interpreter, and must find no thread of ours in it."""
        if not thread.is_alive():  # This is a forked child, where the lock may be held for ever.
            return
        with self._changed:
            self.ended = True
            self._changed.notify()
        self._watch.interrupt()
        thread.join(1)

    def _run(self) -> None:
        waiters: list[_Waiter] = []
        while True:
            with self._changed:
                while not (waiters or self._arrivals or self.ended):
                    self._changed.wait()
                if self.ended:
                    return
                waiters += self._arrivals
                self._arrivals.clear()
            self._watch.until_any(_earliest(waiters), _WATCH)
            waiters = _wake_finished(waiters)


reactor = Reactor()
