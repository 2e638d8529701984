"""A random function gives the same, bit for bit, whether it is graphed or plain."""

from random import Random

import pytest

import cuda_oxide_py as ox
from stress.step_functions import WithCuPy, WithKernels, World, write_function


@pytest.mark.filterwarnings("ignore::cuda_oxide_py.PerformanceWarning")
@pytest.mark.parametrize("arrays", [WithKernels, pytest.param(WithCuPy, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("batch", range(4))
def test_graphed_and_plain_agree(simt, arrays, batch):
    replays = 0
    for seed in range(8 * batch, 8 * batch + 8):
        source = write_function(Random(seed))
        ours, plain = (
            World(source, arrays(simt), Random(seed), each) for each in (ox.graphed, lambda it: it)
        )
        for call in range(40):
            ours.call()
            plain.call()
            if call % 3 == 0:
                assert ours.observed() == plain.observed(), f"seed {seed}, call {call}:\n{source}"
        replays += ours.function.replays
    assert replays > 8 * 10
