"""Whether a GPU's compiler takes a source.

g++ takes much that no GPU compiles, such as an array whose length is a parameter. So the real
compiler judges each source, with CuPy's options and headers, all the way to machine code. It gives
no verdict if it is not installed, or if it lacks a header that a machine with a GPU would have.
"""

import os
import re
from collections.abc import Sequence

from ...compiler import nvcc, nvrtc, toolkit
from ...compiler.build import Compiled, compile_source
from ...compiler.source import Source
from ...errors import CompileError
from . import header_names

ARCHITECTURE = "90"  # That of the simulated device.

# NVRTC's words, and those of the host's preprocessor under nvcc.
_MISSING = re.compile(
    r'^(.*?)(?:\(\d+\): catastrophic error: c\w+(?: not)? open source file "(.*?)"'
    r"|:\d+:\d+: fatal error: (.*): No such file or directory)",
    re.MULTILINE,
)
_ERROR = re.compile(r"^\S.*[:)] (?:catastrophic |fatal )?error\b", re.MULTILINE)


def compile_for_a_gpu(source: Source, names: Sequence[str]) -> Compiled | None:
    """Raises `CompileError` with the compiler's refusal. None means that there is no verdict."""
    try:
        (nvcc if source.backend == "nvcc" else nvrtc).identity()
    except (CompileError, ImportError):
        return None
    try:
        return compile_source(source, ARCHITECTURE, names, wants_cubin=True)
    except CompileError as error:
        if _is_this_machines_fault(str(error), source.backend):
            return None
        raise


def _is_this_machines_fault(log: str, backend: str) -> bool:
    if backend == "nvcc" and re.search(r"^nvcc fatal|unsupported GNU version", log, re.MULTILINE):
        return not re.search(r"Unknown option|is not defined for option", log)
    missing = _MISSING.search(log)
    if missing is None or len(_ERROR.findall(log)) > 1:
        return False
    # Without CuPy, or without one of CUDA's wheels, a header of theirs is not to be found.
    installed = tuple(os.path.join(each, "") for each in toolkit.installed_headers())
    name = missing[2] or missing[3]
    return header_names.is_provided(name, backend) or missing[1].startswith(installed)
