"""A trace in Chrome's JSON trace format, which Perfetto reads. Times are in microseconds."""

from typing import Any

from ..submit.stream import Stream
from . import tables
from .trace_records import Snapshot, TracedWait


def _track(stream: Stream) -> dict[str, int]:
    # Perfetto keeps id 0 for the idle process.
    return {"pid": stream.context.device.ordinal + 1, "tid": stream._timeline.serial + 100}


def _facts(wait: TracedWait) -> dict[str, str]:
    return dict(zip(tables.WAIT_HEADER, tables.wait_row(wait), strict=True))


def document(trace: Snapshot) -> dict[str, Any]:
    times = {
        entry: (round(start * 1e3, 3), round(end * 1e3, 3))
        for entry, (start, end) in trace.times.items()
    }
    last = max((end for _, end in times.values()), default=0)
    entries, waits = trace.submissions, trace.waits
    events: list[dict[str, Any]] = []
    for stream in dict.fromkeys(entry.stream for entry in entries):
        device = f"Device {stream.context.device.ordinal}"
        for key, name in ("process_name", device), ("thread_name", tables.stream_name(stream)):
            events.append({"ph": "M", "name": key, "args": {"name": name}, **_track(stream)})

    waits_of: dict[object, list[dict[str, str]]] = {}
    for wait in waits:
        waits_of.setdefault(wait.waiter or wait.awaited, []).append(_facts(wait))
    for entry in entries:
        uses = [f"{use.mode} {tables.byte_range(use)}" for use in entry.uses]
        facts = {"index": entry.index, "site": entry.site, "uses": uses}
        facts["waits"] = waits_of.get(entry, [])
        event: dict[str, Any] = {"name": entry.name, "args": facts}
        if entry in times:
            start, end = times[entry]
            event |= {"ph": "X", "cat": entry.kind, "ts": start, "dur": round(end - start, 3)}
        else:
            event |= {"ph": "i", "cat": "pending", "ts": last}
        events.append(event | _track(entry.stream))

    for number, wait in enumerate(waits, 1):
        if wait.awaited in times and wait.waiter in times:
            flow = {"name": wait.hazard, "cat": "wait", "id": number, "bp": "e"}
            # Each end binds to the slice that encloses its time, and a flow must go forward.
            for phase, entry in ("s", wait.awaited), ("f", wait.waiter):
                middle = round(sum(times[entry]) / 2, 3)
                events.append(flow | {"ph": phase, "ts": middle} | _track(entry.stream))
    return {"traceEvents": events, "displayTimeUnit": "ns"}
