"""A trace in Chrome's JSON trace format, which Perfetto reads. Times are in microseconds."""

from typing import Any

from . import tables
from .trace_records import Snapshot, TracedWait


def _track(lane: tables.Lane) -> dict[str, int]:
    # Perfetto keeps id 0 for the idle process.
    return {"pid": lane.device + 1, "tid": lane.number + 100}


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
    lanes = {stream: tables.lane_of(stream) for stream in {entry.stream for entry in entries}}
    others = [(work, tables.library_lane(work)) for work in trace.others or ()]
    for lane in sorted({*lanes.values(), *(lane for _, lane in others)}):
        for key, name in ("process_name", f"Device {lane.device}"), ("thread_name", lane.name):
            events.append({"ph": "M", "name": key, "args": {"name": name}, **_track(lane)})
    for work, lane in others:
        when = {"ts": round(work.start_ms * 1e3, 3), "dur": round(work.duration_ms * 1e3, 3)}
        events.append({"ph": "X", "cat": f"library {work.kind}", "name": work.name, **when})
        events[-1] |= _track(lane)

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
        events.append(event | _track(lanes[entry.stream]))

    for number, wait in enumerate(waits, 1):
        if wait.awaited in times and wait.waiter in times:
            flow = {"name": wait.hazard, "cat": "wait", "id": number, "bp": "e"}
            # Each end binds to the slice that encloses its time, and a flow must go forward.
            for phase, entry in ("s", wait.awaited), ("f", wait.waiter):
                middle = round(sum(times[entry]) / 2, 3)
                events.append(flow | {"ph": phase, "ts": middle} | _track(lanes[entry.stream]))
    return {"traceEvents": events, "displayTimeUnit": "ns"}
