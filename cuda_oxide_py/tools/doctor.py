"""What is installed, whether it fits together, and whether a kernel of each kind really runs."""

import os
import platform
import warnings
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from .. import backends
from .._version import __version__
from ..compat import cuda_core, cupy_capture, cupy_pool, cupy_private, cutile_private, torch_private
from ..compat.feature import Feature
from ..compiler import cache, nvrtc
from ..driver.cuda.machine import GREEN_DRIVER, OLDEST_CUPY, Machine, release, spelled
from ..driver.cuda.start import open_driver
from ..errors import CompileError, DeviceError
from ..interop import dlpack
from ..launch.simt.kernel import RawKernel
from ..launch.tile.kernel import TileKernel
from ..order.context import current_context
from ..simulator.simt import toolchain
from ..storage.creation import asarray
from ..storage.tensor import Tensor

_CUPY = ("cupy-cuda12x", "cupy-cuda13x", "cupy")
_TILE_COMPILER = ("nvidia-cuda-tileiras", "nvidia-cuda-nvcc", "nvidia-nvvm")
_RUNTIME_13 = "nvidia-cuda-runtime"
_TWO_SETS_OF_HEADERS = (
    "those of CUDA 13 are installed too. Our kernels avoid them, but CuPy's own prefer them; "
    f"if those fail to compile, run: pip uninstall {_RUNTIME_13}"
)
_INSTALL_GCC = "install g++ 12 or later, or name it in CXX"
_NEEDS_THE_PATCH = (
    "with no GPU, arithmetic on CuPy arrays, .to_cupy() included, needs the patch: "
    "`cuda-oxide-py run`, `pytest --ox-cupy` or ox.testing.patch_cupy()"
)
_COMPAT = cupy_private, cupy_pool, cupy_capture, torch_private, dlpack, cutile_private, cuda_core
FEATURES = [each for it in _COMPAT for each in vars(it).values() if isinstance(each, Feature)]


class Finding(NamedTuple):
    """It is a problem if it has a fix. A note tells of something that is absent, but optional."""

    subject: str
    text: str
    fix: str = ""
    is_note: bool = False

    @property
    def verdict(self) -> str:
        return "FAIL" if self.fix else "note" if self.is_note else "ok"


def _note(subject: str, text: str) -> Finding:
    return Finding(subject, text, is_note=True)


def _install(extra: str) -> str:
    return f"in the cuda-oxide-py checkout, run: pip install '.[{extra}]'"


def check_cupy(versions: Mapping[str, str], machine: Machine | None) -> Iterator[Finding]:
    """`machine` is None if there is no GPU to use."""
    builds = [name for name in _CUPY if name in versions]
    found = " and ".join(f"{name} {versions[name]}" for name in builds)
    if machine is None:
        yield _note("CuPy", f"{found} cannot run with no GPU" if builds else "not installed")
        return
    best = _install(f"cu{machine.cuda}")
    if not builds:
        yield Finding("CuPy", "not installed", best)
        return
    major = {"cupy-cuda12x": 12, "cupy-cuda13x": 13}.get(builds[0])
    install = _install(f"cu{min(major or 13, machine.cuda)}")
    replace = f"run: pip uninstall {' '.join(builds)}; then, {best}"
    if len(builds) > 1:
        yield Finding("CuPy", f"{found} overwrite each other", replace)
    elif major and major > machine.cuda:
        yield Finding("CuPy", f"{found} does not fit: {machine.why_not_cuda_13()}", replace)
    elif release(versions[builds[0]]) < OLDEST_CUPY:
        yield Finding("CuPy", f"{found} is older than 14.2", install)
    else:
        yield Finding("CuPy", found)

    bindings = versions.get("cuda-bindings")
    if bindings is None:
        yield Finding("cuda-bindings", "not installed", install)
    elif release(bindings) < (12, 9):
        yield Finding("cuda-bindings", f"{bindings} is older than 12.9", install)
    elif len(builds) == 1 and major and release(bindings)[0] != major:
        yield Finding("cuda-bindings", f"{bindings} does not match {builds[0]}", install)
    else:
        yield Finding("cuda-bindings", bindings)
    if major == 12 and _RUNTIME_13 in versions:
        yield _note("CUDA headers", _TWO_SETS_OF_HEADERS)


def check_tile(versions: Mapping[str, str], machine: Machine | None) -> Iterator[Finding]:
    tile = versions.get("cuda-tile", "not installed")
    fix = "run: pip install 'cuda-tile==1.9.*'"
    if release(tile) > (1, 9):
        yield _note("cuTile", f"{tile} is too new for Tile kernels; for those, {fix}")
    else:
        yield Finding("cuTile", tile, "" if release(tile) == (1, 9) else fix)

    wheels = [versions.get(name, "missing") for name in _TILE_COMPILER]
    found = ", ".join(map(" ".join, zip(_TILE_COMPILER, wheels, strict=True)))
    if machine and (why := machine.why_no_tiles()):
        yield _note("Tile compiler", f"Tile kernels cannot run here: {why}")
    elif wheels[0] == "missing":
        advice = f"For Tile kernels on a GPU, {_install('tile')}"
        yield _note("Tile compiler", f"its wheels are not installed. {advice}")
    elif len(set(map(release, wheels))) > 1:
        yield Finding("Tile compiler", f"versions differ: {found}", _install("tile"))
    elif release(wheels[0]) < (13, 3):
        yield Finding("Tile compiler", f"too old for Hopper: {found}", _install("tile"))
    else:
        yield Finding("Tile compiler", found)


def _check_driver() -> tuple[Finding, Machine | None]:
    if os.environ.get("CUDA_OXIDE_BACKEND") == "sim":
        return _note("Driver", "not used, because CUDA_OXIDE_BACKEND is sim"), None
    if not backends.driver_installed():
        return _note("Driver", "not installed; only the simulator can run"), None
    try:
        machine = open_driver()[1]
    except DeviceError as error:
        return Finding("Driver", "does not work", str(error)), None
    limit = "; green contexts need 12.5" * (machine.driver < GREEN_DRIVER)
    return Finding("Driver", f"CUDA {spelled(machine.driver)}{limit}"), machine


def _check_host_compiler(is_needed: bool) -> Finding:
    try:
        version = toolchain.version()
    except CompileError as error:
        problem = str(error)
    else:
        if release(version) >= (12,):
            return Finding("g++", version)
        problem = f"{version} is too old for the simulator"
    return Finding("g++", problem, _INSTALL_GCC) if is_needed else _note("g++", problem)


def check_private_names(has_gpu: bool) -> Iterator[Finding]:
    """Try each feature whose library is installed. The backend must have started."""
    wanted = [each for each in FEATURES if has_gpu or not each.needs_gpu]
    tried = [each for each in wanted if find_spec(each.library)]
    failed = [each for each in tried if each.found is None]
    yield from (_note("Private names", each.problem) for each in failed)
    if sound := sorted({each.library for each in tried} - {each.library for each in failed}):
        yield Finding("Private names", f"those of {', '.join(sound)} are as expected")


def _trial(subject: str, launch: Callable[..., object], right: int, advice: str) -> Finding:
    try:
        x = asarray(np.full(256, 3, np.float32))
        launch(x)
        if (x.to_host() == right).all():
            return Finding(subject, "compiled, ran and gave the right answer")
        return Finding(subject, "gave a wrong answer", advice)
    except Exception as error:  # a broken install can raise anything
        return Finding(subject, f"{type(error).__name__}: {error}", advice)


def _add_one_in_cupy(x: Tensor) -> None:
    exported = x.to_cupy()
    exported += 1


def _double_in_simt(x: Tensor) -> None:
    code = 'extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= 2; }'
    RawKernel(code, "twice")((1,), (256,), (x,))


def _square_in_tile(x: Tensor) -> None:
    import cuda.tile as ct

    def square(x: Any) -> None:
        tile = ct.load(x, (0,), (256,))
        ct.store(x, (0,), tile * tile)

    TileKernel(ct.kernel(square))((1,), (x,))


def _check_running(machine: Machine | None, wants_tiles: bool) -> Iterator[Finding]:
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            device = current_context().device
    except Exception as error:
        yield Finding("Backend", "did not start", str(error))
        return
    yield Finding("Backend", f"{backends.backend()}, on {device.name}")
    yield from check_private_names(machine is not None)
    if machine:
        for_simt, for_tile = _install(f"cu{machine.cuda}"), _install("tile")
        yield _trial("CuPy code", _add_one_in_cupy, 4, for_simt)
    else:
        for_simt, for_tile = _INSTALL_GCC, "reinstall cuda-tile"
        yield _note("CuPy code", _NEEDS_THE_PATCH)
    yield _trial("SIMT kernel", _double_in_simt, 6, for_simt)
    tile = _trial("Tile kernel", _square_in_tile, 9, for_tile)
    yield _note(tile.subject, "cannot run; see above") if tile.fix and not wants_tiles else tile


def _check_cache() -> Finding:
    if (why := cache.why_unwritable()) is None:
        return Finding("Kernel cache", str(cache.directory()))
    text = f"{cache.directory()} cannot be written ({why}), so every run compiles afresh"
    return Finding("Kernel cache", text, "set CUDA_OXIDE_CACHE_DIR to a folder that can be")


def _check_nvrtc(machine: Machine | None) -> Finding:
    try:
        return Finding("NVRTC", "{}.{}".format(*nvrtc.identity()))
    except CompileError:
        if machine:
            return Finding("NVRTC", "not installed", _install(f"cu{machine.cuda}"))
        return _note("NVRTC", f"not installed, so `const` decides what is read; {_install('cu13')}")


def _findings() -> Iterator[Finding]:
    versions = {
        name: found.version
        for name in (*_CUPY, *_TILE_COMPILER, _RUNTIME_13, "cuda-bindings", "cuda-tile")
        if (found := next(iter(metadata.distributions(name=name)), None))
    }
    yield Finding("cuda-oxide-py", f"{__version__}, on Python {platform.python_version()}")
    finding, machine = _check_driver()
    yield finding
    yield from check_cupy(versions, machine)
    tile, compiler = check_tile(versions, machine)
    yield from (tile, compiler, _check_host_compiler(is_needed=machine is None))
    yield from (_check_nvrtc(machine), _check_cache())
    wants_tiles = not (tile.is_note or (machine and compiler.is_note))
    yield from _check_running(machine, wants_tiles)


def examine() -> int:
    """Print the findings. Returns the exit status."""
    healthy = True
    for finding in _findings():
        print(f"{finding.verdict:4}  {finding.subject:14} {finding.text}", flush=True)
        if finding.fix:
            print(f"{'':6}{'fix':14} {finding.fix}")
        healthy &= not finding.fix
    return 0 if healthy else 1
