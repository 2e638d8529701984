"""The options of a compile that does not go through CuPy, made to agree with one that does."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata

import cupy
from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_header_directory

from ...compat import cupy_private
from ...compiler import headers

RELOCATABLE = ("-dc", "--device-c", "-rdc=true", "--relocatable-device-code=true")
# Where CUDA 12's wheels keep their headers. The second has `crt/mma.h`.
_CUDA_12_HEADERS = {
    "nvidia-cuda-runtime-cu12": "nvidia/cuda_runtime/include",
    "nvidia-cuda-nvcc-cu12": "nvidia/cuda_nvcc/include",
}
_ARCHITECTURE = re.compile(r"(?:-arch|--gpu-architecture|-gencode|--generate-code)\b[= ]*(.*)")


def versions() -> list[object]:
    """What a cache's key needs of NVRTC and of CuPy's headers."""
    return [nvrtc.nvrtcVersion()[1:], cupy.__version__]


def is_relocatable(options: Sequence[str]) -> bool:
    return any(option in RELOCATABLE for option in options)


def standard(options: Sequence[str]) -> str:
    """The language standard that the options name, or else CuPy's."""
    return ["c++17", *(v for flag, v in headers.split_options(options) if flag == "-std")][-1]


@cache
def _matching_headers() -> list[str]:
    """CuPy takes CUDA 13's headers if it finds them, and the Tile compiler brings them along.

    NVRTC 12 cannot read those, so its own go first.
    """
    wheels = _CUDA_12_HEADERS.items() if nvrtc.nvrtcVersion()[1] == 12 else ()
    return [
        str(wheel.locate_file(folder))
        for name, folder in wheels
        for wheel in metadata.distributions(name=name)
    ]


def own_includes(backend: str) -> list[str]:
    """What we add to a compile that CuPy makes. nvcc knows where its own headers are."""
    matching = _matching_headers() if backend == "nvrtc" else []
    return [f"-I{each}" for each in (headers.INCLUDE, *matching)]


def include_options(backend: str) -> list[str]:
    """The same, and then what CuPy would add."""
    cuda = [find_nvidia_header_directory("cudart")] if backend == "nvrtc" else []
    theirs = [f"-I{each}" for each in (*cupy_private.include_folders(), *cuda) if each]
    return [*own_includes(backend), *theirs]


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
