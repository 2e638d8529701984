"""Each target, as a bound on the ratio of two figures from one group."""

from typing import NamedTuple

from .checks import WORKLOADS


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


_PROGRAMS = [
    *(("with_cupy", name, 1) for name in ("Dynamics", "Field", "Deconvolution", "Pipeline")),
    *(("with_cupy", name, 1.05) for name in ("Prefetcher", "Server", "Slices")),
    ("with_torch", "Training", 1),
]

_SOLVERS = "Dynamics", "Field", "Deconvolution"
_LIGHT = "axpy", "stencil", "gather", "histogram", "tiled"
_HEAVY = "naive", "softmax", "convolution"

TARGETS = [
    *(
        Target(
            f"{name}: {over} / {under}{note}", group, f"{name}, {over}", f"{name}, {under}", *bound
        )
        for names, group, over, under, note, *bound in [
            (_SOLVERS, "graphed", "CuPy", "graphed", "", 4.5, True),
            (["Gradients"], "graphed", "CuPy", "graphed", "", 4, True),
            (_SOLVERS, "graphed", "graphed", "by hand", "", 1.2),
            (["2048", "4096"], "no_loss", "graphed", "plain", "", 1.02),
            (["counting"], "no_loss", "graphed", "plain", "", 1.05),
            ([*_SOLVERS, "Gradients"], "first_calls", "graphed", "CuPy", ", 30 calls", 1),
            (_SOLVERS, "graph_memory", "graphed", "allowance", "", 1),
            (_SOLVERS, "graph_memory", "captured", "allowance", "", 1),
            (_SOLVERS, "traced", "traced", "plain", "", 1.3),
            (_LIGHT, "gpu_checks", "checked", "plain", "", 1.15),
            (_HEAVY, "gpu_checks", "checked", "plain", "", 2.2),
            (_HEAVY, "gpu_checks", "sanitizer", "checked", "", 10, True),
        ]
        for name in names
    ),
    *(
        Target(f"{name}: {what}", group, f"{name}, {ours}", f"{name}, {peer}", limit)
        for group, name, bound in _PROGRAMS
        for what, ours, peer, limit in [
            ("time / CuPy's", "ox", "CuPy", bound),
            ("the control", "control", "CuPy", 1.05),
            ("peak / CuPy's", "ox KiB", "CuPy KiB", 1.05),
        ]
    ),
    Target("A launch in that step / CuPy's", "with_torch", "launch, ox", "launch, CuPy", 1),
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
    Target("First compile / CuPy's", "first_compile", "ox", "CuPy", 1.15),
    Target("Load from the cache / CuPy's", "first_compile", "ox, cached", "CuPy, cached", 1),
    Target("Analysis of 200 kernels / of 20", "analysis", "200 kernels", "20 kernels", 13),
    Target("Analysis of 1,000 lines / of 100", "analysis", "1,000 lines", "100 lines", 13),
    Target("Eight readers with no const / CuPy", "shared_input", "ox", "CuPy", 1.05),
    Target("16 chains: CuPy's capture / ours", "chains", "CuPy graph", "ox graph", 12, True),
    Target("16 chains: ours / forked by hand", "chains", "ox graph", "forked graph", 1.05),
    Target("16 chains: one stream / Dataflow", "chains", "one stream", "Dataflow", 3.5, True),
    Target("Replay / CuPy's plus one launch", "replay_cost", "ox", "CuPy plus one launch", 1),
    Target("Added wake-up / to_thread's", "wake_up", "await", "to_thread", 0.33),
    Target("Awaiting tasks finished / started", "many_tasks", "finished", "tasks", 1, True),
    Target("Decode rate, eager / peers'", "decode", "ox eager", "peer eager", 2.2, True),
    Target("Decode rate, batch / peers' eager", "decode", "ox batch", "peer eager", 4, True),
    Target("Decode rate, graph / peers'", "decode", "ox graph", "peer graph", 1, True),
    Target("Node of 50,000 wide / of 5,000", "large_graphs", "50,000 wide", "5,000 wide", 1.5),
    Target("Node of 50,000 deep / of 5,000", "large_graphs", "50,000 deep", "5,000 deep", 1.5),
    *(
        Target(
            f"{what} of 4,000 columns / of 400",
            "columns",
            f"{what} of 4,000",
            f"{what} of 400",
            1.5,
        )
        for what in ("capture", "replay")
    ),
    Target("Node of 2,000 atomics and readers / 200", "crowds", "2,000", "200", 1.5),
    Target("Eight compiles at once / CuPy", "parallel_compiles", "ox", "CuPy", 1.25),
    Target("Launch beside a blocked stream / usual", "blocked_stream", "beside", "usual", 2),
    Target("Rate beside a busy thread / CuPy", "busy_thread", "ox", "CuPy", 0.8, True),
    Target("Temporary with 3,200 in flight / 400", "in_flight", "3,200", "400", 1.5),
    Target("Peak of a chain / PyTorch's", "torch_memory", "ox chain", "PyTorch chain", 1.05),
    Target("Peak of an MLP / PyTorch's", "torch_memory", "ox mlp", "PyTorch mlp", 1.05),
    Target("Peak of a chain / CuPy's plus three", "cupy_memory", "ox", "CuPy plus three", 1),
    Target("The same on another stream", "cupy_memory", "ox, held", "CuPy plus three", 1),
    Target("cupy.empty and a launch / RawKernel", "fresh_arrays", "ox empty", "CuPy empty", 1),
    Target("Three fresh slices / RawKernel", "fresh_arrays", "ox slices", "CuPy slices", 1),
    Target(
        "empty_like and a launch / torch.add", "fresh_arrays", "ox empty_like", "torch.add", 1.1
    ),
    Target("Heat solver / CuPy", "solvers", "ox heat", "CuPy heat", 1),
    Target("Conjugate gradients / CuPy", "solvers", "ox CG", "CuPy CG", 1),
    Target("Heat solver on tensors / CuPy", "solvers", "heat on tensors", "CuPy heat", 0.7),
    Target("The same in a batch / CuPy", "solvers", "heat in a batch", "CuPy heat", 0.2),
    *(
        Target(f"Finished: {ours} / {peer}", "finished", ours, peer, bound)
        for ours, peer, bound in [
            ("ox", "driver", 0.72),
            ("ox prepared", "driver", 0.75),
            ("ox Tile", "driver", 0.72),
            ("ox, two streams", "driver", 0.85),
            ("ox, changing arguments", "driver", 0.72),
            ("ox, changing grid", "driver", 1.1),
            ("ox, CuPy arrays", "CuPy", 0.6),
            ("ox, PyTorch tensors", "torch.add", 0.75),
        ]
    ),
    Target("Kernels of 10 us / driver", "slow_kernels", "ox", "driver", 1.01),
    Target("One launch and a wait / driver", "one_launch", "ox", "driver", 1),
    Target("Batch of a repeated chain / driver", "batches", "repeated", "driver", 0.4),
    Target("Batch that never repeats / driver", "batches", "never repeated", "driver", 0.8),
    Target("16 chains: one stream / batch", "chains", "one stream", "batch", 10, True),
    *(
        Target(f"512 bytes: {what} / CuPy's", "small", f"ox {what}", f"CuPy {what}", 1)
        for what in ("fill", "zeros", "copy", "strided copy", "upload", "download")
    ),
    *(
        Target(f"64 MiB: {what} / CuPy's", "large", f"ox {what}", f"CuPy {what}", 1.05)
        for what in ("upload", "download")
    ),
    Target("to_cupy / driver's launch", "exports", "to_cupy", "driver", 1.5),
    Target("Empty use block / driver's launch", "exports", "use", "driver", 3),
    Target("to_torch / torch.from_dlpack", "exports", "to_torch", "torch.from_dlpack", 1),
    Target("Capturing a launch / CuPy", "capture_cost", "ox", "CuPy", 1.5),
    Target("Histogram from eight streams / CuPy", "histogram", "ox", "CuPy", 1.1),
    Target("A struct / its four fields", "structs", "together", "apart", 1.25),
    Target("300 tensors / torch._foreach_mul_", "lists", "ox", "PyTorch", 1.2),
    Target("Graph of 32 temporaries / one of them", "captured_memory", "ox", "one array", 4),
    Target("16 chains of temporaries: linear / ours", "temporaries", "peer", "ox", 12, True),
    Target("200 programmatic launches / by hand", "early_starts", "ox", "peer", 1.05),
    Target("Convergence: Python loop / graph", "convergence", "Python loop", "graph", 4, True),
    # Growth counts as linear while ten times the size takes at most thirteen times as much.
    *(
        Target(f"Checked {name}: {what}", "checks", f"{name}, {ours}", f"{name}, {peer}", bound)
        for name in WORKLOADS
        for what, ours, peer, bound in [
            ("time / unchecked", "usual", "usual, unchecked", 3.5),
            ("tenfold time", "tenfold", "usual", 13),
            ("tenfold memory", "tenfold, MiB", "usual, MiB", 13),
        ]
    ),
]
