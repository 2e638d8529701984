"""`cuda-oxide-py bench`: what a call costs on this machine, beside the peers."""

import argparse
import sys

from ...backends import backend
from ...order.context import current_context


def main(argv: list[str]) -> int:
    argparse.ArgumentParser(prog="cuda-oxide-py bench", description=__doc__).parse_args(argv)
    if backend() != "cuda":
        print("bench times a real GPU, and this is the simulator.", file=sys.stderr)
        return 1
    from .launches import cases
    from .timing import microseconds

    times = microseconds(cases())
    print(f"{'Host cost on ' + current_context().device.name:<40}{'us':>8}{'x driver':>10}")
    for name, time in times.items():
        print(f"{name:<40}{time:8.2f}{time / times['driver']:10.2f}")
    return 0
