"""What a compiler is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Source:
    """CUDA C++ with the settings of `cupy.RawModule`. Equal sources give equal modules."""

    code: str
    options: tuple[str, ...] = ()
    backend: str = "nvrtc"
    translate_cucomplex: bool = False
    enable_cooperative_groups: bool = False
    name_expressions: tuple[str, ...] = ()
    filename: str = "kernel.cu"  # What compile errors call the user's text.


class Job(NamedTuple):
    """All that decides the result of one run of a compiler, but the compiler itself."""

    text: str
    options: list[str]
    arch: str  # Such as "90", or "90a".
    names: list[str]  # The expressions whose symbols are wanted.
    wants_cubin: bool


class Output(NamedTuple):
    cubin: bytes  # It is empty if none was wanted.
    ptx: bytes
    symbols: list[str]
    log: str
