"""Records what a release lets users call and store: `python tests/released/record_release.py DIR`.

Run it once, on the release itself and with the Tile compiler installed. Never run it again for
that release: every later one is tested against what it wrote.
"""

import inspect
import json
import pickle
import sys
from pathlib import Path

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

SOURCE = 'extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= FACTOR; }'
TILE_EXAMPLE = (np.zeros(32, np.float32),)


@ct.kernel
def fill_41(x):
    ct.store(x, (0,), ct.full((32,), 41, x.dtype))


def parameters(thing):
    """The name, kind and default of each parameter; None if it has no signature."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        f"{each.name} {each.kind.name}" + (f" {each.default!r}" * (each.default is not each.empty))
        for each in found
        if each.name != "self"
    ]


def public_things():
    """Each public object by its name below `ox`."""
    things = {name: getattr(ox, name) for name in ox.__all__}
    for prefix, module in list(things.items()):
        if inspect.ismodule(module):
            del things[prefix]
            things |= {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}
    return things


def surface():
    """Every public name and member, with its parameters."""
    found = {}
    for name, thing in public_things().items():
        found[name] = parameters(thing)
        if inspect.isclass(thing) and not issubclass(thing, BaseException):
            for member in dir(thing):
                special = member.startswith("__") and callable(getattr(thing, member, None))
                if special and not hasattr(object, member) and "cython" not in member:
                    found[f"{name}.{member}"] = None
                elif not member.startswith("_"):
                    found[f"{name}.{member}"] = parameters(getattr(thing, member))
    return found


def stored_values():
    """One of everything that can be pickled."""
    x = ox.asarray(np.arange(4, dtype=np.float32))
    with ox.trace() as trace:
        x.fill(1)
    with ox.capture() as graph:
        x.fill(2)
    cancelled = ox.value(1).map(str).submit()
    cancelled.cancel()
    try:
        cancelled.result()
    except BaseException as error:
        cancellation = error
    module = ox.RawModule(SOURCE, options=["-DFACTOR=2"])
    values = {
        "tensor": ox.asarray(np.arange(6, dtype=np.int16).reshape(2, 3)),
        "buffer": ox.DeviceBuffer.from_host(np.array([(1, 2.5)], "i4,f4")),
        "pinned": ox.PinnedHostBuffer(3, "u1").fill(7),
        "module": module,
        "kernel": module.get_function("twice"),
        "config": ox.LaunchConfig((2, 3), 64, 16, cluster=2),
        "contract": ox.LaunchContract(rank=1, block=(64,), shared_mem=(0, 32)),
        "device": ox.Device(0),
        "properties": ox.Device(0).properties,
        "stats": ox.MemoryStats(1, 2, 3, 4),
        "report": ox.memory_report(),
        "node": graph.nodes[0],
        "access": trace.submissions[0].uses[0],
        "span": ox.Span(4096, (2,), "f4"),
        "pointer": ox.unsafe.pointer(4096),
        "bytes": ox.unsafe.Bytes(b"abc"),
        "event": ox.Event(timing=True),
        "op": ox.zip(ox.value(-3).then(abs), ox.value("a")),
        "error": ox.LaunchError("too many threads"),
        "cancellation": cancellation,
    }
    # Dask and multiprocessing send functions and classes by the name of their module.
    return values | {"by name": {n: t for n, t in public_things().items() if callable(t)}}


def record(folder):
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in surface().items()]
    (folder / "api.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (folder / "values.pickle").write_bytes(pickle.dumps(stored_values()))
    ox.TileKernel(fill_41).compile(TILE_EXAMPLE, arch="sm_90", into=folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
