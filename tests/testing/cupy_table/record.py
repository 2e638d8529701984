"""Records CuPy's answers to the calls that have none yet. It needs a GPU, CuPy and NumPy.

    cd tests/testing && python -m cupy_table.record

CuPy compiles a kernel for most calls, so the work is spread over the processor's cores.
"""

import argparse
import contextlib
import multiprocessing
import os
import time
from pathlib import Path

from . import answers
from .calls import calls


def _record(batch):
    import cupy
    import cupyx.scipy.fft
    import cupyx.scipy.fftpack
    import cupyx.scipy.linalg
    import cupyx.scipy.ndimage
    import cupyx.scipy.signal
    import cupyx.scipy.special
    import cupyx.scipy.stats

    assert not hasattr(cupy, "is_simulated"), "the stand-in cannot be its own reference"
    found = {}
    for call in batch:
        try:
            found[call] = answers.answer(cupy, cupyx, call)
            cupy.cuda.Device().synchronize()
        except Exception as error:  # A fault spoils the context, so the pool starts a new process.
            print(f"{call}: {error!r}", flush=True)
            os._exit(1)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=answers.RECORDED)
    parser.add_argument("--seconds", type=float, default=600, help="keep what is done by then")
    parser.add_argument("--processes", type=int, default=16)
    options = parser.parse_args()
    deadline, table, known = time.monotonic() + options.seconds, calls(), answers.load()
    known = {call: known[call] for call in table if call in known}
    missing = [call for call in table if call not in known]
    batches = [missing[at : at + 12] for at in range(0, len(missing), 12)]
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        results = pool.imap_unordered(_record, batches)
        with contextlib.suppress(multiprocessing.TimeoutError):
            for _ in batches:
                known |= results.next(max(0, deadline - time.monotonic()))
        answers.save(known, options.output)
    print(f"{len(known)} of {len(table)} calls have an answer")


if __name__ == "__main__":
    main()
