"""What is installed, whether it fits together, and whether a kernel of each kind really runs."""

import os
import platform
import re
import runpy
import warnings
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import __version__
from ..backend import select
from ..backend.cuda.start import open_driver
from ..compiler import cache
from ..errors import DeviceError
from ..runtime.context import current_context
from ..storage.tensor import asarray

_CUPY = ("cupy-cuda12x", "cupy-cuda13x", "cupy")
_TILE_COMPILER = ("nvidia-cuda-tileiras", "nvidia-cuda-nvcc", "nvidia-nvvm")


class Finding(NamedTuple):
    """It is a problem if it has a fix."""

    subject: str
    text: str
    fix: str = ""


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _install(extra: str) -> str:
    return f"in the cuda-oxide-py checkout, run: pip install '.[{extra}]'"


def check_cupy(versions: Mapping[str, str], driver: int | None) -> Iterator[Finding]:
    """`driver` is its CUDA version as 1000 * major + 10 * minor, or None if there is none."""
    builds = [name for name in _CUPY if name in versions]
    found = " and ".join(f"{name} {versions[name]}" for name in builds)
    best = min(driver // 1000, 13) if driver else 12
    if not builds:
        yield Finding("CuPy", "not installed", _install(f"cu{best}") if driver else "")
        return
    major = {"cupy-cuda12x": 12, "cupy-cuda13x": 13}.get(builds[0])
    install = _install(f"cu{major or best}")
    replace = f"run: pip uninstall {' '.join(builds)}; then, {_install(f'cu{best}')}"
    if len(builds) > 1:
        yield Finding("CuPy", f"{found} overwrite each other", replace)
    elif driver and major and major > best:
        yield Finding("CuPy", f"{found} is for a newer driver", replace)
    elif _release(versions[builds[0]]) < (14, 2):
        yield Finding("CuPy", f"{found} is older than 14.2", install)
    else:
        yield Finding("CuPy", found)

    bindings = versions.get("cuda-bindings")
    if bindings is None:
        yield Finding("cuda-bindings", "not installed", install if driver else "")
    elif _release(bindings) < (12, 9):
        yield Finding("cuda-bindings", f"{bindings} is older than 12.9", install)
    elif len(builds) == 1 and major and _release(bindings)[0] != major:
        yield Finding("cuda-bindings", f"{bindings} does not match {builds[0]}", install)
    else:
        yield Finding("cuda-bindings", bindings)


def check_tile(versions: Mapping[str, str], driver: int | None) -> Iterator[Finding]:
    tile = versions.get("cuda-tile", "not installed")
    fits = _release(tile) == (1, 9)
    yield Finding("cuTile", tile, "" if fits else "run: pip install 'cuda-tile==1.9.*'")

    wheels = [versions.get(name, "missing") for name in _TILE_COMPILER]
    found = ", ".join(map(" ".join, zip(_TILE_COMPILER, wheels, strict=True)))
    if driver and driver < 13000:
        yield Finding("Tile compiler", "needs a driver for CUDA 13", "install driver 580 or later")
    elif wheels[0] == "missing":  # the trial launch tells whether a toolkit has one
        yield Finding("Tile compiler", "no wheel installed; a GPU then needs a CUDA toolkit's")
    elif len(set(map(_release, wheels))) > 1:
        yield Finding("Tile compiler", f"versions differ: {found}", _install("tile"))
    elif _release(wheels[0]) < (13, 3):
        yield Finding("Tile compiler", f"too old for Hopper: {found}", _install("tile"))
    else:
        yield Finding("Tile compiler", found)


def _check_driver() -> tuple[Finding, int | None]:
    if os.environ.get("CUDA_OXIDE_BACKEND") == "sim":
        return Finding("Driver", "not used, because CUDA_OXIDE_BACKEND is sim"), None
    if not select.driver_installed():
        return Finding("Driver", "not installed; only the simulator can run"), None
    try:
        version = open_driver()[1]
    except DeviceError as error:
        return Finding("Driver", "does not work", str(error)), None
    return Finding("Driver", f"CUDA {version // 1000}.{version % 1000 // 10}"), version


def _trial(subject: str, launch: Callable[..., object], right: int, advice: str) -> Finding:
    try:
        x = asarray(np.full(256, 3, np.float32))
        launch(x)
        if (x.to_host() == right).all():
            return Finding(subject, "compiled, ran and gave the right answer")
        return Finding(subject, "gave a wrong answer", advice)
    except Exception as error:  # a broken install can raise anything
        return Finding(subject, f"{type(error).__name__}: {error}", advice)


def _check_running(kernels_file: Path, driver: int | None) -> Iterator[Finding]:
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            device = current_context().device
        kernels = runpy.run_path(str(kernels_file))
    except Exception as error:
        yield Finding("Backend", "did not start", str(error))
        return
    yield Finding("Backend", f"{select.backend()}, on {device.name}")
    if driver:
        for_simt, for_tile = _install(f"cu{min(driver // 1000, 13)}"), _install("tile")
    else:
        for_simt, for_tile = "install g++ 12 or later, or name it in CXX", "reinstall cuda-tile"
    scale, square = kernels["scale"], kernels["square"]
    yield _trial("SIMT kernel", lambda x: scale((1,), (256,), (x, 2.0, 256)), 6, for_simt)
    yield _trial("Tile kernel", lambda x: square((1,), (x, x, 256)), 9, for_tile)


def _findings(kernels_file: Path) -> Iterator[Finding]:
    versions = {
        name: found.version
        for name in (*_CUPY, *_TILE_COMPILER, "cuda-bindings", "cuda-tile")
        if (found := next(iter(metadata.distributions(name=name)), None))
    }
    yield Finding("cuda-oxide-py", f"{__version__}, on Python {platform.python_version()}")
    finding, driver = _check_driver()
    yield finding
    yield from check_cupy(versions, driver)
    yield from check_tile(versions, driver)
    yield Finding("Kernel cache", str(cache.directory()))
    yield from _check_running(kernels_file, driver)


def examine(kernels_file: Path) -> int:
    """Print the findings, trying the kernels of a new project. Returns the exit status."""
    healthy = True
    for subject, text, fix in _findings(kernels_file):
        print(f"{'FAIL' if fix else 'ok':4}  {subject:14} {text}", flush=True)
        if fix:
            print(f"{'':6}{'fix':14} {fix}")
        healthy &= not fix
    return 0 if healthy else 1
