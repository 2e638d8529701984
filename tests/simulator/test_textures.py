"""Textures and surfaces, through CuPy's classes on a GPU and the stand-in's on the simulator."""

import contextlib
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import patch_cupy
from cuda_oxide_py.testing.checks import checking

pytestmark = pytest.mark.filterwarnings("ignore:the device is lost")

SOURCE = r"""
#define KERNEL(name, T) \
    extern "C" __global__ void name(unsigned long long o, const float4* at, T* y)
#define SAMPLE(name, T, ...) \
    KERNEL(name, T) { float4 p = at[threadIdx.x]; y[threadIdx.x] = __VA_ARGS__; }
SAMPLE(sample1, float, tex1D<float>(o, p.x))
SAMPLE(sample2, float, tex2D<float>(o, p.x, p.y))
SAMPLE(sample3, float, tex3D<float>(o, p.x, p.y, p.z))
SAMPLE(layered, float, tex2DLayered<float>(o, p.x, p.y, p.z))
SAMPLE(fetch, float, tex1Dfetch<float>(o, p.x))
SAMPLE(floats, float4, tex1D<float4>(o, p.x))
SAMPLE(shorts, short2, tex1D<short2>(o, p.x))
SAMPLE(trapping, float, surf2Dread<float>(o, p.x, p.y))
SAMPLE(clamping, float, surf2Dread<float>(o, p.x, p.y, cudaBoundaryModeClamp))
SAMPLE(zeroing, float, surf2Dread<float>(o, p.x, p.y, cudaBoundaryModeZero))
KERNEL(paint, float) {
    float4 p = at[threadIdx.x];
    surf3Dwrite(make_uchar2(p.w, 9), o, 2 * p.x, p.y, p.z, cudaBoundaryModeZero);
}"""
WRAP, CLAMP, MIRROR, BORDER = range(4)
PADDING = {WRAP: "wrap", CLAMP: "edge", MIRROR: "symmetric", BORDER: "constant"}


class Textures:
    def __init__(self, cupy):
        self.cupy, self.names = cupy, cupy.cuda.texture
        self.module = cupy.RawModule(code=SOURCE)

    def channel(self, dtype, count=1):
        sizes = [8 * dtype.itemsize * (each < count) for each in range(4)]
        return self.names.ChannelFormatDescriptor(*sizes, "iuf".index(dtype.kind))

    def array(self, values, channels=1, flags=0):
        width, *others = values.shape[::-1]
        channel = self.channel(values.dtype, channels)
        array = self.names.CUDAarray(channel, width // channels, *others, flags=flags)
        array.copy_from(values)
        kind = self.cupy.cuda.runtime.cudaResourceTypeArray
        return self.names.ResourceDescriptor(kind, cuArr=array)

    def texture(self, resource, mode=CLAMP, **settings):
        described = self.names.TextureDescriptor([mode] * 3, **settings)
        return self.names.TextureObject(resource, described)

    def run(self, name, handle, points, dtype="f4", channels=1):
        at = np.zeros((len(points), 4), "f4")
        at[:, : np.size(points[0])] = np.reshape(points, (len(points), -1))
        y = self.cupy.zeros(len(at) * channels, dtype)
        self.module.get_function(name)((1,), (len(at),), (handle, self.cupy.asarray(at), y))
        return y.get()


@pytest.fixture
def tex():
    checks = checking("all") if ox.backend() == "sim" else contextlib.nullcontext()
    with patch_cupy(strict=True), checks:
        import cupy
        import cupy.cuda.texture

        yield Textures(cupy)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("linear", [0, 1], ids=["point", "linear"])
def test_sampling_follows_the_address_mode_and_the_filter(tex, axes, linear):
    random = np.random.default_rng(axes)
    values = random.random((2, 4, 8)[-axes:], "f4")
    lengths = values.shape[::-1]
    # Every weight, and every product of three, then fits the hardware's eight bits.
    points = random.integers(-40, 72, (200, axes)) / 4
    for mode, normalized in itertools.product(PADDING, (0, 1)):
        acting = mode if normalized or mode == BORDER else CLAMP
        padded = np.pad(values, 20, PADDING[acting], **{"constant_values": 3} if mode == 3 else {})
        first, beyond = np.divmod(points + 20 - linear / 2, 1)
        expected = sum(
            np.where(corner, beyond * linear, 1 - beyond * linear).prod(axis=1)
            * padded.T[tuple((first + corner).astype(int).T)]
            for corner in itertools.product((0, 1), repeat=axes)
        )
        if (axes, linear, mode) == (1, 1, BORDER):  # It reads at y = 0, half in that axis' border.
            expected = (expected + 3) / 2
        settings = {"filterMode": linear, "normalizedCoords": normalized, "borderColors": [3]}
        texture = tex.texture(tex.array(values), mode, **settings)
        found = tex.run(f"sample{axes}", texture, points / lengths if normalized else points)
        assert_allclose(found, expected, atol=1e-6, err_msg=f"{mode=}, {normalized=}")


def test_a_weight_has_eight_bits(tex):
    texture = tex.texture(tex.array(np.array([0, 256], "f4")), filterMode=1)
    beyond = np.random.default_rng(0).random(200, "f4")
    assert_array_equal(tex.run("sample1", texture, beyond + 0.5), np.rint(256 * beyond))


# Positions between texels, and the weights that an H200 gave each corner, all in 256ths.
BEYOND = [(217, 163, 130), (208, 166, 233), (128, 155, 248), (143, 239, 71), (220, 5, 138)]
WEIGHTS = {
    2: [(14, 79, 25, 138), (17, 73, 31, 135), (51, 50, 77, 78), (8, 9, 105, 134), (35, 216, 1, 4)],
    3: [
        (7, 39, 12, 68, 7, 40, 13, 70),
        (1, 7, 3, 12, 15, 66, 29, 123),
        (2, 2, 2, 2, 49, 49, 75, 75),
        (5, 7, 77, 96, 2, 3, 29, 37),
        (17, 99, 0, 2, 19, 117, 0, 2),
    ],
}


@pytest.mark.parametrize("axes", WEIGHTS)
def test_the_weights_of_corners_are_rounded_as_by_the_hardware(tex, axes):
    for corner, values in enumerate(np.eye(2**axes, dtype="f4")):
        texture = tex.texture(tex.array(values.reshape([2] * axes)), filterMode=1)
        found = 256 * tex.run(f"sample{axes}", texture, np.array(BEYOND) / 256 + 0.5)
        assert found.tolist() == [each[corner] for each in WEIGHTS[axes]]


def test_narrow_channels_and_coordinates_lose_the_hardwares_bits(tex):
    at = np.array([217, 69]) / 256 + 0.5
    bytes_ = tex.texture(tex.array(np.array([10, 200], "u1")), filterMode=1, readMode=1)
    assert_allclose(tex.run("sample1", bytes_, at) * 65535, [43961, 15731], rtol=2e-7)
    halves = tex.texture(tex.array(np.array([1.001, 3.3], "f2")), filterMode=1)
    assert_array_equal(tex.run("sample1", halves, at), [2.951171875, 1.62109375])
    ramp = tex.texture(tex.array(np.arange(10, dtype="f4")), normalizedCoords=1)
    assert_array_equal(tex.run("sample1", ramp, np.arange(10) / 10), [0, 0, 1, 2, 3, 5, 5, 6, 7, 8])
    settings = {"readMode": 1, "borderColors": [5, 0.3, -1, 0.5]}
    framed = tex.texture(tex.array(np.ones(4, "u1"), channels=4), BORDER, **settings)
    assert_allclose(tex.run("floats", framed, [-1], channels=4) * 255, [255, 76, 0, 127], rtol=1e-6)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "f2"])
def test_narrow_channels_are_read_as_floats(tex, dtype):
    is_half = dtype == "f2"
    values = np.array([0, 1, -1, 100, 127, -128, 32767, -32768]).astype(dtype)
    texture = tex.texture(tex.array(values, channels=4), readMode=int(not is_half))
    expected = values if is_half else np.maximum(values / np.iinfo(dtype).max, -1)
    assert_allclose(tex.run("floats", texture, [0, 1], channels=4), expected, rtol=1e-6)


def test_integers_and_layers_are_read_as_they_are(tex):
    values = np.array([1, -2, 300, -400], "i2")
    pairs = tex.texture(tex.array(values, channels=2))
    assert_array_equal(tex.run("shorts", pairs, [0, 1], "i2", 2), values)
    layers = tex.texture(tex.array(np.arange(12, dtype="f4").reshape(3, 2, 2), flags=1))
    assert_array_equal(tex.run("layered", layers, [(1, 0, 0), (0, 1, 1), (0, 0, 7)]), [1, 6, 8])


def test_linear_and_pitched_memory_is_read_in_place(tex):
    runtime, x = tex.cupy.cuda.runtime, tex.cupy.zeros((4, 16), "f4")
    memory = {"arr": x, "chDesc": tex.channel(x.dtype)}
    describe = tex.names.ResourceDescriptor
    flat = tex.texture(describe(runtime.cudaResourceTypeLinear, sizeInBytes=40, **memory))
    rows = {"width": 5, "height": 4, "pitchInBytes": 64}
    pitched = tex.texture(describe(runtime.cudaResourceTypePitch2D, **rows, **memory))
    x += tex.cupy.arange(1, 65).reshape(4, 16)
    assert_array_equal(tex.run("fetch", flat, [-1, 0, 9, 10]), [0, 1, 10, 0])
    assert_array_equal(tex.run("sample2", pitched, [(2, 1), (9, 3)]), [19, 53])


def test_a_surface_is_read_and_written_by_bytes(tex):
    surface = tex.names.SurfaceObject(tex.array(np.arange(1, 7, dtype="f4").reshape(2, 3), flags=2))
    points = [(4, 1), (12, 0), (-4, 1), (0, 2)]
    assert_array_equal(tex.run("clamping", surface, points), [5, 3, 4, 4])
    assert_array_equal(tex.run("zeroing", surface, points), [5, 0, 0, 0])

    expected = np.zeros((2, 3, 8), "u1")
    resource, found = tex.array(expected, channels=2, flags=2), tex.cupy.ones((2, 3, 8), "u1")
    tex.run("paint", tex.names.SurfaceObject(resource), [(3, 2, 1, 7), (4, 0, 0, 8)])
    resource.cuArr.copy_to(found)
    expected[1, 2, 6:] = 7, 9
    assert_array_equal(found.get(), expected)


def test_settings_that_a_gpu_refuses_are_refused(tex):
    runtime, x = tex.cupy.cuda.runtime, tex.cupy.zeros(256, "f4")
    channel = tex.channel(x.dtype)

    def over(kind, **layout):
        return tex.texture(tex.names.ResourceDescriptor(kind, chDesc=channel, **layout))

    mistakes = [
        ("ChannelDescriptor", lambda: tex.array(np.zeros(3, "f4"), channels=3)),
        ("FilterSetting", lambda: tex.texture(tex.array(np.zeros(3, "u1")), filterMode=1)),
        ("NormSetting", lambda: tex.texture(tex.array(np.zeros(3, "i4")), readMode=1)),
        ("NormSetting", lambda: tex.texture(tex.array(np.zeros(3, "f4")), readMode=1)),
        ("Value", lambda: over(runtime.cudaResourceTypeLinear, arr=x[1:], sizeInBytes=8)),
        ("Value", lambda: over(3, arr=x, width=5, height=2, pitchInBytes=20)),
    ]
    for code, mistake in mistakes:
        with pytest.raises(runtime.CUDARuntimeError, match=f"cudaErrorInvalid{code}"):
            mistake()


@pytest.mark.sim
@pytest.mark.parametrize(
    ("name", "point", "words"),
    [
        ("trapping", (12, 0), "outside a surface of 12 bytes by 2"),
        ("trapping", (1, 0), "x counts bytes"),
        ("sample2", (0, 0), "is no texture object"),
    ],
)
def test_a_bad_surface_access_faults(tex, name, point, words):
    surface = tex.names.SurfaceObject(tex.array(np.zeros((2, 3), "f4"), flags=2))
    with pytest.raises(ox.DeviceError, match=words):
        tex.run(name, surface, [point])
    ox.testing.reset()


@pytest.mark.sim
def test_a_fetch_that_a_gpu_answers_with_zero_faults(tex):
    with pytest.raises(ox.DeviceError, match="tex1Dfetch reads only linear memory"):
        tex.run("fetch", tex.texture(tex.array(np.ones(4, "f4"))), [1])
    ox.testing.reset()
