"""The observer that fills a trace. It is compiled, since it runs for every submission.

The time of a call says little about when its work ran, so each submission's work is enqueued by a
clock. The record is made there too, while the submission has its turn on the stream, so whatever it
waits for has been recorded before it.
"""

cimport cython

from ..memory.accesses cimport Accesses
from ..memory.block cimport Block
from ..submit.submission cimport Submission

from typing import Any

from ..driver.work import PythonWork, Work  # no-cython-lint
from ..order.history import Mode
from ..order.observer import Observer, Wrapper  # no-cython-lint
from ..order.timeline import Fence  # no-cython-lint
from ..support.callsite import call_site
from ..support.locks import Lock
from ..support.tables import short_site
from .clocks import Calls, Events
from .trace_records import Access, HostWait, TracedSubmission, TracedWait

cdef dict MODES = {int(mode): mode.name.lower() for mode in Mode}


class Tracer(Observer):
    def __init__(self, trace: Any) -> None:
        self.trace, self.lock = trace, Lock()
        self.entry_at = {}  # By the timeline and the ticket.

    def follow(self, submission: Any) -> Wrapper:
        return Follower(self, submission).wrap

    def host_waited(self, fence: Fence, seconds: float) -> None:
        awaited = self.entry_at.get((fence.timeline, fence.ticket))
        self.trace.host_waits.append(HostWait(call_site(), seconds * 1e3, awaited))

    def describe(self, fence: Fence) -> str | None:
        entry = self.entry_at.get((fence.timeline, fence.ticket))
        return None if entry is None else f"{entry.name} from {short_site(entry.site)}"


cdef object use_of(Accesses accesses, Py_ssize_t index):
    """A frozen dataclass takes several launches' time to make in the usual way."""
    item = &accesses.items[index]
    cdef Block block = <Block>item.block
    made = object.__new__(Access)
    cdef dict fields = made.__dict__
    fields["storage"], fields["ptr"] = block.serial, item.region.start
    fields["start"] = <long long>(item.region.start - block.region.start)
    fields["end"] = <long long>(item.region.end - block.region.start)
    fields["mode"], fields["name"] = MODES[<int>item.mode], block.name
    return made


@cython.final
cdef class Follower:
    """Follows one submission, or the two that are the ends of a `use` block."""

    cdef object tracer, stream, site, entry, clock
    cdef tuple uses
    cdef object shared  # The first use of memory that another library can touch.

    def __init__(self, tracer: Tracer, Submission submission) -> None:
        cdef Accesses accesses = submission.accesses
        cdef Py_ssize_t index
        self.tracer, self.stream, self.site = tracer, submission.choose_stream(), call_site()
        self.uses = tuple([use_of(accesses, index) for index in range(accesses.count)])
        for index in reversed(range(accesses.count)):
            if (<Block>accesses.items[index].block).sharers is not None:
                self.shared = self.uses[index]
        if submission.kind:  # A `use` block makes no calls of its own for CUPTI to tell of.
            profile = None if submission.kind == "use" else tracer.trace._profile
            self.clock = Events(self.stream.context) if profile is None else Calls(profile)

    def wrap(self, Submission submission, work: Work) -> Work:
        def enqueue(stream):
            self.enqueue(submission, work, stream)

        return PythonWork(enqueue)

    cdef int enqueue(self, Submission submission, object work, object stream) except -1:
        if self.clock is None:
            work(stream)
        else:
            self.clock.enqueue(work, stream)
            self.record(submission)
        if submission.waits or submission.other_streams:
            self.tracer.trace.waits.extend(self.waits_of(submission))
        return 0

    cdef int record(self, Submission submission) except -1:
        entries, fence = self.tracer.trace.submissions, submission.fence
        if self.entry is None:
            what = submission.kind, submission.name, self.stream, self.uses
            with self.tracer.lock:
                self.entry = TracedSubmission(len(entries), *what, self.site, self.clock)
                entries.append(self.entry)
        if submission.kind != "use" or submission.opening is not None:
            self.entry._fence = fence
        self.tracer.entry_at[fence.timeline, fence.ticket] = self.entry
        return 0

    cdef list waits_of(self, Submission submission):
        stream, entry, site, found = self.stream, self.entry, self.site, []
        for wait in submission.waits:
            use = self.uses[wait.cause] if wait.cause >= 0 else None
            hazard = f"{use.mode} after {MODES[wait.earlier_mode]}" if use else "order"
            awaited = self.tracer.entry_at.get((wait.timeline, wait.ticket))
            source = wait.timeline.stream_ref()
            found.append(TracedWait(stream, source, hazard, use, entry, awaited, site))
        for other in submission.other_streams or ():
            found.append(TracedWait(stream, other, "party", self.shared, entry, None, site))
            found.append(TracedWait(other, stream, "party", self.shared, None, entry, site))
        return found
