"""Where CUDA's and CuPy's headers are, and the options that make a compile agree with CuPy's.

CuPy is never imported here. With no GPU, its name may stand for the simulator's stand-in.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import machinery, metadata
from pathlib import Path

from ..compat import cupy_private
from . import headers

RELOCATABLE = ("-dc", "--device-c", "-rdc=true", "--relocatable-device-code=true")
# Where CUDA 12's wheels keep their headers. The second has `crt/mma.h`.
_CUDA_12_HEADERS = {
    "nvidia-cuda-runtime-cu12": "nvidia/cuda_runtime/include",
    "nvidia-cuda-nvcc-cu12": "nvidia/cuda_nvcc/include",
}
_ARCHITECTURE = re.compile(r"(?:-arch|--gpu-architecture|-gencode|--generate-code)\b[= ]*(.*)")


def is_set(variable: str) -> bool:
    """Whether one of CuPy's switches is on."""
    return os.environ.get(variable) == "1"


def is_relocatable(options: Sequence[str]) -> bool:
    return any(option in RELOCATABLE for option in options)


def standard(options: Sequence[str]) -> str:
    """The language standard that the options name, or else CuPy's."""
    return ["c++17", *(v for flag, v in headers.split_options(options) if flag == "-std")][-1]


@cache
def _cupy_folder() -> Path | None:
    found = machinery.PathFinder.find_spec("cupy")
    folders = found and found.submodule_search_locations
    return Path(folders[0]) if folders and found and found.origin else None


@cache
def cupy_release() -> str:
    """What tells one set of CuPy's headers from another."""
    folder = _cupy_folder()
    return "" if folder is None else (folder / "_version.py").read_text()


@cache
def cuda_headers(major: int) -> list[str]:
    """Those for a version of NVRTC.

    CuPy takes CUDA 13's headers if it finds them, and the Tile compiler brings them along. NVRTC 12
    cannot read those, so its own go first.
    """
    from cuda.pathfinder import find_nvidia_header_directory

    own = [
        str(wheel.locate_file(folder))
        for name, folder in (_CUDA_12_HEADERS.items() if major == 12 else ())
        for wheel in metadata.distributions(name=name)
    ]
    return [*own, *filter(None, [find_nvidia_header_directory("cudart")])]


@cache
def _cupys_headers() -> list[str]:
    folder = _cupy_folder()
    return [*map(str, cupy_private.bundled_headers(folder))] if folder else []


def installed_headers() -> list[str]:
    """Every folder of CUDA's and CuPy's that a compile may search."""
    return [*_cupys_headers(), *cuda_headers(12)]


def with_cupys(options: Sequence[str]) -> list[str]:
    """The user's options, and after them those that CuPy gives to both compilers."""
    names_standard = any(flag == "-std" for flag, _ in headers.split_options(options))
    return [
        *options,
        *["--std=c++17"] * (not names_standard),
        *(f"-I{each}" for each in (headers.INCLUDE, *_cupys_headers())),
        "-ftz=true",
        *["--device-debug", "--generate-line-info"] * is_set("CUPY_CUDA_COMPILE_WITH_DEBUG"),
    ]


def _split_architectures(options: Sequence[str]) -> Iterator[tuple[bool, str]]:
    remaining = iter(options)
    for option in remaining:
        named = _ARCHITECTURE.fullmatch(option.strip())
        yield (True, named[1] or next(remaining, "")) if named else (False, option)


def specific_architecture(options: Sequence[str]) -> str | None:
    """A target with features of its own, such as `"90a"`, if the options name one."""
    named = " ".join(value for is_target, value in _split_architectures(options) if is_target)
    found = re.search(r"(?:sm|compute)_(\d+[af])\b", named)
    return found[1] if found else None


def without_architecture(options: Sequence[str]) -> list[str]:
    return [value for is_target, value in _split_architectures(options) if not is_target]
