"""An asyncio service that gathers requests into batches, and whose clients may time out.

A timeout needs no cleanup. The runtime holds a batch's memory until its kernels end, whoever is
still waiting for them.
"""

import asyncio
import contextlib

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

FEATURES, CLASSES = 32, 16
BATCH = 8
LINGER = 0.002  # seconds that a request waits for others to join it

Request = tuple[np.ndarray, asyncio.Future[np.ndarray]]

linear = ox.RawKernel(
    """extern "C" __global__ void linear(const float* x, const float* w, float* y, int features) {
        float sum = 0;
        for (int i = 0; i < features; i++)
            sum += x[blockIdx.x * features + i] * w[i * blockDim.x + threadIdx.x];
        y[blockIdx.x * blockDim.x + threadIdx.x] = sum;
    }""",
    "linear",
)


@ox.TileKernel
@ct.kernel
def softmax(y):
    t = ct.load(y, (ct.bid(0), 0), (1, CLASSES))
    e = ct.exp(t - ct.max(t, axis=1, keepdims=True))
    ct.store(y, (ct.bid(0), 0), e / ct.sum(e, axis=1, keepdims=True))


class Service:
    def __init__(self, weights: np.ndarray) -> None:
        self.weights = ox.asarray(weights)
        self.streams = ox.scheduling.Dataflow(2)  # one batch can upload while another computes
        self.requests = asyncio.Queue[Request]()
        self.batch_sizes: list[int] = []
        # Loading a kernel waits for the GPU, so it is done before the first request.
        linear.compile()
        softmax.compile((np.empty((BATCH, CLASSES), np.float32),))

    async def classify(self, features: np.ndarray, timeout: float) -> np.ndarray:
        answer = asyncio.get_running_loop().create_future()
        self.requests.put_nowait((features, answer))
        return await asyncio.wait_for(answer, timeout)

    async def serve(self) -> None:
        async with asyncio.TaskGroup() as batches:
            while True:
                batch = [await self.requests.get()]
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(LINGER):
                        while len(batch) < BATCH:
                            batch.append(await self.requests.get())
                batches.create_task(self.answer(batch))

    async def answer(self, batch: list[Request]) -> None:
        self.batch_sizes.append(len(batch))
        rows = np.zeros((BATCH, FEATURES), np.float32)  # one shape, so one specialisation
        rows[: len(batch)] = [features for features, _ in batch]
        with self.streams:
            x, y = ox.asarray(rows), ox.empty((BATCH, CLASSES), np.float32)
            linear((len(batch),), (CLASSES,), (x, self.weights, y, FEATURES))
            softmax((len(batch),), (y,))
        results = await y[: len(batch)].to_host_async()
        for (_, answer), result in zip(batch, results, strict=True):
            if not answer.cancelled():
                answer.set_result(result)


def reference(requests: np.ndarray, weights: np.ndarray) -> np.ndarray:
    e = np.exp(requests @ weights)
    return e / e.sum(axis=1, keepdims=True)


async def main() -> None:
    random = np.random.default_rng(0)
    weights = random.standard_normal((FEATURES, CLASSES), np.float32) / 4
    requests = random.standard_normal((50, FEATURES), np.float32)
    service = Service(weights)
    server = asyncio.create_task(service.serve())

    # Stand in for a busy GPU: nothing on the service's streams starts until the block ends.
    first, second = service.streams.streams
    with ox.testing.hold(first), ox.testing.hold(second):
        patient = asyncio.gather(*(service.classify(each, timeout=60) for each in requests))
        hasty = [service.classify(each, timeout=0.05) for each in requests[:5]]
        outcomes = await asyncio.gather(*hasty, return_exceptions=True)
    assert all(isinstance(each, TimeoutError) for each in outcomes)

    np.testing.assert_allclose(await patient, reference(requests, weights), atol=1e-5)
    server.cancel()
    print(f"batches of {service.batch_sizes}; {len(outcomes)} hasty clients timed out")
    print(f"PASS: {len(requests)} answers match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    asyncio.run(main())
