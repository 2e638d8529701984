"""Modules from source, files, bytes and packages; templates, globals, and the caches behind."""

import importlib
import io
import os
import shutil
import subprocess
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import settled
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py import backends
from cuda_oxide_py.testing import hold

STORE = """// Größe: one line \\
   that goes on
#define SEVEN \\
    7
extern "C" __global__ void store(const int* x, int* y, int n) { *y = SEVEN * n + (x ? *x : 0); }
"""
TEMPLATES = """
template <class T, int N> __global__ void times(T* x) { *x *= N; }
namespace inner { __global__ void negate(int* x) { *x = -*x; } }
"""
GLOBALS = """
__constant__ float table[4] = {1, 2, 3, 4};
// Unlike a __constant__ it is written:
__device__ int total;
extern "C" __global__ void look_up(float* out) { out[threadIdx.x] = table[threadIdx.x]; }
extern "C" __global__ void add(int n) { total += n; }
"""


def stored(module):
    y = ox.zeros(1, "i4")
    module.get_function("store")((1,), (1,), (None, y, np.int32(1)))
    return y.to_host()[0]


def image(kind):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    arch = "-arch=sm_{}{}".format(*ox.Device(0).compute_capability).encode()
    _, program = nvrtc.nvrtcCreateProgram(STORE.encode(), b"store.cu", 0, [], [])
    nvrtc.nvrtcCompileProgram(program, 1, [arch])
    result = bytearray(getattr(nvrtc, f"nvrtcGet{kind}Size")(program)[1])
    getattr(nvrtc, f"nvrtcGet{kind}")(program, result)
    return bytes(result)


@pytest.fixture
def compiles(monkeypatch):
    """The sources that reach the compiler from now on."""
    backend, sources = backends.active(), []
    compile_module = backend.compile_module

    def counted(source, kernels):
        sources.append(source)
        return compile_module(source, kernels)

    monkeypatch.setattr(backend, "compile_module", counted)
    return sources


@pytest.mark.parametrize(
    "saved",
    [
        STORE.replace("\n", "\r\n").encode("utf-8-sig"),
        STORE.replace("\n", "\r\n").rstrip().encode("cp1252"),
    ],
    ids=["crlf-bom", "ansi-no-last-newline"],
)
def test_a_file_is_read_as_windows_saves_it(tmp_path, saved):
    file = tmp_path / "my kernels é.CU"
    file.write_bytes(saved)
    module = ox.RawModule(path=file)
    assert (stored(module), module.file_path) == (7, str(file))


def test_a_utf16_file_is_refused_with_the_fix(tmp_path):
    (tmp_path / "wide.cu").write_text(STORE, encoding="utf-16")
    with pytest.raises(ox.CompileError, match=r"wide\.cu\(1\): .* saved as UTF-8"):
        ox.RawModule(path=tmp_path / "wide.cu").compile()


def test_text_read_by_the_user_may_keep_its_bom_and_line_ends():
    assert stored(ox.RawModule("\ufeff" + STORE.replace("\n", "\r\n"))) == 7


def test_a_new_module_sees_edits_to_its_file_and_headers_and_an_old_one_stays(tmp_path):
    source, header = tmp_path / "store.cu", tmp_path / "value.h"
    source.write_text('#include "value.h"\n' + STORE.replace("SEVEN * n", "VALUE"))
    header.write_text("#define VALUE 1")
    first = ox.RawModule(path=source)
    assert stored(first) == 1
    header.write_text("#define VALUE 2")
    assert (stored(ox.RawModule(path=source)), stored(first)) == (2, 1)
    source.write_text(STORE)
    assert stored(ox.RawModule(path=source)) == 7


@pytest.mark.parametrize("zipped", [False, True])
def test_a_module_comes_from_a_packages_data(tmp_path, monkeypatch, zipped):
    name = f"shipped_kernels_{zipped}"
    with zipfile.ZipFile(tmp_path / "wheel.zip", "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", "")
        wheel.writestr(f"{name}/data/store.cu", STORE.replace("SEVEN * n", "VALUE"))
        wheel.extractall(tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / ("wheel.zip" if zipped else "site"))
    importlib.invalidate_caches()
    assert stored(ox.RawModule.from_package(name, "data/store.cu", options=["-DVALUE=3"])) == 3
    with pytest.raises(ox.CompileError, match=r"cannot read .*missing\.cu"):
        ox.RawModule.from_package(name, "missing.cu")


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["PTX", "CUBIN"])
def test_an_image_loads_from_bytes_and_from_a_file(tmp_path, kind):
    file = tmp_path / f"store.{kind.lower()}"
    file.write_bytes(image(kind).rstrip(b"\0") if kind == "PTX" else image(kind))
    assert stored(ox.RawModule.from_bytes(image(kind))) == stored(ox.RawModule(path=file)) == 7


@pytest.mark.gpu
def test_with_no_source_sizes_are_checked_and_every_array_is_a_write():
    kernel = ox.RawModule.from_bytes(image("CUBIN")).get_function("store")
    x, y = settled(np.array([1], "i4")), ox.zeros(1, "i4")
    with ox.trace() as trace:
        kernel((1,), (1,), (x, y, np.int32(2)))
        for args, cause in [
            ((x, y), "takes 3 arguments; got 2"),
            ((x, y, 2), r"got the int 2, but with no source .* signature="),
            ((x, y, np.int64(2)), "got 8 bytes .* but 4 are needed"),
            ((x, y, y), "parameter 3 .* got a Tensor"),
        ]:
            with pytest.raises(ox.ArgumentError, match=cause):
                kernel((1,), (1,), args)
    assert [use.mode for each in trace.submissions for use in each.uses] == ["write", "write"]
    assert y.to_host() == 15


@pytest.mark.gpu
def test_a_signature_gives_an_image_the_checks_of_source():
    kernel = ox.RawModule.from_bytes(image("CUBIN")).get_function("store", "const int*, int*, int")
    x, y = settled(np.array([1], "i4")), ox.zeros(1, "i4")
    with ox.trace() as trace:
        kernel((1,), (1,), (x, y, 2))
    assert [use.mode for use in trace.submissions[0].uses] == ["read", "write"]
    assert y.to_host() == 15
    with pytest.raises(ox.ArgumentError, match="an array of int32 is needed"):
        kernel((1,), (1,), (x.reinterpret("f4"), y, 2))


@pytest.mark.gpu
def test_a_damaged_image_never_reaches_the_driver():
    for damaged, cause in (image("CUBIN")[:-100], "truncated"), (b"", "empty"), (b"x", "not PTX"):
        with pytest.raises(ox.CompileError, match=cause):
            ox.RawModule.from_bytes(damaged).compile()


@pytest.mark.sim
def test_the_simulator_refuses_an_image_by_name():
    with pytest.raises(ox.CompileError, match="cannot run PTX, a cubin or a fatbin"):
        ox.RawModule.from_bytes(b".version 8.0").compile()


def test_a_signature_must_have_the_kernels_own_sizes():
    with pytest.raises(ox.ArgumentError, match=r"store: .* \[8, 8, 8\] bytes, .* have \[8, 8, 4\]"):
        ox.RawModule(STORE).get_function("store", "const int*, int*, size_t")


def test_each_instance_of_a_template_has_its_own_signature():
    module = ox.RawModule(TEMPLATES, name_expressions=["times<int, 2>", "times<double, 3>"])
    x, y = ox.full(1, 5, "i4"), ox.full(1, 0.5, "f8")
    module.get_function("times<int, 2>")((1,), (1,), (x,))
    module.get_function("inner::negate")((1,), (1,), (x,))
    module.get_function("times<double, 3>")((1,), (1,), (y,))
    assert (x.to_host(), y.to_host()) == (-10, 1.5)
    with pytest.raises(ox.ArgumentError, match=r"times<int, 2>, parameter 1 \(int\*"):
        module.get_function("times<int, 2>")((1,), (1,), (y,))
    with pytest.raises(ox.CompileError, match=r"name_expressions=\['times<int, 4>'\]"):
        module.get_function("times<int, 4>")


def test_kernels_of_one_template_can_be_named_in_any_order():
    x = ox.full(1, 1, "i4")
    for name in "times<int, 5>", "times<int, 7>":
        ox.RawKernel(TEMPLATES, name)((1,), (1,), (x,))
    assert x.to_host() == 35


def test_a_global_is_a_buffer_that_launches_are_ordered_with(streams):
    a, b, c, _ = streams
    module = ox.RawModule(GLOBALS + "// written")
    add, total = module.get_function("add"), module.get_global("total", "i4")
    with hold(a):
        total.fill(10, stream=a)
        add((1,), (1,), (1,), stream=b)
        assert not b.query()
    with hold(b):
        add((1,), (1,), (2,), stream=b)
        copy = ox.DeviceBuffer.empty(1, "i4").copy_from(total, stream=c)
        assert not c.query()
    assert copy.to_host() == 13


def test_a_global_waits_for_launches_from_before_it_was_handed_out(streams):
    a, b, *_ = streams
    module = ox.RawModule(GLOBALS + "// early")
    add = module.get_function("add")
    module.get_global("table", "f4")  # a driver may load a module's variables at the first request
    copy = ox.DeviceBuffer.empty(1, "i4")
    with hold(a):
        add((1,), (1,), (5,), stream=a)
        copy.copy_from(module.get_global("total", "i4"), stream=b)
    assert copy.to_host() == 5


def test_launches_only_read_a_constant_so_they_do_not_wait_for_each_other(streams):
    a, b, c, _ = streams
    module = ox.RawModule(GLOBALS + "// read")
    look_up, table = module.get_function("look_up"), module.get_global("table", "f4")
    early, late = (settled(np.zeros(4, "f4")) for _ in range(2))
    with hold(a):
        look_up((1,), (4,), (late,), stream=a)
        look_up((1,), (4,), (early,), stream=b)
        b.synchronize()
        table.fill(9, stream=c)
        assert not c.query()
    assert_array_equal([early.to_host(), late.to_host()], [[1, 2, 3, 4]] * 2)
    look_up((1,), (4,), (late,))
    assert_array_equal(late.to_host(), 9)


def test_a_global_with_no_dtype_is_cupys_memory_pointer():
    cupy = pytest.importorskip("cupy")
    module = ox.RawModule(GLOBALS)
    pointer = module.get_global("table")
    assert isinstance(pointer, cupy.cuda.MemoryPointer)
    assert_array_equal(ox.asarray(cupy.ndarray(4, "f4", pointer)).to_host(), [1, 2, 3, 4])


def test_a_wrong_name_or_type_says_what_there_is():
    module = ox.RawModule(GLOBALS)
    with pytest.raises(ox.CompileError, match=r"no kernel named 'sub'; its kernels are: .*look_up"):
        module.get_function("sub")
    with pytest.raises(ox.CompileError, match="no device variable named 'sum'"):
        module.get_global("sum", "i4")
    with pytest.raises(ox.ArgumentError, match="total has 4 bytes, which do not divide"):
        module.get_global("total", "f8")


def test_equal_code_is_compiled_once_and_only_when_needed(compiles):
    code = STORE + "// once"
    kernel = ox.RawKernel(code, "store")
    assert not compiles
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: stored(ox.RawModule(code)), range(4))) == {7}
    assert kernel.signature == "const int*, int*, int"
    assert len(compiles) == 1
    ox.RawKernel(code, "store", ("-DOTHER",)).compile()
    assert len(compiles) == 2


def test_a_compile_error_shows_the_users_file_and_line_every_time(tmp_path):
    file = tmp_path / "typo.cu"
    file.write_text(STORE + '\nextern "C" __global__ void k(int* y) { *y = undeclared; }')
    for module, name in (
        (ox.RawModule(path=file), "typo"),
        (ox.RawModule(file.read_text()), "kernel"),
    ):
        for _ in range(2):
            with pytest.raises(ox.CompileError, match=rf"{name}\.cu[(:]7\b.*undeclared") as caught:
                module.get_function("k")
            assert "__ox_" not in str(caught.value)


def test_the_compilers_warnings_go_to_the_log_stream():
    log = io.StringIO()  # the code must be new, because CuPy's cache keeps no warnings
    ox.RawKernel(f"#warning look here\n{STORE}// {uuid.uuid4()}", "store").compile(log_stream=log)
    assert "look here" in log.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ox.RawKernel(STORE, "store", jitify=True), "jitify is not supported"),
        (lambda: ox.RawModule(STORE, jitify=True), "jitify is not supported"),
        (lambda: ox.RawModule(), "either code, as a string, or path"),
        (lambda: ox.RawModule(STORE, path="k.cu"), "either code, as a string, or path"),
        (lambda: ox.RawModule(STORE.encode()), "from_bytes takes an image"),
        (lambda: ox.RawModule.from_bytes(".version 8.0"), r"PTX text needs \.encode"),
        (lambda: ox.RawModule(STORE, options="-O3"), "options must be a tuple of strings"),
        (lambda: ox.RawModule(STORE, name_expressions="k"), "name_expressions must be a tuple"),
        (lambda: ox.RawModule(STORE, backend="clang"), "backend must be"),
        (lambda: ox.RawKernel(STORE, ""), "name is a string that is not empty"),
        (lambda: ox.RawKernel.from_cupy(STORE), r"needs a cupy\.RawKernel"),
        (lambda: ox.RawModule.from_cupy(None), r"needs a cupy\.RawModule"),
    ],
)
def test_a_bad_setting_is_refused_when_the_object_is_made(make, cause):
    with pytest.raises(ox.ArgumentError, match=cause):
        make()


def test_a_missing_file_is_named():
    with pytest.raises(ox.CompileError, match=r"cannot read no/such\.cu: No such file"):
        ox.RawModule(path="no/such.cu")


def test_cupys_objects_convert_with_their_settings_and_we_have_all_their_attributes():
    cupy = pytest.importorskip("cupy")
    code, options = STORE.replace("SEVEN * n", "VALUE"), ("-DVALUE=3",)
    module = ox.RawModule.from_cupy(cupy.RawModule(code=code, options=options))
    kernel = ox.RawKernel.from_cupy(cupy.RawKernel(code, "store", options))
    y = ox.zeros(1, "i4")
    kernel((1,), (1,), (None, y, 0))
    assert y.to_host() == stored(module) == 3
    assert (kernel.code, kernel.name, kernel.options) == (code, "store", options)
    for ours, theirs in (ox.RawKernel, cupy.RawKernel), (ox.RawModule, cupy.RawModule):
        assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))


@pytest.mark.sim
def test_processes_share_a_cache_and_survive_its_truncation(tmp_path):
    script = f"""
import cuda_oxide_py as ox
y = ox.zeros(1, "i4")
ox.RawKernel({STORE!r}, "store")((1,), (1,), (None, y, 1))
assert y.to_host() == 7
"""

    def run(_=None):
        python("-c", script, CUDA_OXIDE_CACHE_DIR=str(tmp_path))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(run, range(2)))
    file = min(tmp_path.iterdir(), key=lambda each: each.stat().st_size)
    whole = file.stat().st_size
    os.truncate(file, whole // 2)
    run()
    assert file.stat().st_size == whole


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_fatbin_loads(tmp_path):
    (tmp_path / "k.cu").write_text('extern "C" __global__ void k(int* x, int v) { *x = v; }')
    command = ["nvcc", "--fatbin", "-arch=native", "k.cu", "-o", "k.fatbin"]
    subprocess.run(command, cwd=tmp_path, check=True)
    x = ox.zeros(1, "i4")
    ox.RawModule(path=tmp_path / "k.fatbin").get_function("k", "int*, int")((1,), (1,), (x, 5))
    assert x.to_host() == 5


@pytest.mark.gpu
def test_a_converted_kernel_uses_the_variables_that_cupy_sets():
    cupy = pytest.importorskip("cupy")
    theirs = cupy.RawModule(
        code='__constant__ int k; extern "C" __global__ void get_k(int* y) { *y = k; }'
    )
    k, y = cupy.ndarray(1, "i4", theirs.get_global("k")), ox.zeros(1, "i4")
    converted = (
        ox.RawKernel.from_cupy(theirs.get_function("get_k")),
        ox.RawModule.from_cupy(theirs).get_function("get_k"),
    )
    for value, kernel in enumerate(converted * 2, 1):
        k.fill(value)
        kernel(1, 1, (y,))
        assert y.item() == value
