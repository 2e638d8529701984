"""A small model whose activation is our own, compiled by PyTorch and replayed as CUDA graphs.

The activation is a custom operator: a Tile kernel forward, and a SIMT kernel backward.
"""

import importlib.util
import sys

import cuda.tile as ct

import cuda_oxide_py as ox

if ox.backend() != "cuda" or importlib.util.find_spec("torch") is None:
    print("SKIP: this example needs a GPU and PyTorch")
    sys.exit()

import torch

TILE = 256


@ox.TileKernel
@ct.kernel
def forward_kernel(x, y):
    t = ct.load(x, (ct.bid(0),), (TILE,))
    ct.store(y, (ct.bid(0),), ct.maximum(t, 0) * t)


backward_kernel = ox.RawKernel(
    """extern "C" __global__ void backward(const float* x, const float* dy, float* dx, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) dx[i] = 2 * fmaxf(x[i], 0) * dy[i];
    }""",
    "backward",
)


@torch.library.custom_op("example::squared_relu", mutates_args=())
def squared_relu(x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(x.shape)
    forward_kernel((-(-x.numel() // TILE),), (x.reshape(-1), y.view(-1)))
    return y


@torch.library.custom_op("example::squared_relu_backward", mutates_args=())
def squared_relu_backward(x: torch.Tensor, dy: torch.Tensor) -> torch.Tensor:
    dx, n = x.new_empty(x.shape), x.numel()
    backward_kernel((-(-n // TILE),), (TILE,), (x.contiguous(), dy.contiguous(), dx, n))
    return dx


# The compiler traces with tensors that have no memory, so it is told only the results' shapes.
squared_relu.register_fake(lambda x: x.new_empty(x.shape))
squared_relu_backward.register_fake(lambda x, dy: x.new_empty(x.shape))
squared_relu.register_autograd(
    lambda ctx, dy: squared_relu_backward(*ctx.saved_tensors, dy),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


class Model(torch.nn.Module):
    def __init__(self, activation) -> None:
        super().__init__()
        self.first, self.second = torch.nn.Linear(32, 128), torch.nn.Linear(128, 1)
        self.activation = activation

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.second(self.activation(self.first(x))).square().mean()


def train(model, batches) -> list[float]:
    optimiser, losses = torch.optim.SGD(model.parameters(), lr=0.05), []
    for batch in batches:
        optimiser.zero_grad()
        loss = model(batch)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    torch.manual_seed(0)
    ours, batches = Model(squared_relu).cuda(), torch.randn(8, 64, 32, device="cuda")
    reference = Model(lambda x: x.relu().square()).cuda()
    reference.load_state_dict(ours.state_dict())
    compiled = torch.compile(ours, fullgraph=True, mode="reduce-overhead")
    losses = train(compiled, batches[:4])
    with torch.profiler.profile() as profile:
        losses += train(compiled, batches[4:])
    torch.testing.assert_close(losses, train(reference, batches), rtol=1e-4, atol=1e-6)
    # The profiler sees no CUDA call while another tool, such as compute-sanitizer, is attached.
    calls = [event.name for event in profile.events() if event.name.startswith("cuda")]
    replays = calls.count("cudaGraphLaunch")
    assert replays == 8 or not calls, replays
    counted = "the last four were two graph replays each" if calls else "replays were not counted"
    print(f"PASS: eight steps match PyTorch's own, and {counted}")


if __name__ == "__main__":
    main()
