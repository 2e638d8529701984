"""The two ways in which a trace learns when a submission ran.

CUPTI tells of every kernel and copy, with the id of the call that enqueued it. Without it, each
submission's work goes between two timing events, which cost more and see nothing else.
"""

from collections import defaultdict
from collections.abc import Callable

from ..driver.interface import Activities, Activity
from ..order.context import Context
from ..submit.events import Timer

Work = Callable[[int], object]


class Events:
    """The clock of one submission, or of the two that are the ends of a `use` block."""

    def __init__(self, context: Context) -> None:
        self.start, self.end, self._has_begun = Timer(context), Timer(context), False

    def enqueue(self, work: Work, stream: int) -> None:
        if not self._has_begun:
            self._has_begun = True
            self.start.record(stream)
        work(stream)
        self.end.record(stream)

    def duration_ms(self) -> float | None:
        return self.start.ms_until(self.end)


class Profile:
    """What CUPTI has seen for one trace."""

    def __init__(self, activities: Activities) -> None:
        self.activities, self._count = activities, 0
        self.by_call = defaultdict[int, list[Activity]](list)

    def update(self) -> None:
        finished = self.activities.finished()
        new, self._count = finished[self._count :], len(finished)
        for each in new:
            self.by_call[each.call].append(each)


class Calls:
    """The clock of one submission in a profile."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.ids: tuple[int, ...] = ()

    def enqueue(self, work: Work, stream: int) -> None:
        self.ids = self._profile.activities.calls_of(work, stream)

    def activities(self) -> list[Activity]:
        return [each for call in self.ids for each in self._profile.by_call.get(call, ())]

    def span(self) -> tuple[float, float] | None:
        """None until the profile has been told of it."""
        if not (found := self.activities()):
            return None
        return min(it.start_ms for it in found), max(it.start_ms + it.duration_ms for it in found)

    def duration_ms(self) -> float | None:
        if self.span() is None:
            self._profile.update()
        return (span := self.span()) and span[1] - span[0]


Clock = Events | Calls
