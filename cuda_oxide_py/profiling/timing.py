"""`ox.timeit`: how long a function keeps the device busy, and how long the host.

Two timing events cost more than a small kernel does, so a sample is a burst of calls between them.
The function may use any streams. An observer starts a timer on each as work first arrives there,
and a sample lasts from the first start to the last end. The observer itself costs about as much
as a launch, so the host's time comes from other bursts, which it does not watch.
"""

import inspect
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..errors import ArgumentError
from ..ops.op import DeviceOp
from ..order.context import current_context
from ..submit.events import Event
from ..submit.placement import default_stream, running_libraries
from ..submit.sink import check_may_wait
from ..submit.stream import Stream, reachable
from ..submit.submission import Submission
from .call_observer import CallObserver
from .tables import duration

_BURST_US = 1000  # This is long enough that the timers add a few percent at most.
_LONGEST_BURST = 256  # The driver blocks the host once about a thousand launches are queued.
_FEWEST_SAMPLES, _MOST_SAMPLES = 5, 50
_BUDGET_SECONDS = 0.1


@dataclass(frozen=True, repr=False)
class Timing:
    """The time of one call, in microseconds. Each sample is the mean over a burst of calls."""

    samples: tuple[float, ...]
    """The device's times, from the start of a call's work to its end, on all its streams."""
    host_samples: tuple[float, ...]
    """The times that the host spent in the call."""

    @property
    def device_us(self) -> float:
        """The median of `samples`."""
        return statistics.median(self.samples)

    @property
    def host_us(self) -> float:
        """The median of `host_samples`."""
        return statistics.median(self.host_samples)

    def __repr__(self) -> str:
        device, host = duration(self.device_us / 1e3), duration(self.host_us / 1e3)
        return f"<Timing: device {device}, host {host}, medians of {len(self.samples)}>"


class _Stopwatch(CallObserver):
    """Times one burst, on the libraries' current streams and on all that get our work."""

    def __init__(self) -> None:
        self.starts: dict[Stream, Event] = {}
        for library in running_libraries():
            self._start(default_stream(current_context(), library))

    def _start(self, stream: Stream) -> None:
        self.starts[stream] = stream.record(Event(timing=True))

    def before_own(self, submission: Submission) -> None:
        if submission.stream not in self.starts:
            self._start(submission.choose_stream())

    def stop(self) -> float:
        """Wait for the work, and give its microseconds. Timers compare only within a context."""
        spans: dict[object, list[tuple[Event, Event]]] = {}
        for stream, start in list(self.starts.items()):
            end = reachable(stream).record(Event(timing=True))
            spans.setdefault(stream.context, []).append((start, end))
        return max(map(_first_to_last_ms, spans.values())) * 1e3


def _first_to_last_ms(spans: list[tuple[Event, Event]]) -> float:
    since = spans[0][0].elapsed_ms
    return max(since(end) for _, end in spans) - min(since(start) for start, _ in spans)


def _host_us(f: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        f()
    return (time.perf_counter() - start) * 1e6 / calls


def _first_call(f: Callable[[], object]) -> None:
    """It may compile, so it is not timed. Work that is only described must not pass as quick."""
    result = f()
    if inspect.iscoroutine(result):
        result.close()
        raise ArgumentError("an async function cannot be timed; time one that runs it")
    if isinstance(result, DeviceOp):
        raise ArgumentError("the function returned an op without running it; call its sync()")


def measure(f: Callable[[], object], when_idle: Callable[[], object]) -> Timing:
    """Time `f`. `when_idle` is called between bursts, when all their work is complete."""
    stopwatch = _Stopwatch()
    with stopwatch.watching():
        _first_call(f)
    stopwatch.stop()
    device: list[float] = []
    host: list[float] = []
    calls, deadline = 1, time.perf_counter() + _BUDGET_SECONDS
    while len(device) < _FEWEST_SAMPLES or (
        len(device) < _MOST_SAMPLES and time.perf_counter() < deadline
    ):
        when_idle()
        stopwatch = _Stopwatch()
        with stopwatch.watching():
            _host_us(f, calls)
        device.append(stopwatch.stop() / calls)
        when_idle()
        host.append(_host_us(f, calls))
        stopwatch.stop()  # This only waits, on the streams that the burst before has shown.
        enough = int(_BURST_US / max(device[-1], host[-1], 1))
        calls = max(1, min(enough, 4 * calls, _LONGEST_BURST))
    return Timing(tuple(device), tuple(host))


def check_callable(what: str, f: object) -> None:
    if not callable(f):
        raise ArgumentError(f"{what} needs a function to call; got {type(f).__name__}")


def timeit(f: Callable[[], object]) -> Timing:
    """The device's and the host's time for one call of `f`.

    It calls `f` at least 11 times, for about a tenth of a second if `f` is quick, and puts nothing
    back. It waits for the streams that `f` uses, and for CuPy's and PyTorch's current ones.

    Raises what `f` raises, `ArgumentError` if `f` returns an op or a coroutine instead of running
    it, and `CaptureError` inside a capture.
    """
    check_callable("timeit", f)
    check_may_wait("ox.timeit")
    return measure(f, lambda: None)
