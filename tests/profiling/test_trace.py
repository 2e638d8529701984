"""Traces, their pictures and exports, the pictures of graphs, and the memory report."""

import json
import re
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from kernels import N, ramp, settled
from programs import python

import cuda_oxide_py as ox

MARKUP = '<img src="x">&amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "\n"

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def next_line():
    caller = sys._getframe(1)
    return f"{Path(caller.f_code.co_filename).name}:{caller.f_lineno + 1}"


def write_then_read(kernels, streams, x, y):
    with ox.trace() as trace, ox.testing.hold(streams[0]):
        kernels.affine(x, 2, 0, stream=streams[0])
        kernels.copy(x[32:], y[32:], stream=streams[1])
    ox.synchronize()
    return trace


@pytest.fixture
def finished(simt, streams):
    return write_then_read(simt, streams, settled(ramp()), settled(ramp()))


def test_a_wait_names_its_range_its_hazard_and_both_call_sites(streams):
    x = settled(ramp())
    with ox.trace() as trace, ox.testing.hold(streams[0]):
        first = next_line()
        x.fill(1, stream=streams[0])
        second = next_line()
        x[8:16].fill(2, stream=streams[1])
    [wait] = trace.waits
    assert wait.site.endswith(second)
    assert wait.awaited_site.endswith(first)
    row = str(trace).splitlines()[-1]
    assert re.split(r"\s{2,}", row) == [
        f"#1 fill ({second})",
        f"#0 fill ({first})",
        "write after write",
        f"storage {x.storage.id}[32:64]",
    ]


def test_measured_times_follow_the_waits(finished):
    writer, reader = finished.submissions
    times = finished.times()
    assert 0 == times[writer][0] < times[writer][1] <= times[reader][0] < times[reader][1]
    assert writer.duration_ms == pytest.approx(times[writer][1], abs=1e-3)
    assert "pending" not in repr(finished)


def test_showing_a_trace_never_waits_and_calls_unfinished_work_pending(simt, streams, tmp_path):
    x = settled(ramp())
    with ox.trace() as trace:
        simt.affine(x, 2, 0, stream=streams[0])
        ox.synchronize()
        assert len(trace.times()) == 1  # CUPTI would keep this time back with the pending one.
        with ox.testing.hold(streams[0]):
            simt.affine(x, 2, 0, stream=streams[0])
            done, held = trace.submissions
            assert held.duration_ms is None
            assert list(trace.times()) == [done]
            assert "1 pending" in repr(trace)
            bars = Page(trace._repr_html_()).all("rect")
            assert ["stroke-dasharray" in bar for bar in bars] == [False, True]
            trace.to_perfetto(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["ph"] for event in events if event["name"] == "affine"] == ["X", "i"]
    ox.synchronize()
    assert held.duration_ms > 0


@pytest.mark.sim
def test_showing_a_trace_does_not_make_the_simulator_run(simt, streams):
    x = settled(ramp())
    with ox.trace() as trace:
        simt.affine(x, 2, 0, stream=streams[0])
    assert "1 pending" in repr(trace)


@pytest.mark.sim
def test_a_trace_can_still_be_read_after_a_fault():
    code = """
import contextlib, cuda_oxide_py as ox
overrun = ox.RawKernel("__global__ void overrun(double* x) { x[4] = 1; }", "overrun")
with ox.trace() as trace, contextlib.suppress(ox.DeviceError):
    overrun((1,), (1,), (ox.empty(4),))
    ox.synchronize()
print(trace, trace._repr_html_().count("<rect"), "bar")
"""
    output = python("-c", code, CUDA_OXIDE_BACKEND="sim")
    assert re.search(r"no times after a device fault.*overrun .* unknown .* 1 bar", output, re.S)


def test_a_use_block_is_pending_until_it_ends(streams):
    x = settled(ramp())
    with ox.trace() as trace, ox.use(write=(x,), stream=streams[0]):
        streams[0].synchronize()
        assert trace.times() == {}
    ox.synchronize()
    assert [entry.kind for entry in trace.times()] == ["use"]


def test_work_in_two_contexts_shares_one_time_axis():
    with ox.trace() as trace:
        ox.zeros(8).to_host()
        with ox.Device(0).create_context(sms=8):
            ox.zeros(8).to_host()
    ox.synchronize()
    times = trace.times()
    assert len(times) == len(trace.submissions) >= 4
    assert times[trace.submissions[0]][0] < times[trace.submissions[-1]][0]


def test_a_trace_holds_no_storage_and_records_nothing_after_its_block(finished):
    ox.reclaim.drain()
    used = {use.storage for entry in finished.submissions for use in entry.uses}
    assert not used & {entry.id for entry in ox.memory_report().entries}
    ox.zeros(4)
    assert len(finished.submissions) == 2


def test_the_picture_has_a_lane_per_stream_and_an_arrow_between_the_bars(finished):
    page = Page(finished._repr_html_())
    writer, reader = ({k: float(bar[k]) for k in ("x", "y", "width")} for bar in page.all("rect"))
    assert writer["y"] < reader["y"]
    [curve] = [path["d"] for path in page.all("path") if "C" in path["d"]]
    x1, y1, *_, y2 = map(float, re.findall(r"-?[\d.]+", curve))
    assert x1 == pytest.approx(writer["x"] + writer["width"], abs=0.2)
    assert (y1, y2) == (writer["y"] + 8, reader["y"] + 8)
    assert "read after write" in page.text


def test_an_empty_trace_shows_and_exports(tmp_path):
    with ox.trace() as trace:
        pass
    assert str(trace) == Page(trace._repr_html_()).text.strip()
    trace.to_perfetto(tmp_path / "empty.json")
    assert json.loads((tmp_path / "empty.json").read_text())["traceEvents"] == []


def test_a_long_trace_prints_whole_and_its_repr_says_what_it_left_out(streams):
    x = settled(ramp())
    with ox.trace() as trace:
        for _ in range(100):
            x.fill(1, stream=streams[0])
    assert str(trace).count(" fill ") == 100
    assert "and 60 more" in repr(trace)
    # On a GPU, bars that would fall on the same pixel are drawn once.
    bars = len(Page(trace._repr_html_()).all("rect"))
    assert bars == 100 if ox.backend() == "sim" else 0 < bars <= 100


def test_the_perfetto_export_has_a_flow_from_slice_to_slice(finished, tmp_path):
    finished.to_perfetto(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    flow = [event for event in events if event["ph"] in "sf"]
    assert [each["name"] for each in slices] == ["affine", "copy"]
    assert slices[0]["dur"] == pytest.approx(finished.submissions[0].duration_ms * 1e3, abs=1)
    for end, each in zip(flow, slices, strict=True):
        assert end["tid"] == each["tid"]
        assert each["ts"] <= end["ts"] <= each["ts"] + each["dur"]
    assert slices[0]["tid"] != slices[1]["tid"]
    assert slices[1]["args"]["waits"][0]["hazard"] == "read after write"


def test_names_and_call_sites_stay_text_in_every_page():
    source = "template <int b> __global__ void k(double* x) { *x = b; }"
    kernel = ox.RawModule(source, name_expressions=["k<1>"]).get_function("k<1>")
    code = """
with ox.trace() as trace:
    x = ox.zeros(100_000)  # large, so that the report lists it
    kernel((1,), (1,), (x,))
with ox.capture() as graph:
    kernel((1,), (1,), (x,))
"""
    names = {"ox": ox, "kernel": kernel}
    exec(compile(code, MARKUP, "exec"), names)
    for thing in names["trace"], names["graph"], ox.memory_report():
        page = Page(thing._repr_html_())
        assert MARKUP in page.text
        assert not page.all("img")
        assert "k<1>" not in thing._repr_html_()
    assert "k<1>" in Page(names["graph"]._repr_html_()).text


def test_a_graph_draws_independent_nodes_side_by_side_and_an_arrow_per_edge(simt):
    x, y, z = (settled(ramp()) for _ in range(3))
    with ox.capture() as graph:
        simt.affine(x, 2, 0)
        simt.affine(y, 2, 0)
        simt.add(x, y, z)
    page = Page(graph._repr_html_())
    first, second, last = ((float(box["x"]), float(box["y"])) for box in page.all("rect"))
    assert first[0] == second[0] < last[0]
    assert first[1] != second[1]
    assert len(page.all("g")) == len(graph.edges) == 2


def entry_of(storage_id):
    [entry] = [each for each in ox.memory_report().entries if each.id == storage_id]
    return entry


def test_the_report_says_what_holds_live_storage():
    x = settled(ramp())
    half = x[: N // 2]
    with ox.capture() as graph:
        half.fill(1)
    entry = entry_of(x.storage.id)
    assert (entry.state, entry.kind, entry.nbytes, entry.site) == ("live", "device", 4 * N, None)
    assert "2 Tensors" in entry.held_by
    del x, half
    assert entry_of(entry.id).held_by == "1 graph"
    graph.close()
    ox.reclaim.drain()
    assert entry.id not in [each.id for each in ox.memory_report().entries]


def test_in_a_trace_the_report_names_the_allocation_and_the_work_that_keeps_it(streams):
    ox.zeros(1).to_host()
    with ox.trace(), ox.testing.hold(streams[0]):
        allocated = next_line()
        x = ox.empty(N, np.float32)
        filled = next_line()
        storage_id = x.fill(1, stream=streams[0]).storage.id
        del x
        entry = entry_of(storage_id)
    assert entry.state == "pending"
    assert entry.site.endswith(allocated)
    assert entry.held_by.startswith(f"fill from {filled} on stream")


def test_a_long_report_shows_the_largest_and_keeps_them_all():
    arrays = [ox.empty(1 << 20 | n, np.uint8) for n in range(12)]
    report = ox.memory_report()
    assert {x.storage.id for x in arrays} <= {entry.id for entry in report.entries}
    assert "The largest 10 of" in repr(report)
    assert "1,048,587" in repr(report)
    assert "1,048,576" not in repr(report)


def test_running_out_of_memory_reports_what_is_in_the_way():
    x = ox.empty(1_234_567, np.uint8)
    with pytest.raises(ox.OutOfMemoryError, match=rf"\n{x.storage.id} +1,234,567 +live .*1 Tensor"):
        ox.empty(2 * ox.Device(0).total_memory, np.uint8)
