"""From a place in compiled code to the line of the user's source.

Kernels carry line tables, which nothing reads until a launch has failed. `addr2line` comes with
the assembler that g++ needs.
"""

import linecache
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ...compiler.source import Source
from ...compiler.text import located
from . import toolchain

_PACKAGE = str(toolchain.HERE.parents[2])


class Line(NamedTuple):
    name: str  # "line 3" in the source itself, and "path:3" in a header
    text: str


def lines_at(source: Source, image: bytes, site: int) -> list[Line]:
    """The line of the call that returns to `site`, and then those that it was inlined into."""
    header, *code = located(source.code, source.filename).split("\n")
    filename = header.split('"')[1]
    lines = []
    for path, number in re.findall(r"^(.+):([1-9]\d*)\b", _addr2line(image, site), re.MULTILINE):
        if f"/{path}".endswith(f"/{filename.lstrip('/')}"):
            lines.append(Line(f"line {number}", "".join(code[int(number) - 1 : int(number)])))
        elif not path.startswith(_PACKAGE):
            lines.append(Line(f"{path}:{number}", linecache.getline(path, int(number))))
    return lines


def _addr2line(image: bytes, site: int) -> str:
    program = toolchain.run("-print-prog-name=addr2line").stdout.strip()
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(image)
        command = [program, "--inlines", "--exe", file.name, f"{max(site - 1, 0):#x}"]
        try:
            return subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
        except OSError:  # A finding with no line is better than none.
            return ""
