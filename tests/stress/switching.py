"""Makes threads meet at places where Python switches between them only once in a long while.

A switch can come at any call that Python code makes, so both tools act there.
"""

import contextlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

LONG_PAUSE = 0.003  # The seconds in which other threads make a few whole calls.
PATIENCE = 0.05  # The seconds after which the other thread counts as waiting for a lock.
SWITCH_POINTS = "call", "c_call", "c_return"


@contextlib.contextmanager
def _at_each_call(act):
    before = sys.getprofile()
    sys.setprofile(lambda frame, event, argument: event in SWITCH_POINTS and act())
    try:
        yield
    finally:
        sys.setprofile(before)


@contextlib.contextmanager
def interleaved(action):
    """Another thread runs `action` at each call that this one makes. Gives their futures."""
    jobs = []

    def switch():
        jobs.append(other.submit(action))
        wait(jobs[-1:], PATIENCE)

    with ThreadPoolExecutor(1) as other, _at_each_call(switch):
        yield jobs
    for job in jobs:
        job.result()


def switching_often(chance, random):
    """A block in which this thread gives way to the others at so many of its calls."""

    def switch():
        if random.random() < chance:
            time.sleep(random.choice([0, 0, LONG_PAUSE]))

    return _at_each_call(switch) if chance else contextlib.nullcontext()
