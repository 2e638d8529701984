"""The host's C++ compiler, which must be GCC for x86-64: `$CXX`, or else `g++`."""

import ctypes
import hashlib
import os
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ....errors import CompileError

HERE = Path(__file__).parent


def run(*arguments: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
    """Run the compiler with `text` as its standard input."""
    command = shlex.split(os.environ.get("CXX") or "g++")
    try:
        return subprocess.run(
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


@cache
def fingerprint() -> str:
    """Changes with the compiler, and with any file of this package."""
    macros = run("-xc++", "-dM", "-E", "-").stdout
    if "__x86_64__" not in macros or "__clang__" in macros:
        raise CompileError("the simulator builds SIMT kernels only with GCC on x86-64; see CXX")
    files = sorted(file for file in HERE.rglob("*") if file.suffix in (".py", ".cpp", ".h"))
    return hashlib.sha256(macros.encode() + b"".join(map(Path.read_bytes, files))).hexdigest()


def load(image: bytes) -> ctypes.CDLL:
    """Load a shared library. Each call gives a copy with its own variables."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "code.so")
        file.write_bytes(image)
        try:
            return ctypes.CDLL(str(file))
        except OSError as error:
            raise CompileError(f"the simulator could not load compiled code: {error}") from None
