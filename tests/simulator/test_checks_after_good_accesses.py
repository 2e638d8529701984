"""The checks remember runs of good bytes. Each bad access here follows good ones from its line."""

import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.testing.checks import checking

pytestmark = [pytest.mark.sim, pytest.mark.filterwarnings("ignore:the device is lost")]

SOURCE = """
extern "C" __global__ void walk(int* y, const int* beside, int first, int step, int count) {
    for (int i = 0; i < count; i++) y[first + i * step] = 1;
}
extern "C" __global__ void fill_shared(int* y, int count) {
    extern __shared__ int s[];
    for (int i = 0; i < count; i++) s[i] = i;
    *y = s[1];
}"""


@pytest.mark.parametrize(
    ("columns", "beside", "first", "step", "good", "words"),
    [
        (8, 0, 0, 1, 16, r"bounds check.*`y\[16\]`"),
        (8, 0, 15, -1, 16, r"bounds check.*`y\[-1\]`"),
        (5, 0, 0, 1, 5, r"bounds check.*`y\[5\]`"),
        (5, 0, 12, -1, 5, r"bounds check.*`y\[7\]`"),
        (8, 4, 0, 1, 16, r"const check.*`beside\[0\]`"),
    ],
    ids=["end", "start", "end of a row", "start of a row", "a const neighbour"],
)
def test_the_first_element_past_a_view_is_found(columns, beside, first, step, good, words):
    matrix, walk = ox.zeros((6, 8), np.int32), ox.RawKernel(SOURCE, "walk")
    arrays = ox.arg(matrix[2:4, :columns], strided=True), matrix[beside]
    with checking("all"):
        walk((1,), (1,), (*arrays, first, step, good))
        ox.synchronize()
        with pytest.raises(ox.DeviceError, match=words):
            walk((1,), (1,), (*arrays, first, step, good + 1))
            ox.synchronize()
    ox.testing.reset()


def test_the_first_element_past_shared_memory_is_found():
    y, fill = ox.zeros(1, np.int32), ox.RawKernel(SOURCE, "fill_shared")
    with checking("all"):
        fill((1,), (1,), (y, 5), shared_mem=20)
        assert y.to_host() == 1
        with pytest.raises(ox.DeviceError, match="block's shared memory"):
            fill((1,), (1,), (y, 6), shared_mem=20)
            ox.synchronize()
    ox.testing.reset()
