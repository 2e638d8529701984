"""What a solver does between its launches: fills, copies, transfers and exports."""

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.launches import SOURCE, N, driver_case
from cuda_oxide_py.tools.bench.timing import microseconds, repeat

# Each is our statement and CuPy's.
STATEMENTS = {
    "upload": ("x.copy_from(host)", "x.set(host)"),
    "download": ("x.to_host()", "x.get()"),
    "fill": ("x.fill(1)",) * 2,
    "zeros": ("library.zeros(128, f4)",) * 2,
    "copy": ("x.copy_from(y)", "library.copyto(x, y)"),
    "strided copy": ("x.copy_from(stepped)", "library.copyto(x, stepped)"),
}
LARGE = "upload", "download"


def _times(n: int, whats: tuple[str, ...], calls: int) -> dict[str, float]:
    cases = {}
    for side, (name, library) in enumerate({"ox": ox, "CuPy": cupy}.items()):
        x, y, wide = (library.zeros(length, np.float32) for length in (n, n, 2 * n))
        names = {"x": x, "y": y, "stepped": wide[::2], "host": np.ones(n, np.float32)}
        for what in whats:
            statement = STATEMENTS[what][side]
            cases[f"{name} {what}"] = repeat(statement, library=library, f4=np.float32, **names)
    return microseconds(cases, calls, rounds=15, finish=True)


def small() -> dict[str, float]:
    """Microseconds to move 512 bytes, until the GPU is done."""
    return _times(N, tuple(STATEMENTS), calls=100)


def large() -> dict[str, float]:
    """The same for 64 MiB."""
    return _times(16 << 20, LARGE, calls=2)


def exports() -> dict[str, float]:
    """Host microseconds to hand a tensor to another library, and to take it back."""
    import torch

    x, theirs = ox.zeros(N, np.float32), [cupy.zeros(N, np.float32) for _ in range(3)]
    stream = cupy.cuda.Stream(non_blocking=True)
    cases = {
        "to_cupy": repeat("x.to_cupy()", x=x),
        "use": repeat("with use(write=x): pass", use=ox.use, x=x),
        "to_torch": repeat("x.to_torch()", x=x),
        "torch.from_dlpack": repeat("take(x)", take=torch.from_dlpack, x=theirs[0]),
        "driver": driver_case(ox.RawKernel(SOURCE, "add"), theirs, [stream], None),
    }
    return microseconds(cases)
