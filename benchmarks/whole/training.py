"""A small transformer's training step, whose gate is a kernel with a gradient of its own."""

import time
from types import ModuleType
from typing import Any

import cupy
import numpy as np
import torch
from torch.nn import functional

GATE = """#define EACH int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return; \\
    float s = 1 / (1 + expf(-a[i]));
extern "C" __global__ void forward(float* a, float* b, float* y, int n) {
    EACH y[i] = a[i] * s * b[i];
}
extern "C" __global__ void backward(float* a, float* b, float* dy, float* da, float* db, int n) {
    EACH da[i] = dy[i] * b[i] * s * (1 + a[i] * (1 - s));
    db[i] = dy[i] * a[i] * s;
}"""
WIDTH, LAYERS, TOKENS = 256, 4, 128


class Training:
    """CuPy's kernels take addresses, and ours the tensors themselves."""

    def __init__(self, library: ModuleType) -> None:
        forward, backward = (library.RawKernel(GATE, name) for name in ("forward", "backward"))
        self.launch_seconds: list[float] = []

        def launch(kernel: Any, *tensors: torch.Tensor) -> None:
            start, n = time.perf_counter(), tensors[0].numel()
            arrays = [each.data_ptr() for each in tensors] if library is cupy else tensors
            kernel((-(-n // 256),), (256,), (*arrays, np.int32(n)))
            self.launch_seconds.append(time.perf_counter() - start)

        class Gate(torch.autograd.Function):
            @staticmethod
            def forward(ctx: Any, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
                ctx.save_for_backward(a, b)
                launch(forward, a, b, y := torch.empty_like(a))
                return y

            @staticmethod
            def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
                da, db = torch.empty_like(dy), torch.empty_like(dy)
                launch(backward, *ctx.saved_tensors, dy.contiguous(), da, db)
                return da, db

        self.gate, self.x = Gate.apply, torch.randn(4, TOKENS, WIDTH, device="cuda")
        self.layers = [
            [(torch.randn(WIDTH, WIDTH, device="cuda") / 50).requires_grad_() for _ in range(6)]
            for _ in range(LAYERS)
        ]
        self.optimizer = torch.optim.SGD([w for layer in self.layers for w in layer], 1e-3)

    def step(self) -> None:
        x = self.x
        for *attention, left, right, down in self.layers:
            normed = functional.rms_norm(x, (WIDTH,))
            heads = ((normed @ w).unflatten(2, (4, -1)).transpose(1, 2) for w in attention)
            mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
            x = x + mixed.transpose(1, 2).flatten(2)
            normed = functional.rms_norm(x, (WIDTH,))
            x = x + self.gate(normed @ left, normed @ right) @ down
        x.square().mean().backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
