"""The pytest plugin. It does nothing to a test run that does not use the runtime.

A fault ends a real context for good. On the simulator it ends one test: the work that a test left
pending is run before its verdict, and a fault is then cleared for the next.
"""

import contextlib
import gc
import os
import shlex
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from ..backend import select, table
from ..errors import DeviceError
from ..runtime import reclaim
from ..runtime.context import Context, current_context
from ..runtime.report import MemoryReport, memory_report, memory_stats
from ..runtime.stream import Stream
from ..runtime.timeline import busy_marks
from ..storage.tensor import empty
from .trace import noting_sites

if TYPE_CHECKING:
    from ..backend.sim.engine import Engine

_SEED = "_ox_seed"
_OUR_MARKER = pytest.StashKey[bool]()
_FAILED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("cuda-oxide-py").addoption(
        "--ox-seeds",
        type=int,
        metavar="N",
        help="run each test on the simulator under N seeds, from CUDA_OXIDE_SIM_SEED upward",
    )


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    # The name is a common one, and a project that declares it has its own meaning for it.
    declared = {line.split(":")[0].split("(")[0].strip() for line in config.getini("markers")}
    config.stash[_OUR_MARKER] = "gpu" not in declared
    if config.stash[_OUR_MARKER]:
        config.addinivalue_line("markers", "gpu: needs a real GPU, so the simulator skips it")
    if (seeds := config.getoption("ox_seeds")) is None:
        return
    if seeds < 1:
        raise pytest.UsageError(f"--ox-seeds must be at least 1; got {seeds}")
    if os.environ.get("CUDA_OXIDE_BACKEND", "") in ("", "auto"):
        os.environ["CUDA_OXIDE_BACKEND"] = "sim"
    try:
        if select.backend() != "sim":
            raise pytest.UsageError("--ox-seeds needs the simulator; set CUDA_OXIDE_BACKEND=sim")
    except DeviceError as error:
        raise pytest.UsageError(str(error)) from None


def _engine() -> "Engine | None":
    """The simulator's, if that has started."""
    return getattr(select.started(), "engine", None)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if (count := metafunc.config.getoption("ox_seeds")) and (engine := _engine()):
        metafunc.fixturenames.append(_SEED)
        seeds = range(engine.seed, engine.seed + count)
        metafunc.parametrize(_SEED, seeds, ids=lambda seed: f"seed={seed}")


def _seed_of(item: pytest.Item) -> int | None:
    return item.callspec.params.get(_SEED) if hasattr(item, "callspec") else None


def _reseed(item: pytest.Item) -> None:
    if (seed := _seed_of(item)) is not None and (engine := _engine()):
        engine.reseed(seed)


def _take_fault(run_pending: bool) -> str | None:
    """The simulator's fault, if it has one. It works again afterwards."""
    if (engine := _engine()) is None:
        return None
    with contextlib.suppress(DeviceError, RuntimeWarning):  # the warning, under -W error
        for mark in busy_marks() if run_pending else ():
            mark.done()
    if fault := engine.fault:
        engine.forget_fault()
        for mark in busy_marks():
            mark.timeline.abandon()
        table.set_fault(None)
    return fault


def _failing_on_a_fault(run_pending: bool) -> Generator[None, None, None]:
    __tracebackhide__ = True
    try:
        yield
    except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
        if (fault := _take_fault(run_pending)) and fault not in str(error):
            raise DeviceError(fault) from error
        raise
    if fault := _take_fault(run_pending):
        raise DeviceError(fault)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    _reseed(item)
    yield from _failing_on_a_fault(run_pending=False)  # a fixture's work may race with the test's


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    _reseed(item)  # again, because shared fixtures draw numbers only for the first test
    yield from _failing_on_a_fault(run_pending=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown() -> Generator[None, None, None]:
    __tracebackhide__ = True
    yield from _failing_on_a_fault(run_pending=True)


def pytest_itemcollected(item: pytest.Item) -> None:
    if (
        item.config.stash[_OUR_MARKER]
        and item.get_closest_marker("gpu")
        and select.would_simulate()
    ):
        item.add_marker(pytest.mark.skip(reason="needs a real GPU"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.excinfo is not None:
        item.stash[_FAILED] = True
    if report.failed and (seed := _seed_of(item)) is not None:
        folder = item.config.invocation_params.dir
        test = shlex.quote(
            f"{os.path.relpath(item.path, folder)}::{item.nodeid.partition('::')[2]}"
        )
        again = f"CUDA_OXIDE_SIM_SEED={seed} python -m pytest --ox-seeds=1 {test}"
        report.sections.append((f"failed under simulator seed {seed}", again))
    return report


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
    with noting_sites():
        yield
    if request.node.stash.get(_FAILED, False):
        return  # the traceback holds the test's variables
    for name in request.node.funcargs:  # pytest keeps the values of finished fixtures here
        request.node.funcargs[name] = None
    if _storage_since(serial):
        gc.collect()
        if leaked := _storage_since(serial):
            pytest.fail(f"storage outlived the test: {leaked}", pytrace=False)
