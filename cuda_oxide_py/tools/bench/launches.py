"""The host cost of one vector add of 128 floats, through us and through each peer installed."""

import contextlib
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import cuda.tile as ct
import cupy
import numpy as np

from ...errors import CompileError
from ...launch.arguments import arg
from ...launch.config import LaunchConfig
from ...launch.simt.kernel import RawKernel
from ...launch.tile.kernel import TileKernel
from ...storage.creation import empty, zeros
from ...submit.stream import Stream
from .driver_loop import aim, launch_aimed, launch_loop
from .timing import Case, repeat

N = 128
SOURCE = """extern "C" __global__ void add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}"""
LAUNCH = "kernel((1,), (128,), args, stream=stream)"
LAUNCH_ON_CURRENT = "kernel((1,), (128,), args)"


def _tile_add(a: Any, b: Any, out: Any) -> None:
    index = (ct.bid(0),)
    ct.store(out, index, ct.load(a, index, (N,)) + ct.load(b, index, (N,)))


def _parameters(arrays: Sequence[Any]) -> Any:
    """The addresses of the values, followed by the values."""
    values = [array.data.ptr for array in arrays] + [N]
    words = np.array(values + values, np.uint64)
    words[: len(values)] = words.ctypes.data + 8 * np.arange(len(values), len(words))
    return words


def driver_case(kernel: RawKernel, arrays: Sequence[Any], streams: list[Any], event: Any) -> Case:
    """The kernel in a C loop, on CuPy arrays and a length."""
    parameters, handles = _parameters(arrays), [stream.ptr for stream in streams]
    loop = partial(launch_loop, kernel._loaded().function.handle, parameters.ctypes.data, handles)

    def case(calls: int, alive: object = (arrays, streams, parameters)) -> None:
        loop(0 if event is None else event.ptr, calls)

    return case


def _inside(manager: contextlib.AbstractContextManager[Any], case: Case) -> Case:
    def wrapped(calls: int) -> None:
        with manager:
            case(calls)

    return wrapped


def _halved(case: Case) -> Case:
    return lambda calls: case(calls // 2)


def cases() -> dict[str, Case]:
    kernel, raw = RawKernel(SOURCE, "add"), cupy.RawKernel(SOURCE, "add")
    ours = tuple(zeros(N, np.float32) for _ in range(3))
    theirs = tuple(cupy.zeros(N, np.float32) for _ in range(3))
    args, cupy_args = (*ours, N), (*theirs, np.int32(N))
    a, b = Stream(), Stream()
    p, q = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    event = cupy.cuda.Event(disable_timing=True)
    bare = (*(cupy.zeros(N, np.float32) for _ in range(3)), N)
    parameters = _parameters(theirs)
    aim(kernel._loaded().function.handle, parameters.ctypes.data, p.ptr, event.ptr)
    found = {
        "driver": driver_case(kernel, theirs, [p], None),
        "driver with an event": driver_case(kernel, theirs, [p], event),
        "driver with an event, from Python": repeat(
            LAUNCH, kernel=launch_aimed, args=parameters, stream=p
        ),
        "driver, two streams": driver_case(kernel, theirs, [p, q], event),
        "ox": repeat(LAUNCH, kernel=kernel, args=args, stream=a),
        "ox, CuPy's current stream": _inside(
            p, repeat(LAUNCH_ON_CURRENT, kernel=kernel, args=args)
        ),
        "ox, with options": repeat(
            "kernel((1,), (128,), args, shared_mem=64, stream=a)",
            **{"kernel": kernel, "args": (arg(ours[0], strided=True), *args[1:]), "a": a},
        ),
        "ox prepared": repeat(
            "launch(args, stream=a)", launch=kernel.prepare(LaunchConfig(1, N)), args=args, a=a
        ),
        "ox, two streams": _halved(
            repeat(
                "kernel((1,), (128,), args, stream=a); kernel((1,), (128,), args, stream=b)",
                **{"kernel": kernel, "args": args, "a": a, "b": b},
            )
        ),
        "ox, CuPy arrays": _inside(p, repeat(LAUNCH_ON_CURRENT, kernel=kernel, args=bare)),
        "CuPy": _inside(p, repeat(LAUNCH_ON_CURRENT, kernel=raw, args=cupy_args)),
        "CuPy, two streams": _halved(
            repeat(
                "p.wait_event(e); raw((1,), (128,), args, stream=p); e.record(p)\n"
                "q.wait_event(e); raw((1,), (128,), args, stream=q); e.record(q)",
                **{"raw": raw, "args": cupy_args, "p": p, "q": q, "e": event},
            )
        ),
        "ox.empty": repeat("empty(128, dtype)", empty=empty, dtype=np.float32),
        "cupy.empty": repeat("empty(128, dtype)", empty=cupy.empty, dtype=np.float32),
        "ox slice": repeat("x[16:64]", x=ours[0]),
        "CuPy slice": repeat("x[16:64]", x=theirs[0]),
    }
    with contextlib.suppress(CompileError):  # no Tile compiler
        tile = TileKernel(ct.kernel(_tile_add))
        tile.compile(ours)
        found["ox Tile"] = repeat("tile((1,), args, stream=a)", tile=tile, args=ours, a=a)
        found["ox Tile, CuPy arrays"] = _inside(
            p, repeat("tile((1,), args)", tile=tile, args=bare[:3])
        )
        found["ct.launch"] = repeat(
            "launch(p, (1,), tile, args)", launch=ct.launch, p=p.ptr, tile=tile.kernel, args=theirs
        )
    if find_spec("torch"):
        found |= _torch_cases(kernel)
    if find_spec("cuda.core"):
        found |= _core_cases(theirs)
    return found


def _torch_cases(kernel: RawKernel) -> dict[str, Case]:
    import torch

    if not torch.cuda.is_available():
        return {}
    side, elsewhere = torch.cuda.Stream(), [torch.zeros(N, device="cuda") for _ in range(3)]
    with torch.cuda.stream(side):
        x, y, out = (torch.zeros(N, device="cuda") for _ in range(3))
    recording = repeat(LAUNCH_ON_CURRENT, kernel=kernel, args=(*elsewhere, N))
    ours = repeat(LAUNCH_ON_CURRENT, kernel=kernel, args=(x, y, out, N))
    theirs = repeat("add(x, y, out=out)", add=torch.add, x=x, y=y, out=out)
    return {
        "ox, PyTorch tensors": _inside(torch.cuda.stream(side), ours),
        "ox, another stream's tensors": _inside(torch.cuda.stream(side), recording),
        "torch.add": _inside(torch.cuda.stream(side), theirs),
    }


def _core_cases(arrays: Sequence[Any]) -> dict[str, Case]:
    from cuda import core

    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    code = core.Program(SOURCE, "c++", options).compile("cubin")
    names = {
        "launch": core.launch,
        "stream": device.create_stream(),
        "config": core.LaunchConfig(grid=1, block=N),
        "kernel": code.get_kernel("add"),
        "n": np.int32(N),
        **{name: array.data.ptr for name, array in zip("abc", arrays, strict=True)},
    }
    return {"cuda.core": repeat("launch(stream, config, kernel, a, b, c, n)", **names)}
