"""Which of the simulator's headers a program gets, beyond those that have a file of their name."""

import re
from dataclasses import replace

from ...compiler.source import Source
from . import toolchain

INCLUDE = toolchain.HERE / "include"

# The headers that each of ours stands for.
_CUDA_HEADERS = {
    "simt_device.h": "cuda_runtime.h device_launch_parameters.h vector_types.h vector_functions.h "
    "cuda_runtime_api.h device_functions.h math_functions.h builtin_types.h texture_types.h "
    "surface_types.h cuda_texture_types.h texture_fetch_functions.h surface_functions.h",
    "cooperative_groups.h": "cooperative_groups/reduce.h cooperative_groups/scan.h "
    "cooperative_groups/memcpy_async.h",
    "simt_async_copy.h": "cuda_pipeline.h cuda_pipeline_primitives.h",
    "simt_barrier.h": "cuda/barrier cuda/std/barrier cuda/pipeline",
    "math_constants.h": "cupy/math_constants.h",
    "simt_libc.h": "cuda/std/cstdint cuda/std/climits cuda/std/cfloat",
    "simt_type_traits.h": "cuda/std/type_traits cuda/std/cstddef",
    "simt_cmath.h": "cuda/std/cmath",
    "simt_limits.h": "cuda/std/limits",
    "simt_utility.h": "cuda/std/utility cuda/std/tuple",
    "simt_functional.h": "cuda/std/functional cuda/functional",
    "simt_atomic.h": "cuda/std/atomic cuda/atomic",
    "simt_cub_warp.h": "cub/warp/warp_reduce.cuh cub/warp/warp_scan.cuh "
    "cub/thread/thread_operators.cuh",
    "simt_cub_block.h": "cub/cub.cuh cub/block/block_reduce.cuh cub/block/block_scan.cuh "
    "cub/block/block_load.cuh cub/block/block_store.cuh",
    "curand_kernel.h": "curand.h",
}
# NVRTC has none of these, so only code for nvcc may include them.
_C_HEADERS = {
    header: "simt_libc.h"
    for name in ("assert", "float", "limits", "math", "stddef", "stdint", "stdio", "string")
    for header in (f"{name}.h", f"c{name}")
}

# CUDA's rarer functions need no #include. Declaring them all would slow every compile, so their
# headers are added only to programs that name one.
_RARE_MATH = re.compile(
    r"""\b(?:
      (?:erfc?inv|erfcx|normcdfinv|cyl_bessel_i[01]|[jy]n|r?norm4d|rnorm|remquo|scalbln)f?
    | normf | norm(?=\s*\([^()]*,) | u?ll(?:min|max)
    | __(?:
        [fd](?:add|sub|mul|div|rcp|sqrt)_r[zdu] | fmaf?_r[zdu] | fmaf_ieee_r[nzdu]
      | (?:u?int|u?ll|u?short|float|double)2(?:float|double|half|bfloat16)_r[zdu]
      | (?:u?ll|u?short)2(?:half|bfloat16)_rn | (?:half|bfloat16)2(?:u?ll|u?short)_r[nzdu]
      | h(?:eq|ne|[lg][te])(?:u|u?2) | hb(?:eq|ne|[lg][te])u?2 | hisnan2 | hcmadd
      | h(?:add|sub|mul|fma)2?_(?:rn|sat|relu) | h(?:min|max)2?_nan
      | (?:low|high)s?2(?:half|bfloat16)2 | lowhigh2highlow
      | v\w+(?:[24]|32|_relu) | dp4a | dp2a_(?:lo|hi) | fns | funnelshift_[lr]c | (?:r|u|ur)hadd
      | nv_bswap\d\d
    ))\b""",
    re.VERBOSE,
)
_ON_DEMAND = {
    "simt_rare_math.h": _RARE_MATH,
    "simt_textures.h": re.compile(r"\b(?:(?:tex|surf)[123]D|cuda(?:Surface)?BoundaryMode)"),
    "simt_ptx.h": re.compile(r"\b(?:asm|__asm|__asm__)\b"),
}


def aliases(backend: str) -> dict[str, str]:
    """For each header that has no file of its own, the one that it stands for."""
    cuda = {name: ours for ours, names in _CUDA_HEADERS.items() for name in names.split()}
    return cuda | (_C_HEADERS if backend == "nvcc" else {})


def is_provided(header: str, backend: str) -> bool:
    return header in aliases(backend) or INCLUDE / header in INCLUDE.rglob("*.*")


def with_rare_headers(source: Source, preprocessed: str) -> Source | None:
    """The source to preprocess instead, if it names a function that it has not been given."""
    after_the_prelude = preprocessed.rindex("simt_device.h")
    wanted = [
        option
        for header, names in _ON_DEMAND.items()
        if header not in source.options and names.search(preprocessed, after_the_prelude)
        for option in ("-include", header)
    ]
    return replace(source, options=(*wanted, *source.options)) if wanted else None
