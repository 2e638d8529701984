"""`ox.graphed` on CuPy's and PyTorch's own work, bit for bit."""

import numpy as np
import pytest
from kernels import N, ramp
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.compat.cupy_capture import rehearsing

cupy = pytest.importorskip("cupy")
pytestmark = [
    pytest.mark.gpu,
    pytest.mark.filterwarnings("error::cuda_oxide_py.PerformanceWarning"),
]
CALLS = 12


def with_a_captures_ffts(function, *args):
    """CuPy 14.3 has other kernels for an FFT outside a capture, whose last bits differ."""
    with rehearsing():
        return function(*args)


class Mixed:
    def __init__(self, kind):
        from cupyx.scipy import sparse

        self.kind, self.u, self.rng = kind, cupy.asarray(ramp() / N), cupy.random.default_rng(1)
        self.dense = cupy.asarray(np.random.default_rng(0).random((N, N), "f4") / N)
        self.sparse = sparse.csr_matrix(cupy.tril(self.dense))
        self.clip = cupy.ElementwiseKernel("T x", "T y", "y = min(x, T(2))", "clip")
        self.mean = cupy.fuse(kernel_name="mean")(lambda a, b: (a + b) / 2)

    def step(self):
        u = cupy.fft.irfft(cupy.fft.rfft(self.u) * 0.5)
        u = self.mean(self.dense @ u, self.sparse @ u) + self.rng.random(N, dtype="f4")
        self.kind.affine(u, 2, 0)
        self.u = self.clip(u)
        return self.u.sum(), u.T[::2]


def test_a_mix_of_cupys_calls_and_our_kernels_is_replayed(kind):
    ours, theirs = Mixed(kind), Mixed(kind)
    step = ox.graphed(ours.step)
    for found, expected in [(step(), with_a_captures_ffts(theirs.step)) for _ in range(CALLS)]:
        for a, b in zip(found, expected, strict=True):
            assert (a.shape, a.strides) == (b.shape, b.strides)
            assert_array_equal(a.get(), b.get())
    assert step.replays >= CALLS // 2
    with ox.trace() as trace:
        step()
    assert [each.kind for each in trace.submissions] == ["replay"] and not trace.waits


@pytest.mark.parametrize("length", [64, 100, 10007])
def test_transforms_are_replayed_even_if_their_plans_cannot_be_made_in_a_capture(length):
    def smooth(u):
        return cupy.fft.irfft(cupy.fft.rfft(u) * 0.9, length) + 1

    step = ox.graphed(smooth)
    found = expected = cupy.arange(4 * length, dtype="f4").reshape(4, -1) % 7
    for _ in range(CALLS):
        found, expected = step(found), with_a_captures_ffts(smooth, expected)
    assert_array_equal(found.get(), expected.get())
    assert step.replays >= CALLS // 2


def on_its_own_stream(x):
    with cupy.cuda.Stream():
        x += 0


@pytest.mark.parametrize(
    ("effect", "named"),
    [
        (lambda x: cupy.random.gamma(2.0, size=N), "random numbers"),
        (lambda x: cupy.random.rand(N), "random numbers"),
        (lambda x: x.get(), "cannot be captured"),
        (lambda x: float(x.sum()), "cannot be captured"),
        (lambda x: x[x > 0], "cannot be captured"),
        (lambda x: cupy.cuda.Device().synchronize(), "cannot be captured"),
        (on_its_own_stream, "Stream"),
    ],
)
def test_what_cupy_cannot_replay_runs_plainly(effect, named):
    @ox.graphed
    def step(x):
        x += 1
        effect(x)
        return x + 1

    x = cupy.zeros(N, "f4")
    with pytest.warns(ox.PerformanceWarning, match=named):
        for _ in range(CALLS):
            x = step(x)
    assert step.replays == 0
    assert_array_equal(x.get(), 2 * CALLS)


def test_an_upload_in_the_function_is_right():
    host = ramp()
    step = ox.graphed(lambda x: x + cupy.asarray(host))
    x = cupy.zeros(N, "f4")
    with pytest.warns(ox.PerformanceWarning):
        for _ in range(CALLS):
            x = step(x)
    assert_array_equal(x.get(), CALLS * ramp())


def test_tensors_and_modules_are_state(simt):
    torch = pytest.importorskip("torch")
    model = torch.nn.Linear(N, N).cuda()

    @torch.no_grad()
    def plain(x):
        y = model(x).relu()
        simt.affine(y, 0.5, 1)
        x.mul_(2)
        return y, x[1:]

    step = ox.graphed(plain)
    for call in range(2 * CALLS):
        if call == CALLS:
            model.weight = torch.nn.Parameter(torch.eye(N, device="cuda"))
        x, twin = (torch.full((N,), float(call), device="cuda") for _ in range(2))
        (found, tail), (expected, _) = step(x), plain(twin)
        assert torch.equal(found, expected) and torch.equal(x, twin)
        assert tail.data_ptr() == x.data_ptr() + 4 and x._version == twin._version
    assert step.replays >= CALLS // 2


def test_a_result_that_needs_a_gradient_is_not_replayed():
    torch = pytest.importorskip("torch")
    weight = torch.ones(4, device="cuda", requires_grad=True)
    step = ox.graphed(lambda: (weight * 2).sum())
    with pytest.warns(ox.PerformanceWarning, match="gradient"):
        for _ in range(CALLS):
            step().backward()
    assert weight.grad.tolist() == [2 * CALLS] * 4


def test_it_runs_plainly_inside_cupys_own_capture():
    x, step = cupy.zeros(N, "f4"), ox.graphed(lambda x: x.__iadd__(1))
    for _ in range(CALLS):
        step(x)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        step(x)
        stream.end_capture().launch()
    assert_array_equal(x.get(), CALLS + 1)
