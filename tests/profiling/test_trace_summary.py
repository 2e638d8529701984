"""What a trace says of where the time went, and the names in it."""

import re

import pytest
from kernels import ramp, settled
from test_trace import MARKUP, Page, next_line

import cuda_oxide_py as ox
from cuda_oxide_py.profiling.trace_records import Snapshot
from cuda_oxide_py.profiling.trace_summary import summarise


def test_the_summary_counts_kernels_host_waits_and_waits_by_their_places(kind, streams):
    x, y = settled(ramp()), settled(ramp())
    x.name = "field"
    with ox.trace() as trace:
        for _ in range(3):
            with ox.testing.hold(streams[0]):
                kind.copy(x, y, stream=streams[0])
                writer = next_line()
                x.fill(1, stream=streams[1])
            ox.synchronize()
    summary = trace.summary()
    assert sorted((cost.what[-4:], cost.count) for cost in summary.work) == [
        ("copy", 3),
        ("fill", 3),
    ]
    assert sum(cost.total_ms for cost in summary.work) <= summary.span_ms
    [wait] = summary.waits
    assert wait.what.startswith(f"fill ({writer}) for ")
    assert re.search(r"copy \(kernels.py:\d+\): write after read, on field$", wait.what)
    assert (wait.count, summary.pending) == (3, 0)
    assert wait.fix in repr(summary)
    assert "second array" in Page(summary._repr_html_()).text


def test_a_wait_on_the_host_has_its_call_site_and_its_work():
    x = settled(ramp())
    with ox.trace() as trace:
        site = next_line()
        x.to_host()
    [wait], [cost] = trace.host_waits, trace.summary().host_waits
    assert (wait.awaited.name, cost.what, cost.total_ms) == ("download", site, wait.duration_ms)


def test_a_wait_costs_the_time_from_when_its_submission_could_have_begun(streams):
    a, b = streams[:2]

    def entry(index, name, stream, called):
        return ox.TracedSubmission(index, "launch", name, stream, (), "f.py:1", None, None, called)

    slow, quick = entry(0, "slow", a, 100), entry(1, "quick", b, 100)
    held, late = entry(2, "held", b, 101), entry(3, "late", a, 119)
    times = {slow: (0, 10), quick: (1, 3), held: (10.5, 12), late: (20, 22)}
    waits = [
        ox.TracedWait(b, a, "read after write", None, held, slow, ""),
        ox.TracedWait(a, b, "write after write", None, late, held, ""),
    ]
    summary = summarise(Snapshot(list(times), waits, times, 100, [], []))
    assert (summary.span_ms, summary.idle_ms) == (22, 8.5)
    assert [cost.total_ms for cost in summary.waits] == [7, 0]
    assert [(cost.what, cost.total_ms) for cost in summary.work][:2] == [("slow", 10), ("quick", 2)]


@pytest.mark.parametrize(
    ("duration", "limit", "words"),
    [
        (9, "GPU", "GPU is the limit. ox.graphed could make it at most 1.1 times"),
        (1, "host", "host is the limit. ox.graphed could make it at most 4.0 times"),
        (None, None, "Other libraries' work is not shown"),
    ],
)
def test_advice_comes_only_from_a_trace_that_saw_all_the_work(streams, duration, limit, words):
    ours = [ox.TracedSubmission(n, "launch", "k", streams[0], (), "f.py:1", None) for n in (0, 1)]
    times = {ours[0]: (0, 1), ours[1]: (11, 12)}
    others = duration and [ox.LibraryWork("launch", "cupy_add", None, 0, 7, 1, duration)]
    summary = summarise(Snapshot(ours, [], times, 0, [], others))
    assert summary.limit == limit and words in repr(summary)
    assert ("idle" in repr(summary)) == ("cupy_add" in repr(summary)) == bool(duration)


def test_a_summary_never_waits_and_says_what_it_leaves_out(streams):
    x = settled(ramp())
    with ox.trace() as trace, ox.testing.hold(streams[0]):
        x.fill(1, stream=streams[0])
        text = repr(trace.summary())
    assert "1 pending" in text


def test_streams_and_arrays_go_by_their_names_which_stay_text():
    stream, x = ox.Stream(name=f"loader {MARKUP}"), ox.empty(100_001, "f4")
    x[1:].name = f"weights {MARKUP}"
    with ox.trace() as trace:
        x[:4].fill(1, stream=stream)
    assert f"write weights {MARKUP}[0:16]" in str(trace)
    assert f"Stream loader {MARKUP}" in str(trace)
    assert "name='weights" in repr(x)
    for shown in trace, ox.memory_report():
        page = Page(shown._repr_html_())
        assert f"weights {MARKUP}" in page.text
        assert not page.all("img")
    for thing in stream, x:
        with pytest.raises(ox.ArgumentError, match="a name is a string"):
            thing.name = 3


def test_a_name_does_not_outlive_its_storage(streams):
    with ox.testing.hold(streams[0]):
        x = ox.zeros(128, "f4", stream=streams[0])
        x.name, address = "first", x._address
        del x
        again = ox.empty(128, "f4", stream=streams[0])
    assert (again._address, again.name) == (address, None)


def test_a_long_trace_fits_the_page():
    x, streams = settled(ramp()), [ox.Stream(), ox.Stream(name="a long name " * 9)]
    with ox.trace() as trace:
        for index in range(3000):
            x.fill(1, stream=streams[index % 2])
    ox.synchronize()
    page = Page(trace._repr_html_())
    assert sum(float(each["width"]) for each in page.all("svg")) < 900
    assert 2 <= len(page.all("rect")) <= 1202
    assert ("work is not shown" in page.text) == (trace.library_work() is None)
