"""What the pytest plugin's options do. It is loaded only by a run that gives one."""

import contextlib
import os

import pytest

from .. import backends
from ..errors import DeviceError, OxideError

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


def start_checks(config: pytest.Config, names: str | None) -> None:
    if names is None or _CHECKING in config.stash:
        return
    from ..simulator.checks import parse_checks
    from .checks import VARIABLE, checking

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


def start_patch(config: pytest.Config, mode: str | None) -> None:
    if mode is not None and _PATCHED not in config.stash:
        from .cupy_patch import patch_cupy

        config.stash[_PATCHED] = True
        try:
            undo = contextlib.ExitStack()
            undo.enter_context(patch_cupy(mode == "strict"))
            config.add_cleanup(undo.close)
        except OxideError as error:
            raise pytest.UsageError(str(error)) from None


def start_seeds(count: int | None) -> None:
    if count is None:
        return
    if count < 1:
        raise pytest.UsageError(f"--ox-seeds must be at least 1; got {count}")
    _prefer_simulator()
    _need_simulator("--ox-seeds")


def start_blocks(config: pytest.Config) -> None:
    """The options that stand for a `with` block around the whole run."""
    undo = contextlib.ExitStack()
    config.add_cleanup(undo.close)
    if config.option.ox_cpu_tensors:
        from .host_tensors import cpu_tensors

        _prefer_simulator()
        _need_simulator("--ox-cpu-tensors")
        undo.enter_context(cpu_tensors())
    if config.option.ox_gpu_check:
        from .checks import GPU_VARIABLE
        from .gpu.checker import gpu_check

        undo.enter_context(gpu_check())
        undo.enter_context(pytest.MonkeyPatch.context()).setenv(GPU_VARIABLE, "1")
