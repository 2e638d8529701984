"""A write does not wait for a kernel that spins until it comes. Frees and reuse do."""

import numpy as np
import pytest
from kernels import settled

import cuda_oxide_py as ox
from cuda_oxide_py.scheduling import RoundRobin
from cuda_oxide_py.testing import hold

module = ox.RawModule("""
__device__ volatile int go;
#define IN_TIME clock64() - start < 4000000000
extern "C" {
__global__ void poll(const volatile int* flag, int* out) {
    for (long long start = clock64(); !*flag && IN_TIME;) {}
    *out = *flag;
}
__global__ void poll_variable(int* out) {
    for (long long start = clock64(); !go && IN_TIME;) {}
    *out = go;
}
__global__ void sum(const volatile int* flag, int* out) {
    for (int i = 0; i < *out; ++i) if (flag[i] > 0) out[1] += flag[i];
}
__global__ void set(int* flag) { *flag = 1; }
__global__ void set_variable() { go = 1; }
}""")


@pytest.fixture
def k():
    names = "poll", "poll_variable", "sum", "set", "set_variable"
    found = {name: module.get_function(name) for name in names}
    if found["poll"].ptx is None:
        pytest.skip("needs NVRTC")
    return lambda name, *args, **keywords: found[name](1, 1, args, **keywords)


def zeros():
    return settled(np.zeros(2, "i4"))


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_the_write_of_a_flag_does_not_wait_for_its_poller(k, streams, in_a_batch):
    (a, b, *_), flag, out = streams, zeros(), zeros()
    with hold(a):
        with ox.batch() if in_a_batch else a:
            k("poll", flag, out, stream=a)
            k("set", flag, stream=b)
        b.synchronize()
    assert out.to_host()[0] == 1


def test_so_too_for_a_variable(k, streams):
    (a, b, *_), out = streams, zeros()
    with hold(a):
        k("poll_variable", out, stream=a)
        k("set_variable", stream=b)
        b.synchronize()
    assert out.to_host()[0] == 1


def test_a_volatile_read_that_ends_no_loop_is_waited_for(k, streams):
    (a, b, *_), flag, out = streams, zeros(), zeros()
    with hold(a):
        k("sum", flag, out, stream=a)
        k("set", flag, stream=b)
        assert not b.query()


def test_where_the_runtime_chooses_the_streams_it_is_a_read(k):
    flag, out = settled(np.ones(2, "i4")), zeros()
    with RoundRobin(2) as policy, hold(policy.streams[0]):
        k("poll", flag, out)
        k("set", flag)
        assert not policy.streams[1].query()


def test_a_dropped_flag_is_not_reused_under_its_poller(k, streams):
    (a, b, *_), flag, out = streams, ox.full(2, 7, "i4", stream=streams[1]), zeros()
    ox.synchronize()
    with hold(a):
        k("poll", flag, out, stream=a)
        del flag
        others = [ox.full(2, 9, "i4", stream=b) for _ in range(4)]
        b.synchronize()
    assert (out.to_host()[0], others[0].to_host()[0]) == (7, 9)


def test_a_librarys_stream_does_not_wait_on_the_flags_account(k, streams):
    cupy = pytest.importorskip("cupy")
    if ox.backend() != "cuda":
        pytest.skip("needs a GPU")
    out, flag = zeros(), cupy.ones(1, "i4")
    flag *= 0
    flag += 0
    k("poll", flag, out, stream=streams[0])
    flag += 1
    assert out.to_host()[0] == 1


@pytest.mark.parametrize("polls_on", ["the current stream", "another"])
@pytest.mark.parametrize("legacy", [False, True])
def test_a_producer_gets_past_a_librarys_stream_that_waits_for_the_poller(k, polls_on, legacy):
    cupy = pytest.importorskip("cupy")
    if ox.backend() != "cuda":
        pytest.skip("needs a GPU")
    current, a, b = (cupy.cuda.Stream(non_blocking=True) for _ in range(3))
    with cupy.cuda.Stream.null if legacy else current:
        flag, out = cupy.zeros(1, "i4"), cupy.zeros(1, "i4")
        for _ in range(2):  # The first round makes the streams that a handshake needs.
            k("set", out, stream=a), k("set", out, stream=b)
        k("poll", flag, out, stream=a if polls_on == "another" else None)
        k("set", flag, stream=b)
        assert out.item() == 1
