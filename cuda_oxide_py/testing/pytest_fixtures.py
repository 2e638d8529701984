"""The pytest plugin's fixtures."""

import gc
from collections.abc import Iterator

import pytest

from ..memory import reclaim
from ..order.context import Context, current_context
from ..order.observer import Observer, observing
from ..storage.creation import empty
from ..submit.stream import Stream
from ..views.report import MemoryReport, memory_report, memory_stats

_FAILED = pytest.StashKey[bool]()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo is not None:
        item.stash[_FAILED] = True


@pytest.fixture(scope="session")
def ox_context() -> Context:
    """The primary context of the current device, on a GPU or on the simulator."""
    return current_context()


@pytest.fixture(scope="session")
def ox_streams(ox_context: Context) -> tuple[Stream, ...]:
    """Four streams. They are reused, so that on a GPU each has a hardware queue of its own."""
    return tuple(Stream(context=ox_context) for _ in range(4))


@pytest.fixture
def ox_stream(ox_streams: tuple[Stream, ...]) -> Stream:
    """The first of `ox_streams`."""
    return ox_streams[0]


def _storage_since(serial: int) -> MemoryReport | None:
    reclaim.drain()
    stats = memory_stats()
    if not (stats.live_bytes or stats.pending_bytes or stats.pinned_bytes):
        return None  # and the heap need not be walked
    newer = tuple(entry for entry in memory_report().entries if entry.id > serial)
    return MemoryReport(stats, newer) if newer else None


@pytest.fixture
def ox_no_leaks(request: pytest.FixtureRequest) -> Iterator[None]:
    """Fails a test whose storage outlives it, and says where that was allocated."""
    serial = empty(0).storage.id
    with observing(Observer()):  # Allocations then note where they were made.
        yield
    if request.node.stash.get(_FAILED, False):
        return  # the traceback holds the test's variables
    for name in request.node.funcargs:  # pytest keeps the values of finished fixtures here
        request.node.funcargs[name] = None
    if _storage_since(serial):
        gc.collect()
        if leaked := _storage_since(serial):
            pytest.fail(f"storage outlived the test: {leaked}", pytrace=False)
