"""Random programs on 8 threads and 16 streams: `python -m tests.stress.soak --submissions N`.

Each thread has a program of its own. Two more go from thread to thread under a lock, and one
array is mixed by all threads with no lock, always in the same way, so that only the count matters.
"""

import argparse
import faulthandler
import gc
import math
import mmap
import sys
import threading
import time
from concurrent import futures
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.submit import route

from . import mixing
from .leaks import held_bytes
from .program import ACTIONS, Program, World, assert_same
from .switching import switching_often

THREADS, STREAMS, SHARED_PROGRAMS = 8, 16, 2
HANG_SECONDS = 60
MOST_RESIDENT_GROWTH, MOST_BLOCK_GROWTH = 32 << 20, 20_000

# Mostly launches, which cost a twentieth of a capture.
WEIGHTS = [{"launch_simt": 30, "launch_tile": 6}.get(name, 1) for name in ACTIONS]


class Round(NamedTuple):
    """The state after a round, with nothing in flight."""

    submissions: int
    resident_bytes: int
    python_blocks: int


class _Tally:
    """Counts the tickets that streams have issued: one for each submission, hand-overs included."""

    def __init__(self):
        self._issued_before = {each: each.issued for each in self._timelines()}

    @staticmethod
    def _timelines():
        return [each._timeline for each in gc.get_objects() if type(each) is ox.Stream]

    def find_new_streams(self):
        self._issued_before = dict.fromkeys(self._timelines(), 0) | self._issued_before

    def __call__(self):
        return sum([each.issued - before for each, before in self._issued_before.items()])


class _Threads:
    """One round. Its programs are new, and are compared in full at the end."""

    def __init__(self, world, random, tally, until, deadline, switches):
        self.switches = switches
        self.world, self.tally, self.until, self.deadline = world, tally, until, deadline
        self.randoms = [Random(random.getrandbits(64)) for _ in range(THREADS)]
        self.shared = [(threading.Lock(), Program(world, random)) for _ in range(SHARED_PROGRAMS)]
        self.start = np.arange(64, dtype=np.int32).reshape(4, 16)
        self.contended, self.constant = ox.asarray(self.start), ox.asarray(self.start)
        self.last_steps = {}

    def work(self, random):
        with switching_often(self.switches, Random(random.getrandbits(64))):
            return self.take_steps(random)

    def take_steps(self, random):
        own, mixes = Program(self.world, random), 0
        while self.tally() < self.until and time.monotonic() < self.deadline:
            self.last_steps[random] = time.monotonic()
            [name], luck = random.choices(ACTIONS, WEIGHTS), random.random()
            if luck < 0.1:
                stream, cycles = random.choice(self.world.streams), own.delay()
                mixing.mix(self.contended, self.constant, 1, stream, cycles)
                mixes += 1
            elif luck < 0.3:
                lock, program = random.choice(self.shared)
                with lock:
                    program.step(name, random)
            else:
                own.step(name, random)
        own.finish()
        self.last_steps.pop(random, None)
        return mixes

    def run(self, still_going):
        with futures.ThreadPoolExecutor(THREADS) as threads:
            jobs = [threads.submit(self.work, random) for random in self.randoms]
            try:
                while True:
                    ended, going = futures.wait(jobs, 1, futures.FIRST_EXCEPTION)
                    mixes = sum(job.result() for job in ended)
                    if not going:
                        break
                    if time.monotonic() - min(self.last_steps.copy().values(), default=0) < 5:
                        still_going()
            finally:
                self.until = 0
        for _, program in self.shared:
            program.finish()
        expected = self.start.copy()
        mixing.host_mix(expected, self.start, 1, mixes)
        assert_same(self.contended.to_host(), expected)


def soak(submissions, seed, rounds=10, seconds=math.inf, still_going=lambda: None, switches=0):
    """Yield a `Round` after each round. A wrong byte or a leak raises."""
    streams = [ox.Stream() for _ in range(STREAMS)]
    burst = 48 if ox.backend() == "cuda" else 6
    world, random = World(streams, (0, 0, 0, 20_000, 400_000), burst), Random(seed)
    before, tally, deadline = held_bytes(), _Tally(), time.monotonic() + seconds
    for done in range(1, rounds + 1):
        still_going()
        route.configure(["plain", "graph", None][done % 3])
        until = submissions * done / rounds
        _Threads(world, random, tally, until, deadline, switches).run(still_going)
        route.configure()
        tally.find_new_streams()
        gc.collect()
        assert held_bytes(at_most=before) <= before, ox.memory_report()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
        yield Round(tally(), resident, sys.getallocatedblocks())
        if time.monotonic() > deadline:
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop early after so long")
    parser.add_argument(
        "--switches", type=float, default=0, help="the chance of a thread switch at each call"
    )
    parser.add_argument(
        "--often",
        choices=ACTIONS,
        metavar="ACTION",
        help="take this action at about half of all steps",
    )
    options, start, rounds = parser.parse_args(), time.monotonic(), []
    if options.often:
        WEIGHTS[ACTIONS.index(options.often)] += sum(WEIGHTS)

    def still_going():
        # This timer needs no GIL, and prints every thread's stack before it ends the process.
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)

    for state in soak(
        options.submissions, options.seed, 10, options.seconds, still_going, options.switches
    ):
        rounds.append(state)
        print(
            f"{time.monotonic() - start:6.1f} s {state.submissions:>10,} submissions "
            f"{state.resident_bytes / 2**20:8.1f} MiB resident {state.python_blocks:>10,} objects",
            flush=True,
        )
    warm, last = rounds[len(rounds) // 3], rounds[-1]  # pools and caches fill at first
    if (
        last.resident_bytes - warm.resident_bytes > MOST_RESIDENT_GROWTH
        or last.python_blocks - warm.python_blocks > MOST_BLOCK_GROWTH
    ):
        sys.exit("host memory is not flat")
    print(f"{last.submissions:,} submissions on {ox.backend()}: no wrong byte, hang or leak")


if __name__ == "__main__":
    main()
