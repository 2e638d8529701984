"""Whether replays are quicker than plain calls. It never waits for the answer.

A graph saves the host's time. If the GPU takes longer than the host did anyway, nothing is saved,
and the copies into and out of the graph are a loss.
"""

import time
from collections.abc import Callable
from typing import Any

from ...backends import active
from ...order.context import current_context
from ...submit.events import Event
from ...submit.placement import default_stream
from .replay import Replay
from .state import State

_LEAST_BYTES = 4 << 20  # Fewer are copied too quickly to matter.
_SAMPLES = 3
_WARM = 0.7  # The plain call that is timed is one of the first, and later ones are quicker.


class Payoff:
    """It times one plain call on the host, and then a few replays on the GPU."""

    def __init__(self) -> None:
        self.is_decided, self._host_ms = active().name != "cuda", float("inf")
        self._samples: list[tuple[Event, Event]] = []

    def time_plain(self, call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = call()
        self._host_ms = (time.perf_counter() - start) * 1e3
        return result

    def time_replay(self, replay: Replay, state: State) -> Any:
        self.is_decided = replay.moved < _LEAST_BYTES
        if self.is_decided or len(self._samples) == _SAMPLES:
            return replay.run(state)
        library = next(filter(None, (each._block.library for each in state.views)), None)
        stream = default_stream(current_context(), library)
        start = stream.record(Event(timing=True))
        result = replay.run(state)
        self._samples.append((start, stream.record(Event(timing=True))))
        return result

    def is_a_loss(self) -> bool:
        """False while that is not known."""
        if len(self._samples) < _SAMPLES or not all(end.query() for _, end in self._samples):
            return False
        least = min(start.elapsed_ms(end) for start, end in self._samples)
        self.is_decided, self._samples = True, []
        return least > _WARM * self._host_ms
