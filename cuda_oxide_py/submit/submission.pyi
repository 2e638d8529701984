from contextlib import AbstractContextManager
from typing import Self, TypeVar, final

from ..driver.work import Work
from ..memory.accesses import Accesses
from ..order.context import Context
from ..order.scope import Sink
from ..order.timeline import Fence, Wait
from ..typing import StreamLike
from .stream import Stream

_T = TypeVar("_T")

@final
class Purpose:
    kind: str | None
    may_untrack: bool
    checked: bool
    joins_foreign_capture: bool
    def __init__(self, kind: str | None, **rules: bool) -> None: ...

LAUNCH: Purpose
COPY: Purpose
FILL: Purpose
REPLAY: Purpose
STAGED_COPY: Purpose
DOWNLOAD: Purpose
CLEAR: Purpose
USE_BEGIN: Purpose
USE_END: Purpose
HAND_OVER: Purpose
HAND_BACK: Purpose
LIBRARY_WORK: Purpose
IMPORT: Purpose

@final
class Submission:
    purpose: Purpose
    name: str
    accesses: Accesses
    sink: Sink
    stream: Stream | None
    other_streams: list[Stream] | None
    waits: list[Wait]
    def __init__(
        self,
        purpose: Purpose,
        stream: StreamLike = None,
        name: str | None = None,
        home: Context | None = None,
        accesses: Accesses | None = None,
    ) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, kind: object, error: object, traceback: object) -> None: ...
    def enter(self, manager: AbstractContextManager[_T]) -> _T: ...
    def meet(self, stream: Stream) -> None: ...
    def untrack(self) -> None: ...
    def ignore_sharers(self) -> None: ...
    @property
    def tells_owners(self) -> bool: ...
    def use_end(self) -> Submission: ...
    @property
    def fence(self) -> Fence | None: ...
    def likely_context(self) -> Context: ...
    def early_stream(self) -> Stream: ...
    def choose_stream(self) -> Stream: ...
    def check_contexts(self) -> None: ...
    def submit(self, work: Work | None) -> int: ...
    def enqueue(self, work: Work) -> int: ...
    def enqueue_untracked(self, work: Work) -> None: ...

def submit(
    purpose: Purpose, stream: StreamLike, name: str, home: Context, accesses: Accesses, work: Work
) -> None: ...
