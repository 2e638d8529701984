"""The pytest plugin's entry and options.

pytest loads it into every run in the environment, so it has to work with any pytest. The hooks and
fixtures need a recent one, and are left out otherwise.
"""

import inspect

import pluggy
import pytest

OPTIONS = "ox_cupy", "ox_check", "ox_seeds", "ox_gpu_check", "ox_cpu_tensors"
_IS_RECENT = (
    hasattr(pytest, "StashKey")
    and "wrapper" in inspect.signature(pluggy.HookimplMarker.__call__).parameters
)

pytest_plugins = [
    f"cuda_oxide_py.testing.pytest_{part}"
    for part in ("hooks", "fixtures", "summary")
    if _IS_RECENT
]


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("cuda-oxide-py")
    group.addoption(
        "--ox-cupy",
        action="store_const",
        const="warn",
        help="check the launches of cupy.RawKernel and cupy.RawModule, and warn",
    )
    # As an optional value, it would swallow the path in `pytest --ox-cupy tests`.
    group.addoption(
        "--ox-cupy=strict",
        action="store_const",
        const="strict",
        dest="ox_cupy",
        help="the same, but raise",
    )
    group.addoption(
        "--ox-check",
        metavar="CHECKS",
        help="check kernels on the simulator: all, or a list of races, uninit, bounds and const",
    )
    group.addoption(
        "--ox-gpu-check",
        action="store_const",
        const=True,
        help="check the bounds of SIMT kernels' accesses, on a GPU or on the simulator",
    )
    group.addoption(
        "--ox-cpu-tensors",
        action="store_const",
        const=True,
        help="let PyTorch's CPU tensors be kernel arguments on the simulator",
    )
    group.addoption(
        "--ox-seeds",
        type=int,
        metavar="N",
        help="run each test on the simulator under N seeds, from CUDA_OXIDE_SIM_SEED upward",
    )


def pytest_configure(config: "pytest.Config") -> None:
    if not _IS_RECENT and any(map(config.getoption, OPTIONS)):
        raise pytest.UsageError("the --ox options need pytest 7 and pluggy 1.2, or later")
