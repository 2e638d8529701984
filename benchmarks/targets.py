"""Each target, as a bound on the ratio of two figures from one group."""

from typing import NamedTuple


class Target(NamedTuple):
    what: str
    group: str
    ours: str
    peer: str
    bound: float
    at_least: bool = False

    def ratio(self, figures: dict[str, dict[str, float]]) -> float | None:
        group = figures.get(self.group, {})
        return group[self.ours] / group[self.peer] if {self.ours, self.peer} <= set(group) else None

    def met_by(self, ratio: float) -> bool:
        return ratio >= self.bound if self.at_least else ratio <= self.bound


TARGETS = [
    Target("SIMT launch / driver", "calls", "ox", "driver", 1.15),
    Target("SIMT launch / cuda.core", "calls", "ox", "cuda.core", 1),
    Target("Prepared launch / driver", "calls", "ox prepared", "driver", 1.15),
    Target("SIMT launch on CuPy arrays / RawKernel", "calls", "ox, CuPy arrays", "CuPy", 0.85),
    Target("SIMT launch on tensors / torch.add", "calls", "ox, PyTorch tensors", "torch.add", 1),
    Target("Two streams / driver", "calls", "ox, two streams", "driver", 1.25),
    Target("Two streams / CuPy with events", "calls", "ox, two streams", "CuPy, two streams", 0.65),
    Target("Tile launch / driver", "calls", "ox Tile", "driver", 1.2),
    Target("Tile launch / ct.launch", "calls", "ox Tile", "ct.launch", 0.7),
    Target("Allocate and drop / cupy.empty", "calls", "ox.empty", "cupy.empty", 0.5),
    Target("Slice / CuPy's", "calls", "ox slice", "CuPy slice", 0.5),
    Target("Launch with 100,000 buffers / usual", "scale", "100,000 buffers", "usual", 1.2),
    Target("Launch with 10,000 slices / usual", "scale", "10,000 slices", "usual", 1.2),
    Target("Launch with 64 streams / usual", "scale", "64 streams", "usual", 1.2),
    Target("Launch with 64 arrays / with 4", "scale", "64 arrays", "4 arrays", 16),
    Target("Matrix product rate / ct.launch", "matrix_product", "ox", "ct.launch", 0.98, True),
    Target("Pipeline / CuPy with events", "pipeline", "ox", "CuPy", 1.03),
    Target("Peak memory / CuPy's", "peak_memory", "ox", "CuPy", 2),
    Target("First compile / CuPy's", "first_compile", "ox", "CuPy", 1.25),
    Target("16 chains: CuPy's capture / ours", "chains", "CuPy graph", "ox graph", 12, True),
    Target("16 chains: ours / forked by hand", "chains", "ox graph", "forked graph", 1.05),
    Target("16 chains: one stream / Dataflow", "chains", "one stream", "Dataflow", 3.5, True),
    Target("Replay / CuPy's plus one launch", "replay_cost", "ox", "CuPy plus one launch", 1),
    Target("Added wake-up / to_thread's", "wake_up", "await", "to_thread", 0.33),
    Target("Awaiting tasks finished / started", "many_tasks", "finished", "tasks", 1, True),
    Target("Decode rate, eager / peers'", "decode", "ox eager", "peer eager", 1.3, True),
    Target("Decode rate, graph / peers'", "decode", "ox graph", "peer graph", 1, True),
]
