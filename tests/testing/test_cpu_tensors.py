"""PyTorch's CPU tensors as kernel arguments on the simulator."""

import pytest
from kernels import N

import cuda_oxide_py as ox
from cuda_oxide_py.testing.checks import checking

pytestmark = pytest.mark.filterwarnings("ignore:the device is lost")
module = ox.RawModule("""extern "C" {
__global__ void cube(const double* x, double* y) { int t = threadIdx.x; y[t] = x[t] * x[t] * x[t]; }
__global__ void slope(const double* x, const double* dy, double* dx, double factor) {
    dx[threadIdx.x] = factor * x[threadIdx.x] * x[threadIdx.x] * dy[threadIdx.x];
}
__global__ void count(double* y) { *y += 1; }
}""")


@pytest.fixture
def torch():
    if ox.backend() != "sim":
        pytest.skip("needs the simulator")
    return pytest.importorskip("torch")


@pytest.mark.parametrize("factor", [3, 2])
def test_gradcheck_judges_a_custom_kernel(torch, factor):
    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            y = torch.empty_like(x)
            module.get_function("cube")(1, len(x), (x, y))
            return y

        @staticmethod
        def backward(ctx, dy):
            dx = torch.empty_like(dy)
            module.get_function("slope")(1, len(dy), (*ctx.saved_tensors, dy, dx, factor))
            return dx

    x = torch.linspace(1, 2, 4, dtype=torch.float64, requires_grad=True)
    with ox.testing.cpu_tensors():
        assert torch.autograd.gradcheck(Cube.apply, x, raise_exception=False) == (factor == 3)


def test_both_kinds_write_in_place_at_once_and_autograd_hears_of_it(torch, kind):
    x = torch.ones(2 * N)
    with ox.testing.cpu_tensors(), ox.batch():
        kind.affine(x[N:], 2, 1, stream=ox.Stream())
        assert x.tolist() == [1] * N + [3] * N and x._version == 1
        assert ox.asarray(x).storage.ownership == "owned"  # This is still an upload.
    with pytest.raises(ox.ArgumentError, match="device array"):
        kind.affine(x, 2, 1)


@pytest.mark.parametrize(("check", "name"), [("bounds", "cube"), ("races", "count")])
def test_the_checks_see_them(torch, check, name):
    x, _, y, _ = torch.zeros(4, 8, dtype=torch.float64)
    args = (x, y) if name == "cube" else (y,)
    with checking("races"), ox.testing.cpu_tensors():
        with pytest.raises(ox.ArgumentError, match="float64"):
            module.get_function("count")(1, 1, (y.float(),))
        with pytest.raises(ox.DeviceError, match=f"fails the {check} check"):
            module.get_function(name)(1, 9, args)
        ox.testing.reset()


@pytest.mark.gpu
def test_a_real_gpu_refuses_them():
    with pytest.raises(ox.DeviceError, match="need the simulator"), ox.testing.cpu_tensors():
        pass
