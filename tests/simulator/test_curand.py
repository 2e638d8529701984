"""cuRAND's device generators. The known values are those of cuRAND 10.3.10, built for the host."""

import math

import numpy as np
import pytest
from library_kernels import run

import cuda_oxide_py as ox

# A seed, a subsequence and an offset.
STARTS = [(0, 0, 0), (1234, 5, 0), (0x9E3779B97F4A7C15, 2**50 + 12345, 2**64 - 3)]
INTEGERS = {
    "XORWOW": [
        (3179217846, 1986458431, 583391598),
        (3732235839, 2702936549, 837396561),
        (425540762, 1572946442, 4119071608),
    ],
    "Philox4_32_10": [
        (1713891541, 1555169499, 4139676267),
        (4181881884, 1069600344, 1186648611),
        (1791618334, 4076043986, 1504838822),
    ],
    "MRG32k3a": [
        (545508615, 2290915747, 2500404832),
        (1307787078, 4062017915, 2441245432),
        (106203655, 2540832312, 209480007),
    ],
}
VALUES = {
    "XORWOW": [
        0.86897886,
        0.21408209,
        1.2677242,
        -0.57143033,
        -0.71463197,
        7.9194264,
        -1.8995755,
        8,
        10049,
    ],
    "Philox4_32_10": [
        0.97367024,
        0.71730205,
        -1.1022258,
        -0.065417536,
        0.53238552,
        1.2203361,
        1.1092802,
        8,
        9842,
    ],
    "MRG32k3a": [
        0.30449292,
        0.66333536,
        1.0715014,
        -1.7104017,
        -0.5364151,
        2.9491539,
        1.1410537,
        11,
        10151,
    ],
}
SOURCE = """
#include <curand_kernel.h>
static_assert(sizeof(curandState) == 48 && sizeof(curandStateMRG32k3a_t) == 48, "");
static_assert(sizeof(curandStatePhilox4_32_10_t) == 64, "");

template <class State> __global__ void integers(const unsigned long long* starts, unsigned* out) {
    starts += 3 * threadIdx.x, out += 4 * threadIdx.x;
    State stepped;
    curand_init(starts[0], starts[1], starts[2], &stepped);
    State skipped = stepped;
    out[0] = curand(&stepped);
    for (int i = 0; i < 5; i++) out[1] = curand(&stepped);
    skipahead_sequence(3, &stepped);
    out[2] = curand(&stepped);
    skipahead(5, &skipped);
    out[3] = curand(&skipped);
}

template <class State> __global__ void values(double* out) {
    State s;
    curand_init(1234, 5, 0, &s);
    *out++ = curand_uniform(&s), *out++ = curand_uniform_double(&s);
    *out++ = curand_normal(&s), *out++ = curand_normal(&s), *out++ = curand_normal_double(&s);
    *out++ = curand_log_normal(&s, 1, 0.5f), *out++ = curand_normal2(&s).y;
    *out++ = curand_poisson(&s, 9), *out++ = curand_poisson(&s, 1e4);
}

extern "C" __global__ void poisson(uint4* out, double mean) {
    curandStatePhilox4_32_10_t s;
    curand_init(7, blockIdx.x * blockDim.x + threadIdx.x, 1, &s);
    out[blockIdx.x * blockDim.x + threadIdx.x] = curand_poisson4(&s, mean);
}
"""


@pytest.fixture(scope="module")
def module():
    options = []
    if ox.backend() == "cuda":
        folder = pytest.importorskip("cuda.pathfinder").find_nvidia_header_directory("curand")
        options = [f"-I{folder}"] if folder else pytest.skip("needs cuRAND's headers")
    names = [f"{kernel}<curandState{each}>" for kernel in ("integers", "values") for each in VALUES]
    return ox.RawModule(code=SOURCE, options=options, name_expressions=names)


@pytest.mark.parametrize("generator", INTEGERS)
def test_a_generator_gives_curands_integers_from_any_subsequence_and_offset(module, generator):
    arrays = np.array(STARTS, np.uint64), np.zeros((3, 4), np.uint32)
    _, found = run(module, f"integers<curandState{generator}>", len(STARTS), *arrays)
    np.testing.assert_array_equal(found[:, :3], INTEGERS[generator])
    np.testing.assert_array_equal(found[:, 3], found[:, 1])


@pytest.mark.parametrize("generator", VALUES)
def test_the_distributions_give_curands_values(module, generator):
    [found] = run(module, f"values<curandState{generator}>", 1, np.zeros(9))
    np.testing.assert_allclose(found, VALUES[generator], atol=2e-5)


@pytest.mark.parametrize("mean", [64, 1000])
def test_poisson_values_of_a_middling_mean_have_the_right_distribution(module, mean):
    [found] = run(module, "poisson", 256, np.zeros(1 << 16, np.uint32), float(mean), blocks=64)
    counts = np.bincount(found)
    exact = [math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(len(counts))]
    assert abs(counts.cumsum() / found.size - np.cumsum(exact)).max() < 0.01
