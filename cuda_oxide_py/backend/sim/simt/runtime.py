"""Builds, loads and calls runtime.cpp."""

import ctypes
import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ....compiler.cache import cached
from ....errors import CompileError
from ...code import Geometry
from .. import arena
from ..function import Fault
from . import toolchain
from .assembly import GUARD_SIZE

_PATIENCE = 20.0  # seconds of processor time in which some thread must return
_lock = threading.Lock()  # the state of a launch is global


class Entry(NamedTuple):
    """What the scheduler needs to know of a kernel."""

    call: int
    address: int
    sizes: "ctypes.Array[ctypes.c_uint32]"
    module_shared: int  # the static shared memory of its whole module
    guard: int  # the address of the gap after its module's variables


class _Launch(ctypes.Structure):
    _fields_ = (
        ("call", ctypes.c_void_p),
        ("kernel", ctypes.c_void_p),
        ("arguments", ctypes.c_char_p),
        ("sizes", ctypes.POINTER(ctypes.c_uint32)),
        ("valid", ctypes.c_void_p),
        ("arena", ctypes.c_uint64),
        ("arena_size", ctypes.c_uint64),
        ("count", ctypes.c_uint64),
        ("static_shared", ctypes.c_uint64),
        ("dynamic_shared", ctypes.c_uint64),
        ("resident_blocks", ctypes.c_uint64),
        ("cooperative", ctypes.c_uint64),
        ("guard", ctypes.c_uint64),
        ("guard_size", ctypes.c_uint64),
        ("patience", ctypes.c_double),
        ("shapes", ctypes.c_uint32 * 9),
    )


@cache
def image() -> bytes:
    """The runtime as a shared library. Kernels link to it, and find it by its name once loaded."""
    name = f"simt-runtime-{toolchain.fingerprint()}.so"

    def build() -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, name)
            result = toolchain.run(
                *("-std=c++17", "-O2", "-fPIC", "-shared", "-fno-exceptions"),
                # These two would take a jump between stacks for an attack.
                *("-U_FORTIFY_SOURCE", "-fcf-protection=none"),
                *(f"-Wl,-soname,{name},-Bsymbolic", toolchain.HERE / "runtime.cpp", "-o", file),
            )
            if result.returncode:
                raise CompileError(f"the simulator's runtime did not build:\n{result.stderr}")
            return file.read_bytes()

    return cached(name, build)


def library() -> ctypes.CDLL:
    """The loaded runtime. There must be only one, as kernels find it by name."""
    with _lock:
        return _library()


@cache
def _library() -> ctypes.CDLL:
    loaded = toolchain.load(image())
    loaded.ox_start.restype = loaded.ox_launch.restype = ctypes.c_bool
    if not loaded.ox_start():
        raise MemoryError("the simulator could not reserve address space for its threads")
    return loaded


def launch(
    name: str, entry: Entry, geometry: Geometry, arguments: Sequence[bytes], resident_blocks: int
) -> None:
    """Run a grid, without the GIL. What it printed goes to `sys.stdout`. Raises `Fault`."""
    memory = arena.arena()
    request = _Launch(
        entry.call,
        entry.address,
        b"".join(arguments),
        entry.sizes,
        memory.valid.ctypes.data,
        memory.base,
        arena.SIZE,
        len(arguments),
        entry.module_shared,
        geometry.shared_mem,
        resident_blocks,
        geometry.cooperative,
        entry.guard,
        GUARD_SIZE,
        float(os.environ.get("CUDA_OXIDE_SIM_TIMEOUT") or _PATIENCE),
        (*geometry.grid, *geometry.block, *(geometry.cluster or (1, 1, 1))),
    )
    with _lock:
        runtime = _library()
        finished = runtime.ox_launch(ctypes.byref(request))
        printed = ctypes.c_size_t.in_dll(runtime, "ox_output_size").value
        output = ctypes.string_at(runtime.ox_output, printed) if printed else b""
        message = b"" if finished else ctypes.string_at(runtime.ox_message)
    if output:
        sys.stdout.write(output.decode(errors="replace"))
    if message:
        raise Fault(f"kernel {name!r}, {message.decode(errors='replace')}")
