"""A trace in words: the rows that its text, its picture and its export share."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..driver import table
from ..submit.stream import Stream
from ..support.tables import short_site, text_table
from .trace_records import Access, LibraryWork, Snapshot, TracedSubmission, TracedWait

Times = Mapping[TracedSubmission, tuple[float, float]]
Row = tuple[str, ...]

SUBMISSION_HEADER = ("#", "work", "stream", "start", "took", "uses", "called at")
WAIT_HEADER = ("waiter", "waits for", "hazard", "on")
UNSEEN = (
    "Other libraries' work is not shown, except inside ox.use blocks. That needs a GPU and the "
    "trace extra, with no other profiler running."
)
_USES = 6  # a replay can have thousands


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(ms: float) -> str:
    if 0 < ms < 1:
        return f"{ms * 1e3:.4g} us"
    return f"{ms:.4g} ms" if ms < 1e3 else f"{ms / 1e3:.4g} s"


def stream_name(stream: Stream | None) -> str:
    """As in its repr: `Stream 5`, with the device unless that is the first."""
    if stream is None:
        return "a dropped stream"
    return repr(stream).strip("<>").removesuffix(" on device 0")


class Lane(NamedTuple):
    """A stream, as the picture and the export show it. Lanes sort with ours first."""

    device: int
    number: int
    name: str


def lane_of(stream: Stream) -> Lane:
    return Lane(stream.context.device.ordinal, stream._timeline.serial, stream_name(stream))


def library_lane(work: LibraryWork) -> Lane:
    if work.stream is not None:
        return lane_of(work.stream)
    return Lane(work.device, (1 << 20) + work.stream_id, f"Library stream {work.stream_id}")


def span_ms(trace: Snapshot) -> float:
    ends = [each.start_ms + each.duration_ms for each in trace.others or ()]
    return max([*ends, *(end for _, end in trace.times.values())], default=0)


def storage_name(access: Access) -> str:
    return access.name or f"storage {access.storage}"


def byte_range(access: Access) -> str:
    return f"{storage_name(access)}[{access.start}:{access.end}]"


def summary(trace: Snapshot) -> str:
    entries, times = trace.submissions, trace.times
    streams = count(len({entry.stream for entry in entries}), "stream")
    facts = [f"{count(len(entries), 'submission')} on {streams}", count(len(trace.waits), "wait")]
    if trace.others:
        facts.append(f"{count(len(trace.others), 'operation')} of other libraries")
    if times or trace.others:
        facts.append(duration(span_ms(trace)))
    if table.lost():
        facts.append("no times after a device fault")
    elif len(times) < len(entries):
        facts.append(f"{len(entries) - len(times):,} pending")
    return ", ".join(facts)


def submission_row(entry: TracedSubmission, times: Times) -> Row:
    start, took = "unknown" if table.lost() else "pending", ""
    if entry in times:
        start, took = duration(times[entry][0]), duration(times[entry][1] - times[entry][0])
    uses = [f"{use.mode} {byte_range(use)}" for use in entry.uses[:_USES]]
    if len(entry.uses) > _USES:
        uses.append(f"and {len(entry.uses) - _USES:,} more")
    stream, site = stream_name(entry.stream), short_site(entry.site)
    return str(entry.index), entry.name, stream, start, took, ", ".join(uses), site


def wait_row(wait: TracedWait) -> Row:
    def side(entry: TracedSubmission | None, stream: Stream | None) -> str:
        if entry is None:
            return stream_name(stream)
        return f"#{entry.index} {entry.name} ({short_site(entry.site)})"

    waiter = side(wait.waiter, wait.stream)
    if wait.waiter is None:
        waiter += f" ({short_site(wait.site)})"
    memory = "" if wait.access is None else byte_range(wait.access)
    return waiter, side(wait.awaited, wait.source), wait.hazard, memory


def both(trace: Snapshot, limit: int | None) -> Iterator[tuple[list[Row], str]]:
    """The tables of submissions and waits, each with a note of what `limit` cut from it."""
    submissions = [submission_row(entry, trace.times) for entry in trace.submissions[:limit]]
    waits = [wait_row(wait) for wait in trace.waits[:limit]]
    for header, rows, left in (
        (SUBMISSION_HEADER, submissions, len(trace.submissions) - len(submissions)),
        (WAIT_HEADER, waits, len(trace.waits) - len(waits)),
    ):
        if rows:
            yield [header, *rows], f"and {left:,} more; print(trace) has them all" if left else ""


def as_text(trace: Snapshot, limit: int | None) -> str:
    lines = [summary(trace)]
    for rows, note in both(trace, limit):
        lines += ["", *text_table(rows), *filter(None, [note])]
    return "\n".join(lines)
