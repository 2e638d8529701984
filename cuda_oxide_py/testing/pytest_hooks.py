"""What the pytest plugin does around each test. None of it affects a run that does not use us.

A fault ends a real context for good. On the simulator it ends one test: the work that a test left
pending is run before its verdict, and a fault is then cleared for the next.

pytest loads this into every run, so each import of the runtime waits until a run needs it.
"""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Generator
from types import FunctionType, ModuleType, TracebackType
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..errors import DeviceError
    from ..simulator.engine import Engine

_PACKAGE = __name__.partition(".")[0]
OPTIONS = "ox_cupy", "ox_check", "ox_seeds", "ox_gpu_check", "ox_cpu_tensors"
_SEED = "_ox_seed"
_OUR_MARKER = pytest.StashKey[bool]()


def _is_asked_for(options: Namespace) -> bool:
    return any(getattr(options, name) is not None for name in OPTIONS)


def _engine() -> "Engine | None":
    """The simulator's, if that has started."""
    if f"{_PACKAGE}.simulator.engine" not in sys.modules:
        return None
    from .recovery import simulator_engine

    return simulator_engine()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest may import the library, and that may make its kernels as it is imported."""
    if _is_asked_for(options := early_config.known_args_namespace):
        from . import pytest_options

        pytest_options.start_checks(early_config, options.ox_check)
        pytest_options.start_patch(early_config, options.ox_cupy)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if _is_asked_for(config.option):
        from . import pytest_options

        pytest_options.start_checks(config, config.option.ox_check)
        pytest_options.start_patch(config, config.option.ox_cupy)
        pytest_options.start_seeds(config.option.ox_seeds)
        pytest_options.start_blocks(config)
    # The name is a common one, and a project that declares it has its own meaning for it.
    declared = {line.split(":")[0].split("(")[0].strip() for line in config.getini("markers")}
    config.stash[_OUR_MARKER] = "gpu" not in declared
    if config.stash[_OUR_MARKER]:
        config.addinivalue_line("markers", "gpu: needs a real GPU, so the simulator skips it")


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


def _take_fault(run_pending: bool) -> "DeviceError | None":
    """The simulator's fault or a GPU's finding, if there is one. The device works afterwards."""
    if _engine() is None:
        checker = sys.modules.get(f"{_PACKAGE}.testing.gpu.checker")
        return checker.take_finding() if checker and run_pending else None
    from ..errors import DeviceError
    from . import recovery

    if run_pending:
        recovery.run_pending()
    return DeviceError(fault) if (fault := recovery.clear_fault()) else None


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
        if (fault := _take_fault(run_pending)) and str(fault) not in str(error):
            raise fault from error
        if fault:
            _end_at_the_users_call(error.__traceback__)
        raise
    if fault := _take_fault(run_pending):
        raise fault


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
    if not (marked and is_our_marker):
        return
    if not (_is_asked_for(config.option) or _is_imported()):
        marked = list(filter(_asks_for_us, marked))
    if marked:
        from ..backends import would_simulate

        for item in marked if would_simulate() else ():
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
