"""Arrays, modules and kernels survive pickling, also from an earlier release."""

import base64
import copy
import pickle
import pickletools

import cuda.tile as ct
import numpy as np
import pytest
from kernels import TILE, N, ramp, settled, simt_module, tile_affine
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import dtypes
from cuda_oxide_py.storage import pickling

# Never regenerate these bytes: every later release must open them.
FORMAT_1 = base64.b64decode("""
gASVHwMAAAAAAABdlCiMDWN1ZGFfb3hpZGVfcHmUjAlfdW5waWNrbGWUk5RLAYwGdGVuc29ylH2UKIwEZGF0YZRDEAAAgD8A
AABAAABAQAAAgECUjAVzaGFwZZRLAksChpSMBWR0eXBllIwFbnVtcHmUjAVkdHlwZZSTlIwCZjSUiYiHlFKUKEsDjAE8lE5O
Tkr/////Sv////9LAHSUYnWHlFKUaANLAYwGYnVmZmVylH2UKGgGQwgHAAAACAAAAJRoCEsChZRoCmgNjAJpNJSJiIeUUpQo
SwNoEU5OTkr/////Sv////9LAHSUYnWHlFKUaANLAYwGa2VybmVslH2UKIwGbW9kdWxllGgDSwFoIX2UKIwEY29kZZR9lCho
I4xCdGVtcGxhdGUgPGludCBOPiBfX2dsb2JhbF9fIHZvaWQgc3RvcmUoaW50KiB5KSB7ICp5ID0gTiArIEVYVFJBOyB9lIwH
b3B0aW9uc5SMCS1ERVhUUkE9MZSFlIwHYmFja2VuZJSMBW52cnRjlIwTdHJhbnNsYXRlX2N1Y29tcGxleJSJjBllbmFibGVf
Y29vcGVyYXRpdmVfZ3JvdXBzlImMEG5hbWVfZXhwcmVzc2lvbnOUjAhzdG9yZTwyPpSFlIwIZmlsZW5hbWWUjAlrZXJuZWwu
Y3WUdYwIc2V0dGluZ3OUfZQoaCNoJWgmaCeFlGgpaCpoK4loLIloLWguhZRoMGgxdYwEcGF0aJROdYeUUpSMBG5hbWWUaC6M
CXNpZ25hdHVyZZROdYeUUpRoA0sBaCF9lChoI0MMLnZlcnNpb24gOC4wlGgyfZQoaCOMAJRoJiloKWgqaCuJaCyIaC0paDBo
MXVoNk51h5RSlGgDSwGMBHRpbGWUfZQojAhmdW5jdGlvbpSMB2tlcm5lbHOUjBN0aWxlX2FmZmluZS5fcHlmdW5jlJOUjAVo
aW50c5R9lCiMCG51bV9jdGFzlE6MCW9jY3VwYW5jeZROjAlvcHRfbGV2ZWyUSwOMEG51bV93b3JrZXJfd2FycHOUTnWMC3By
ZWNvbXBpbGVklE51h5RSlGUu
""")
STORE = "template <int N> __global__ void store(int* y) { *y = N + EXTRA; }"


@ct.kernel(occupancy=2)
def hinted(x):
    ct.store(x, (0,), ct.full((TILE,), 1, x.dtype))


class Holder:
    @ox.TileKernel
    @ct.kernel
    def inner(x):
        ct.store(x, (0,), ct.full((TILE,), 1, x.dtype))


def again(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize(
    "dtype", ["?", "i2", "c8", dtypes.bf16, dtypes.tf32, dtypes.f8e5m3fnu, dtypes.f4e2m1fnx2]
)
@pytest.mark.parametrize("view", [np.s_[...], np.s_[::-2, 1:], np.s_[1, 2], np.s_[:0]], ids=str)
def test_a_tensor_comes_back_as_a_contiguous_copy_of_its_view(dtype, view):
    dtype = np.dtype(dtype)
    host = np.random.default_rng(0).integers(0, 2, (4, 3 * dtype.itemsize), "u1").view(dtype)
    original = ox.asarray(host)
    restored = again(original[view])
    assert (type(restored), restored.dtype, restored.is_contiguous) == (ox.Tensor, dtype, True)
    assert restored.storage is not original.storage
    assert restored.shape == host[view].shape
    assert restored.to_host().tobytes() == host[view].tobytes()


@pytest.mark.parametrize("dtype", [np.dtype("i1,f8", align=True), np.dtype(("f4", 3))], ids=str)
def test_a_buffer_keeps_its_records(dtype):
    original = ox.DeviceBuffer.from_host(np.arange(12, dtype="f4")).cast_chunks(dtype)
    restored = again(original)
    assert (type(restored), restored.dtype) == (ox.DeviceBuffer, dtype)
    assert_array_equal(restored.to_host(), original.to_host())


def test_a_pickle_or_a_deep_copy_takes_its_place_in_the_order(kind, streams):
    x = settled(ramp())
    kind.affine(x, 2, 0, stream=streams[0])
    copied = copy.deepcopy(x)
    kind.affine(x, 0, 0, stream=streams[1])
    assert_array_equal(copied.to_host(), 2 * ramp())


def test_a_kernel_can_be_pickled_again_and_again_and_still_runs(kind, monkeypatch):
    original = kind.kernels["affine"]
    again(original)
    monkeypatch.setitem(kind.kernels, "affine", again(again(original)))
    x = ox.asarray(ramp())
    kind.affine(x, 2, 1)
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_a_module_carries_its_settings_and_needs_its_file_no_more(tmp_path):
    file = tmp_path / "store.cu"
    file.write_text(STORE)
    data = pickle.dumps(
        ox.RawModule(path=file, options=["-DEXTRA=1"], name_expressions=["store<2>"])
    )
    file.unlink()
    module, y = pickle.loads(data), ox.zeros(1, "i4")
    module.get_function("store<2>")((1,), (1,), (y,))
    assert (y.to_host(), module.file_path, module.options) == (3, str(file), ("-DEXTRA=1",))


def test_a_kernel_keeps_its_declared_signature():
    declared = "const float*, const float*, int"
    assert again(simt_module.get_function("copy", declared)).signature == declared


def test_a_tile_kernel_keeps_its_hints_and_its_folder_wherever_it_was_defined(tmp_path):
    restored = again(ox.TileKernel(hinted, precompiled=tmp_path))
    assert restored.kernel._compiler_options.occupancy == 2
    assert restored._shipped == tmp_path
    assert again(Holder.inner).kernel._pyfunc is Holder.inner.kernel._pyfunc


def test_a_pickle_names_no_private_module_of_ours():
    data = pickle.dumps([ox.zeros(1, "f4"), simt_module.get_function("add"), tile_affine])
    names = {text for _, text, _ in pickletools.genops(data) if "cuda_oxide_py" in str(text)}
    assert names == {"cuda_oxide_py"}


def test_a_pickle_of_format_1_still_opens():
    tensor, buffer, kernel, image, tile = pickle.loads(FORMAT_1)
    assert (type(tensor), type(buffer)) == (ox.Tensor, ox.DeviceBuffer)
    assert_array_equal(tensor.to_host(), [[1, 2], [3, 4]])
    kernel((1,), (1,), (buffer,))
    assert_array_equal(buffer.to_host(), [3, 8])
    assert (image.code, image.enable_cooperative_groups) == (None, True)
    x = ox.asarray(ramp())
    tile((N // TILE,), (x, 2.0, 0.0))
    assert_array_equal(x.to_host(), 2 * ramp())


def test_a_pickle_from_a_newer_release_is_refused(monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(pickling, "VERSION", 2)
        data = pickle.dumps(simt_module)
    with pytest.raises(pickle.UnpicklingError, match=r"format 2 by a newer .* up to format 1"):
        pickle.loads(data)


def test_what_belongs_to_one_process_says_so():
    for thing in ox.Stream(), ox.current_context():
        with pytest.raises(TypeError, match="belongs to one process"):
            pickle.dumps(thing)
