"""The host's C++ compiler, which must be GCC: `$CXX`, or else `g++`."""

import ctypes
import hashlib
import os
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ...errors import CompileError
from .processors import PROCESSORS, Processor

HERE = Path(__file__).parent


def run(*arguments: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
    """Run the compiler with `text` as its standard input."""
    command = shlex.split(os.environ.get("CXX") or "g++")
    try:
        result = subprocess.run(
            [*command, *arguments],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=os.environ | {"LC_ALL": "C"},  # messages are searched
        )
    except (OSError, ValueError) as error:
        raise CompileError(
            f"the simulator could not run {shlex.join(command)} to build a SIMT kernel: {error}. "
            "Install g++, or name it in CXX"
        ) from None
    # Messages quote the user's text, which need not be UTF-8, and they must be printable.
    result.stderr = result.stderr.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return result


@cache
def _macros() -> bytes:
    macros = run("-xc++", "-dM", "-E", "-").stdout
    if "__clang__" in macros or not any(name in macros for name in PROCESSORS):
        raise CompileError(
            "the simulator builds SIMT kernels only with GCC on x86-64 or AArch64; see CXX"
        )
    return macros.encode()


def processor() -> Processor:
    return next(each for name, each in PROCESSORS.items() if name.encode() in _macros())


def version() -> str:
    """Raises `CompileError` if there is no suitable compiler."""
    _macros()
    return run("-dumpfullversion").stdout.strip()


@cache
def fingerprint(*patterns: str) -> str:
    """Changes with the compiler, and with any file of this package that a pattern matches."""
    files = sorted(file for pattern in patterns for file in HERE.glob(pattern))
    return hashlib.sha256(_macros() + b"".join(map(Path.read_bytes, files))).hexdigest()


def load(image: bytes) -> ctypes.CDLL:
    """Load a shared library. Each call gives a copy with its own variables."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "code.so")
        file.write_bytes(image)
        try:
            return ctypes.CDLL(str(file))
        except OSError as error:
            raise CompileError(f"the simulator could not load compiled code: {error}") from None
