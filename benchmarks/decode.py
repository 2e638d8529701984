"""A small transformer's decode step: the same kernels through this runtime, and through CuPy.

Every kernel takes a few microseconds, so the cost of launching decides the rate. The token and
its position stay on the device, so the host never waits and one graph serves every step.

    python -m benchmarks.decode
"""

import contextlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

HEAD = 64  # the width of a head, the slots of its cache, and the threads that attend to it
ROWS = 8  # of a matrix, for each block of a projection
THREADS = 256
EPSILON = 1e-5
ROUNDS, TOKENS_PER_ROUND = 11, 128

Call = Callable[[], object]
Weights = dict[str, np.ndarray]

SIMT_SOURCE = (
    f"#define HEAD {HEAD}\n#define THREADS {THREADS}\n"
    + """
extern "C" {

__global__ void embed(const float* words, const float* places, const int* token,
                      const int* position, float* x, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < width) x[i] = words[*token * width + i] + places[*position * width + i];
}

// One block for each head. Keys are kept transposed, so that both passes read whole rows.
__global__ void attend(const float* q, const float* k, const float* v, float* keys, float* values,
                       const int* position, float* out) {
    __shared__ float query[HEAD], scores[HEAD], shares[HEAD];
    int i = threadIdx.x, mine = blockIdx.x * HEAD + i, now = *position;
    keys += blockIdx.x * HEAD * HEAD;
    values += blockIdx.x * HEAD * HEAD;
    keys[i * HEAD + now] = k[mine];
    values[now * HEAD + i] = v[mine];
    query[i] = q[mine];
    __syncthreads();

    float dot = 0, top = -1e30f, total = 0, mixed = 0;
    #pragma unroll
    for (int d = 0; d < HEAD; d++) dot += query[d] * keys[d * HEAD + i];
    scores[i] = i <= now ? dot * rsqrtf((float)HEAD) : -1e30f;
    __syncthreads();

    #pragma unroll
    for (int t = 0; t < HEAD; t++) top = fmaxf(top, scores[t]);
    shares[i] = expf(scores[i] - top);
    __syncthreads();

    #pragma unroll
    for (int t = 0; t < HEAD; t++) {
        total += shares[t];
        mixed += shares[t] * values[t * HEAD + i];
    }
    out[mine] = mixed / total;
}

__global__ void swiglu(const float* gate, float* up, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) up[i] *= gate[i] / (1 + expf(-gate[i]));
}

// One block. At the end of the context a new sequence starts, so any number of steps can run.
__global__ void pick(const float* logits, int* token, int* position, int vocabulary, int context) {
    __shared__ float best[THREADS];
    __shared__ int which[THREADS];
    int i = threadIdx.x, word = 0;
    float top = -1e30f;
    for (int w = i; w < vocabulary; w += THREADS)
        if (logits[w] > top) top = logits[w], word = w;
    best[i] = top, which[i] = word;
    for (int reach = THREADS / 2; reach; reach /= 2) {
        __syncthreads();
        if (i < reach && best[i + reach] > best[i])
            best[i] = best[i + reach], which[i] = which[i + reach];
    }
    if (i == 0) *token = which[0], *position = (*position + 1) % context;
}

}
"""
)


@ox.TileKernel
@ct.kernel
def rms_norm(x, gain, out, WIDTH: ct.Constant[int]):
    t = ct.load(x, (0,), (WIDTH,))
    scale = ct.rsqrt(ct.sum(t * t, axis=0, keepdims=True) / WIDTH + EPSILON)
    ct.store(out, (0,), t * scale * ct.load(gain, (0,), (WIDTH,)))


@ox.TileKernel
@ct.kernel
def project(matrix, x, out, WIDTH: ct.Constant[int], ADD: ct.Constant[bool]):
    rows = ct.load(matrix, (ct.bid(0), 0), (ROWS, WIDTH))
    product = ct.sum(rows * ct.reshape(ct.load(x, (0,), (WIDTH,)), (1, WIDTH)), axis=1)
    if ADD:
        product += ct.load(out, (ct.bid(0),), (ROWS,))
    ct.store(out, (ct.bid(0),), product)


@dataclass(frozen=True)
class Model:
    """The width and `hidden` are powers of two, and `context` is at most HEAD."""

    layers: int = 4
    heads: int = 4
    hidden: int = 512
    vocabulary: int = 1024
    context: int = HEAD

    @property
    def width(self) -> int:
        return self.heads * HEAD

    def weights(self) -> Weights:
        """Random, and the same at every call. Those of a layer are stacked on the first axis."""
        random, n, width = np.random.default_rng(0), self.layers, self.width
        gains = {"attention_gain": (n, width), "mlp_gain": (n, width), "final_gain": (width,)}
        tables = {"words": (self.vocabulary, width), "places": (self.context, width)}
        matrices = {
            **dict.fromkeys("qkvo", (n, width, width)),
            **dict.fromkeys(("gate", "up"), (n, self.hidden, width)),
            "down": (n, width, self.hidden),
            "logits": (self.vocabulary, width),
        }
        weights = {
            **{name: random.uniform(0.5, 1.5, shape) for name, shape in gains.items()},
            **{name: random.normal(0, 1, shape) for name, shape in tables.items()},
            **{name: random.normal(0, s[-1] ** -0.5, s) for name, s in matrices.items()},
        }
        return {name: array.astype(np.float32) for name, array in weights.items()}


class Ox:
    """Launches through this runtime. `simt` and `tile` bind a call without making it."""

    WAYS = "eager", "batch", "graph"

    def __init__(self) -> None:
        self.stream, self._module = ox.Stream(), ox.RawModule(code=SIMT_SOURCE)

    def upload(self, array: np.ndarray) -> Any:
        return ox.asarray(array)

    def download(self, array: Any) -> np.ndarray:
        return array.to_host()

    def simt(self, name: str, blocks: int, threads: int, *args: Any) -> Call:
        return partial(self._module.get_function(name), (blocks,), (threads,), args)

    def tile(self, kernel: ox.TileKernel, blocks: int, *args: Any) -> Call:
        return partial(kernel, (blocks,), args)

    def capture(self, step: Call) -> Call:
        with ox.capture() as graph:
            step()
        return graph.launch


class Peer:
    """The same through `cupy.RawKernel`, `ct.launch` and CuPy's stream capture."""

    WAYS = "eager", "graph"

    def __init__(self) -> None:
        import cupy

        self.stream = cupy.cuda.Stream(non_blocking=True)
        self._module = cupy.RawModule(code=SIMT_SOURCE)
        self.upload, self.download = cupy.asarray, cupy.asnumpy

    def simt(self, name: str, blocks: int, threads: int, *args: Any) -> Call:
        typed = tuple(np.int32(each) if isinstance(each, int) else each for each in args)
        return partial(self._module.get_function(name), (blocks,), (threads,), typed)

    def tile(self, kernel: ox.TileKernel, blocks: int, *args: Any) -> Call:
        return partial(ct.launch, self.stream.ptr, (blocks,), kernel.kernel, args)

    def capture(self, step: Call) -> Call:
        self.stream.begin_capture()
        try:
            step()
        finally:
            graph = self.stream.end_capture()
        return graph.launch


class Decoder:
    """One sequence being generated, by the way "eager", "batch" or "graph"."""

    def __init__(self, model: Model, launcher: Ox | Peer, way: str) -> None:
        self._launcher = launcher
        self._block = ox.batch if way == "batch" else contextlib.nullcontext
        with launcher.stream:
            self._token, self._position = self._zeros(1, np.int32), self._zeros(1, np.int32)
            self._logits = self._zeros(model.vocabulary)
            self._calls = self._bind_step(model)
            self._eager_step()  # compiles, which a capture must not
            self._replay = launcher.capture(self._eager_step) if way == "graph" else None
            self._position.fill(0)
        launcher.stream.synchronize()

    def _zeros(self, count: int, dtype: type = np.float32) -> Any:
        return self._launcher.upload(np.zeros(count, dtype))

    def _bind_step(self, model: Model) -> list[Call]:
        simt, tile, upload = self._launcher.simt, self._launcher.tile, self._launcher.upload
        weights, width, hidden = model.weights(), model.width, model.hidden
        token, position = self._token, self._position
        x, normed, q, k, v, mixed = (self._zeros(width) for _ in range(6))
        gate, up = self._zeros(hidden), self._zeros(hidden)

        def norm(gain: np.ndarray) -> Call:
            return tile(rms_norm, 1, x, upload(gain), normed, width)

        def times(matrix: np.ndarray, source: Any, out: Any) -> Call:
            rows, columns = matrix.shape
            return tile(project, rows // ROWS, upload(matrix), source, out, columns, out is x)

        tables = upload(weights["words"]), upload(weights["places"])
        calls = [simt("embed", -(-width // THREADS), THREADS, *tables, token, position, x, width)]
        for layer in range(model.layers):
            keys, values = self._zeros(width * HEAD), self._zeros(width * HEAD)
            calls += [
                norm(weights["attention_gain"][layer]),
                times(weights["q"][layer], normed, q),
                times(weights["k"][layer], normed, k),
                times(weights["v"][layer], normed, v),
                simt("attend", model.heads, HEAD, q, k, v, keys, values, position, mixed),
                times(weights["o"][layer], mixed, x),
                norm(weights["mlp_gain"][layer]),
                times(weights["gate"][layer], normed, gate),
                times(weights["up"][layer], normed, up),
                simt("swiglu", -(-hidden // THREADS), THREADS, gate, up, hidden),
                times(weights["down"][layer], up, x),
            ]
        limits = model.vocabulary, model.context
        return [
            *calls,
            norm(weights["final_gain"]),
            times(weights["logits"], normed, self._logits),
            simt("pick", 1, THREADS, self._logits, token, position, *limits),
        ]

    def _eager_step(self) -> None:
        for call in self._calls:
            call()

    def generate(self, count: int) -> None:
        """Take so many steps, and wait for the last."""
        step = self._replay or self._eager_step
        with self._launcher.stream, self._block():
            for _ in range(count):
                step()
        self._launcher.stream.synchronize()

    def transcript(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The current token with the `count` that follow, and the logits that chose those."""
        download = self._launcher.download
        tokens, logits = [download(self._token)[0]], []
        for _ in range(count):
            self.generate(1)
            tokens.append(download(self._token)[0])
            logits.append(download(self._logits))
        return np.array(tokens), np.array(logits)


def numpy_logits(model: Model, tokens: np.ndarray) -> np.ndarray:
    """The logits after each token of one sequence, all at once and with no cache."""
    w = {name: array.astype(np.float64) for name, array in model.weights().items()}
    count = len(tokens)

    def norm(x: np.ndarray, gain: np.ndarray) -> np.ndarray:
        return x * gain / np.sqrt((x * x).mean(-1, keepdims=True) + EPSILON)

    x = w["words"][tokens] + w["places"][:count]
    for layer in range(model.layers):
        h = norm(x, w["attention_gain"][layer])
        q, k, v = ((h @ w[n][layer].T).reshape(count, -1, HEAD).swapaxes(0, 1) for n in "qkv")
        shares = np.tril(np.exp(q @ k.mT / HEAD**0.5))
        mixed = shares / shares.sum(-1, keepdims=True) @ v
        x = x + mixed.swapaxes(0, 1).reshape(count, -1) @ w["o"][layer].T
        h = norm(x, w["mlp_gain"][layer])
        gate, up = h @ w["gate"][layer].T, h @ w["up"][layer].T
        x = x + (gate / (1 + np.exp(-gate)) * up) @ w["down"][layer].T
    return norm(x, w["final_gain"]) @ w["logits"].T


def check(
    model: Model, decoder: Decoder, reference: Callable[[Model, np.ndarray], np.ndarray]
) -> None:
    """Generate one whole sequence, and compare its logits and its greedy choices."""
    tokens, logits = decoder.transcript(model.context)
    np.testing.assert_allclose(logits, reference(model, tokens[:-1]), atol=1e-3)
    np.testing.assert_array_equal(logits[np.arange(model.context), tokens[1:]], logits.max(axis=1))


def run() -> dict[str, float]:
    """Tokens per second for each way of launching, once each has been checked. Needs a GPU."""
    model = Model()
    decoders = {
        f"{name} {way}": Decoder(model, launcher, way)
        for name, launcher in (("ox", Ox()), ("peer", Peer()))
        for way in launcher.WAYS
    }
    for decoder in decoders.values():
        check(model, decoder, numpy_logits)
    rates: dict[str, list[float]] = {name: [] for name in decoders}
    for _ in range(ROUNDS):
        for name, decoder in decoders.items():
            start = time.perf_counter()
            decoder.generate(TOKENS_PER_ROUND)
            rates[name].append(TOKENS_PER_ROUND / (time.perf_counter() - start))
    return {name: statistics.median(each) for name, each in rates.items()}


if __name__ == "__main__":
    for case, rate in run().items():
        print(f"{case:<12}{rate:>8,.0f} tokens/s")
