"""Every speed and memory target, measured beside the peers in one run: `python -m benchmarks`."""
