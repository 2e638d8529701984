"""Runs the groups, and prints their figures and each ratio beside its target."""

import argparse
import importlib
import json
import statistics
import sys
import traceback
from pathlib import Path

import cuda_oxide_py as ox

from .targets import TARGETS

GROUPS = {
    "graphed": "graphed.speed",
    "no_loss": "graphed.no_loss",
    "first_calls": "graphed.first_calls",
    "graph_memory": "graphed.memory",
    "with_cupy": "changed_import.with_cupy",
    "with_torch": "changed_import.with_torch",
    "calls": "host.calls",
    "finished": "below_driver.finished_calls",
    "slow_kernels": "below_driver.slow_kernels",
    "one_launch": "below_driver.one_launch",
    "batches": "below_driver.batches",
    "small": "transfers.small",
    "large": "transfers.large",
    "exports": "transfers.exports",
    "structs": "arguments.structs",
    "lists": "arguments.lists",
    "histogram": "arguments.histogram",
    "capture_cost": "graphs.capture_cost",
    "captured_memory": "graphs.captured_memory",
    "temporaries": "graphs.chains_of_temporaries",
    "early_starts": "graphs.early_starts",
    "convergence": "graphs.convergence",
    "scale": "host.scale",
    "matrix_product": "throughput.matrix_product",
    "pipeline": "throughput.pipeline",
    "peak_memory": "throughput.peak_memory",
    "first_compile": "compiling.first_compile",
    "analysis": "compiling.analysis",
    "chains": "concurrency.chains",
    "replay_cost": "concurrency.replay_cost",
    "wake_up": "concurrency.wake_up",
    "many_tasks": "concurrency.many_tasks",
    "large_graphs": "growth.large_graphs",
    "columns": "growth.columns",
    "crowds": "growth.crowds",
    "parallel_compiles": "growth.parallel_compiles",
    "blocked_stream": "growth.blocked_stream",
    "busy_thread": "growth.busy_thread",
    "in_flight": "growth.in_flight",
    "torch_memory": "programs.torch_memory",
    "cupy_memory": "programs.cupy_memory",
    "fresh_arrays": "programs.fresh_arrays",
    "shared_input": "programs.shared_input",
    "solvers": "programs.solvers",
    "decode": "decode.run",
    "gpu_checks": "gpu_checks.run",
    "traced": "changed_import.traced",  # It comes late, because CUPTI stays in the process.
    "checks": "checks.run",
}


def measure(group: str, runs: int) -> dict[str, float]:
    module, function = GROUPS[group].split(".")
    run = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    results = [run() for _ in range(runs)]
    return {name: statistics.median(each[name] for each in results) for name in results[0]}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--runs", type=int, default=3, help="each figure is their median")
    parser.add_argument("--save", type=Path, help="write the figures to this JSON file")
    options = parser.parse_args()
    if ox.backend() != "cuda" and not set(options.only) <= {"checks", "analysis"}:
        sys.exit("This is the simulator, and all but `--only checks analysis` time a real GPU.")

    figures, device = {}, ox.current_context().device.name
    for group in options.only:
        try:
            figures[group] = measure(group, options.runs)
        except Exception:
            traceback.print_exc()  # the other groups are still worth having
            continue
        print(f"{group}:", "; ".join(f"{k} {v:.2f}" for k, v in figures[group].items()), flush=True)
        ox.reclaim.drain()
    if options.save:
        options.save.write_text(json.dumps({"device": device, "figures": figures}, indent=1) + "\n")

    print(f"\nOn {device}")
    missed = len(figures) < len(options.only)
    for target in TARGETS:
        if (ratio := target.ratio(figures)) is not None:
            verdict = "" if target.met_by(ratio) else "MISSED"
            missed |= bool(verdict)
            bound = f"{'>=' if target.at_least else '<='} {target.bound}"
            print(f"{target.what:<42}{ratio:7.3f}  {bound:<8}{verdict}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
