"""A PyTorch autograd function: a Tile kernel forward, a SIMT kernel backward, on a side stream.

Tensors are passed as they are. With no `stream=`, a launch goes on PyTorch's current stream,
which in a backward pass is the one that the forward pass used.
"""

import importlib.util

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

TILE = 256


@ox.TileKernel
@ct.kernel
def silu_forward(x, y):
    t = ct.load(x, (ct.bid(0),), (TILE,))
    ct.store(y, (ct.bid(0),), t / (1 + ct.exp(-t)))


silu_backward = ox.RawKernel(
    """#include <oxide.cuh>
    extern "C" __global__ void silu_backward(
        ox::Span<const float> x, const float* dy, float* dx
    ) {
        long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= x.size) return;
        float s = 1 / (1 + expf(-x[i]));
        dx[i] = dy[i] * s * (1 + x[i] * (1 - s));
    }""",
    "silu_backward",
)


def main() -> None:
    if ox.backend() != "cuda" or importlib.util.find_spec("torch") is None:
        print("SKIP: this example needs a GPU and PyTorch")
        return
    import torch

    class Silu(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x: torch.Tensor) -> torch.Tensor:
            y = torch.empty_like(x)
            silu_forward((-(-len(x) // TILE),), (x, y))
            ctx.save_for_backward(x)
            return y

        @staticmethod
        def backward(ctx, dy: torch.Tensor) -> torch.Tensor:
            (x,) = ctx.saved_tensors
            dx = torch.empty_like(x)
            silu_backward((-(-len(x) // TILE),), (TILE,), (x, dy.contiguous(), dx))
            return dx

    host = np.linspace(-4, 4, 100_000, dtype=np.float32)
    side = torch.cuda.Stream()
    with torch.cuda.stream(side), ox.trace() as trace:
        x = torch.from_numpy(host).cuda().requires_grad_()
        y = Silu.apply(2 * x)
        y.square().sum().backward()
        result, gradient = y.detach().cpu().numpy(), x.grad.cpu().numpy()

    t = 2 * host.astype(np.float64)
    s = 1 / (1 + np.exp(-t))
    np.testing.assert_allclose(result, t * s, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(gradient, 4 * t * s * s * (1 + t * (1 - s)), rtol=1e-4, atol=1e-4)
    assert [each.stream.ptr for each in trace.submissions] == [side.cuda_stream] * 2
    print("PASS: the values and the gradient match NumPy, with both kernels on the side stream")


if __name__ == "__main__":
    main()
