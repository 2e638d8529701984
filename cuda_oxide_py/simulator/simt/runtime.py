"""Builds, loads and calls runtime.cpp."""

import ctypes
import sys
import tempfile
import threading
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

from ...compiler.cache import cached
from ...errors import CompileError
from . import toolchain

SOURCES = ("*.cpp", "*.h", "include/simt_runtime.h", "runtime.py")
_lock = threading.Lock()  # the state of a launch is global

# All from here to `Report` mirrors launch.h. The bits below MARKING are those of `CHECKS`.
MARKING = 16


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Bounds(ctypes.Structure):
    _fields_ = (
        *_fields(ctypes.c_uint64, "start end"),
        ("rows", ctypes.c_uint64 * 2 * 3),
        *_fields(ctypes.c_uint64, "reach padding"),
        *_fields(ctypes.c_bool, "writable parameter restricted"),
    )


class Range(ctypes.Structure):
    _fields_ = _fields(ctypes.c_uint64, "start size")


class Launch(ctypes.Structure):
    _fields_ = (
        *_fields(ctypes.c_void_p, "call kernel"),
        ("arguments", ctypes.c_char_p),
        ("sizes", ctypes.POINTER(ctypes.c_uint32)),
        ("valid", ctypes.c_void_p),
        ("views", ctypes.POINTER(Bounds)),
        ("scalars", ctypes.POINTER(Range)),
        ("guards", ctypes.POINTER(Range)),
        *_fields(ctypes.c_uint64, "arena arena_size to_marks"),
        *_fields(ctypes.c_uint64, "count view_count scalar_count guard_count"),
        *_fields(ctypes.c_uint64, "static_shared dynamic_shared resident_blocks cooperative"),
        *_fields(ctypes.c_uint64, "image gap gap_size checks seed"),
        ("patience", ctypes.c_double),
        ("shapes", ctypes.c_uint32 * 9),
    )


class Finding(IntEnum):
    FAULT = 0
    BAD_ACCESS = 1
    RACE = 2
    TWO_BARRIERS = 3
    SKIPPED_BARRIER = 4
    UNWRITTEN = 5
    OUTSIDE = 6
    READ_ONLY = 7
    ALIASED = 8


class Party(ctypes.Structure):
    _fields_ = (
        *_fields(ctypes.c_uint32 * 3, "block thread"),
        *_fields(ctypes.c_uint32, "site kind"),
    )


class Report(ctypes.Structure):
    _fields_ = (
        *_fields(ctypes.c_int64, "address size"),
        *_fields(ctypes.c_uint32, "finding shared"),
        *_fields(Party, "party earlier"),
    )


@cache
def image() -> bytes:
    """The runtime as a shared library. Kernels link to it, and find it by its name once loaded."""
    name = f"simt-runtime-{toolchain.fingerprint(*SOURCES)}.so"

    def build() -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, name)
            result = toolchain.run(
                *(
                    "-std=c++17",
                    "-O2",
                    "-fPIC",
                    "-shared",
                    "-fno-exceptions",
                    "-fno-strict-aliasing",
                ),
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


def launch(request: Launch) -> tuple[Report, str] | None:
    """Run a grid, without the GIL. What it printed goes to `sys.stdout`.

    If it fails, the result says how, with a fault's own message.
    """
    failure = None
    with _lock:
        runtime = _library()
        if not runtime.ox_launch(ctypes.byref(request)):
            report = Report.from_buffer_copy(Report.in_dll(runtime, "ox_report"))
            failure = report, ctypes.string_at(runtime.ox_message).decode(errors="replace")
        printed = ctypes.c_size_t.in_dll(runtime, "ox_output_size").value
        output = ctypes.string_at(runtime.ox_output, printed) if printed else b""
    if output:
        sys.stdout.write(output.decode(errors="replace"))
    return failure
