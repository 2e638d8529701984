"""What the pytest plugin does around each test. None of it affects a run that does not use us.

A fault ends a real context for good. On the simulator it ends one test: the work that a test left
pending is run before its verdict, and a fault is then cleared for the next.
"""

import contextlib
import os
import shlex
import sys
from collections.abc import Generator
from types import FunctionType, ModuleType, TracebackType

import pytest

from .. import backends
from ..errors import DeviceError, OxideError
from ..order.timeline import busy_fences
from ..simulator.checks import parse_checks
from .checks import VARIABLE, checking
from .cupy_patch import patch_cupy
from .recovery import clear_fault, simulator_engine

_PACKAGE = __name__.partition(".")[0]
OPTIONS = "ox_cupy", "ox_check", "ox_seeds"
_SEED = "_ox_seed"
_OUR_MARKER = pytest.StashKey[bool]()
_PATCHED = pytest.StashKey[bool]()
_CHECKING = pytest.StashKey[bool]()


def _prefer_simulator() -> None:
    if os.environ.get("CUDA_OXIDE_BACKEND", "") in ("", "auto"):
        os.environ["CUDA_OXIDE_BACKEND"] = "sim"


def _need_simulator(option: str) -> None:
    try:
        if backends.backend() != "sim":
            raise pytest.UsageError(f"{option} needs the simulator; set CUDA_OXIDE_BACKEND=sim")
    except DeviceError as error:
        raise pytest.UsageError(str(error)) from None


def _check(config: pytest.Config, names: str | None) -> None:
    if names is None or _CHECKING in config.stash:
        return
    config.stash[_CHECKING] = True
    try:
        checks = parse_checks(names)
    except OxideError as error:
        raise pytest.UsageError(f"--ox-check: {error}") from None
    # The simulator starts only when it is needed, since a conftest may have settings for it.
    # Processes that the tests start are checked too.
    undo = contextlib.ExitStack()
    config.add_cleanup(undo.close)
    undo.enter_context(pytest.MonkeyPatch.context()).setenv(VARIABLE, ",".join(checks))
    _prefer_simulator()
    if backends.started() or not backends.would_simulate():
        _need_simulator("--ox-check")
        undo.enter_context(checking(*checks))


def _patch(config: pytest.Config, mode: str | None) -> None:
    if mode is not None and _PATCHED not in config.stash:
        config.stash[_PATCHED] = True
        try:
            undo = contextlib.ExitStack()
            undo.push(patch_cupy(mode == "strict"))
            config.add_cleanup(undo.close)
        except OxideError as error:
            raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest may import the library, and that may make its kernels as it is imported."""
    _check(early_config, early_config.known_args_namespace.ox_check)
    _patch(early_config, early_config.known_args_namespace.ox_cupy)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    _check(config, config.getoption("ox_check"))
    _patch(config, config.getoption("ox_cupy"))
    # The name is a common one, and a project that declares it has its own meaning for it.
    declared = {line.split(":")[0].split("(")[0].strip() for line in config.getini("markers")}
    config.stash[_OUR_MARKER] = "gpu" not in declared
    if config.stash[_OUR_MARKER]:
        config.addinivalue_line("markers", "gpu: needs a real GPU, so the simulator skips it")
    if (seeds := config.getoption("ox_seeds")) is None:
        return
    if seeds < 1:
        raise pytest.UsageError(f"--ox-seeds must be at least 1; got {seeds}")
    _prefer_simulator()
    _need_simulator("--ox-seeds")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if (count := metafunc.config.getoption("ox_seeds")) and (engine := simulator_engine()):
        metafunc.fixturenames.append(_SEED)
        seeds = range(engine.seed, engine.seed + count)
        metafunc.parametrize(_SEED, seeds, ids=lambda seed: f"seed={seed}")


def _seed_of(item: pytest.Item) -> int | None:
    return item.callspec.params.get(_SEED) if hasattr(item, "callspec") else None


def _reseed(item: pytest.Item) -> None:
    if (seed := _seed_of(item)) is not None and (engine := simulator_engine()):
        engine.reseed(seed)


def _take_fault(run_pending: bool) -> str | None:
    """The simulator's fault, if it has one. It works again afterwards."""
    if simulator_engine() is None:
        return None
    with contextlib.suppress(DeviceError):
        for fence in busy_fences() if run_pending else ():
            fence.done()
    return clear_fault()


def _end_at_the_users_call(traceback: TracebackType | None) -> None:
    """The frames of the wait that met a fault say nothing about it, and would bury its text."""
    last = traceback
    while traceback is not None:
        if not _is_ours(traceback.tb_frame.f_globals.get("__name__")):
            last = traceback
        traceback = traceback.tb_next
    if last is not None:
        last.tb_next = None


def _failing_on_a_fault(run_pending: bool) -> Generator[None, None, None]:
    __tracebackhide__ = True
    try:
        yield
    except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
        if (fault := _take_fault(run_pending)) and fault not in str(error):
            raise DeviceError(fault) from error
        if fault:
            _end_at_the_users_call(error.__traceback__)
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


def _is_ours(name: object) -> bool:
    return isinstance(name, str) and name.partition(".")[0] == _PACKAGE


def _is_imported() -> bool:
    """Whether another package holds anything of ours. `sys.modules` has us for the plugin alone."""
    others = [each for name, each in list(sys.modules.items()) if not _is_ours(name)]
    # Only the types are asked, because a lazy module or a proxy would answer by importing.
    for module in (each for each in others if type(each) is ModuleType):
        for value in list(vars(module).values()):
            kind = type(value)
            if kind is ModuleType:
                owner = vars(value).get("__name__")
            else:
                owner = getattr(value if kind in (type, FunctionType) else kind, "__module__", None)
            if _is_ours(owner):
                return True
    return False


def _asks_for_us(item: pytest.Item) -> bool:
    code = getattr(getattr(item, "function", None), "__code__", None)
    return any(map(_is_ours, getattr(code, "co_names", ()))) or any(
        name.startswith("ox_") for name in getattr(item, "fixturenames", ())
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    marked = [item for item in items if item.get_closest_marker("gpu")]
    is_our_marker = config.stash[_OUR_MARKER]
    if not (marked and is_our_marker and backends.would_simulate()):
        return
    is_used = any(map(config.getoption, OPTIONS)) or _is_imported()
    for item in marked:
        if is_used or _asks_for_us(item):
            item.add_marker(pytest.mark.skip(reason="needs a real GPU"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and (seed := _seed_of(item)) is not None:
        folder = item.config.invocation_params.dir
        test = shlex.quote(
            f"{os.path.relpath(item.path, folder)}::{item.nodeid.partition('::')[2]}"
        )
        again = f"CUDA_OXIDE_SIM_SEED={seed} python -m pytest --ox-seeds=1 {test}"
        report.sections.append((f"failed under simulator seed {seed}", again))
    return report
