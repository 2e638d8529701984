"""Device faults, no memory, Ctrl-C, fork and exit, in processes that can afford them."""

import functools

import pytest
from programs import ROOT, finished

pytest.importorskip("cupy")

# They share one process, because starting one on a GPU takes seconds.
SURVIVABLE = (
    *("out_of_memory", "ctrl_c_in_a_wait", "fork", "fork_while_another_thread_works", "ctrl_c"),
    "exit_with_work_in_flight",
)
FATAL = "illegal_address", "device_assert"


@functools.cache
def run(*faults):
    return finished("-m", "tests.stress.process_faults", *faults, cwd=ROOT)


@pytest.mark.parametrize("fault", FATAL)
def test_after_a_device_fault_everything_raises_and_there_is_one_warning(fault):
    process = run(fault)
    assert fault in process.stdout.splitlines(), process.stdout + process.stderr
    assert process.stderr.count("RuntimeWarning") == 1, process.stderr


@pytest.mark.parametrize("fault", FATAL)
def test_a_process_that_lost_its_device_exits_cleanly(fault):
    process = run(fault)
    assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr


@pytest.mark.parametrize("fault", SURVIVABLE[:-1])
def test_the_runtime_is_right_after_a_fault(fault):
    process = run(*SURVIVABLE)
    assert fault in process.stdout.splitlines(), process.stdout + process.stderr


def test_exit_with_work_in_flight_is_silent():
    process = run(*SURVIVABLE)
    assert SURVIVABLE[-1] in process.stdout.splitlines(), process.stdout + process.stderr
    assert (process.returncode, process.stderr) == (0, "")
