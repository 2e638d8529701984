"""Whether replays are quicker than plain calls. It never waits for the answer.

Where the GPU is the limit, a graph saves nothing, and its copies and its memory are a loss.
"""

from collections.abc import Callable
from typing import Any

from ...backends import active
from ...order.context import current_context
from ...submit.events import Event
from ...submit.placement import default_stream
from .state import State

_LEAST_BYTES = 1 << 20  # Smaller arrays are copied too quickly to matter.
_LEAST_MS = 0.04  # The events cannot time less than this.
_REPLAYS = 3
_GAIN = 0.98


class Payoff:
    """It times one plain call and then a few replays, from the GPU's side."""

    def __init__(self, state: State) -> None:
        nbytes = sum(end - start for start, end, _ in state.groups)
        self.is_decided = nbytes < _LEAST_BYTES or active().name != "cuda"
        self._library = next(filter(None, (each._block.library for each in state.views)), None)
        self._samples: list[tuple[Event, Event]] = []

    def timed(self, call: Callable[[], Any]) -> Any:
        if self.is_decided or len(self._samples) > _REPLAYS:
            return call()
        stream = default_stream(current_context(), self._library)
        start = stream.record(Event(timing=True))
        result = call()
        self._samples.append((start, stream.record(Event(timing=True))))
        return result

    def is_a_loss(self) -> bool:
        """False while that is not known."""
        if len(self._samples) <= _REPLAYS or not all(end.query() for _, end in self._samples):
            return False
        plain, *replays = (start.elapsed_ms(end) for start, end in self._samples)
        self.is_decided, self._samples = True, []
        return min(replays) > max(_GAIN * plain, _LEAST_MS)
