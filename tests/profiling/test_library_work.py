"""Other libraries' kernels and copies in a trace."""

import json
from types import SimpleNamespace

import pytest
from kernels import N, ramp
from programs import ROOT, python
from test_trace import Page

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.profiling.kernel_names import readable
from cuda_oxide_py.testing import hold


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        (b"cupy_multiply__float32_complex64_complex64", "cupy_multiply"),
        (b"double_kernel", "double_kernel"),
        (b"_Z10vector_fftILj512EEvPf", "vector_fft"),
        (b"_ZN3cub12_GLOBAL__N_118DeviceReduceKernelIfEEvPT_", "DeviceReduceKernel"),
        (
            b"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEEEEviT0_",
            "CUDAFunctor_add (vectorized_elementwise_kernel)",
        ),
        (b"_Znot a symbol", "_Znot a symbol"),
    ],
)
def test_a_symbol_has_a_short_name(symbol, name):
    assert readable(symbol) == name


@pytest.mark.sim
def test_a_launch_that_ends_while_a_trace_is_read_is_not_taken_for_a_lost_record(simt, monkeypatch):
    """The stand-in for CUPTI tells of nothing, and the launch ends just after it has been asked."""
    cupti = SimpleNamespace(
        calls_of=lambda work, stream: work(stream) or (1,),
        stream_id=lambda _: None,
        finished=lambda: ox.synchronize() or [],
        close=lambda: None,
    )
    monkeypatch.setattr(active(), "watch_activities", lambda: cupti)
    x = ox.asarray(ramp())
    with hold(stream := ox.Stream()), ox.trace() as trace:
        simt.affine(x, 2, 0, stream=stream)
    assert trace.library_work() == []
    assert trace.library_work() is None  # This time it was over before, so its record is lost.


@pytest.mark.gpu
def test_a_trace_has_every_librarys_work_beside_ours(kind, tmp_path):
    cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")
    double = pytest.importorskip("interop.triton_kernel").double
    x, tensor, side = cupy.asarray(ramp()), torch.ones(N, device="cuda"), cupy.cuda.Stream()

    def program():
        y = cupy.fft.irfft(cupy.fft.rfft(x * 2))
        kind.affine(y, 2, 0)
        double[(1,)](tensor + tensor, tensor, N)
        with side:
            y.get()

    program()
    with ox.trace() as trace:
        program()
    x + 1
    cupy.cuda.Device().synchronize()
    if (others := trace.library_work()) is None:
        pytest.skip("needs CUPTI")
    by_name, [(start, end)] = {each.name: each for each in others}, trace.times().values()
    added = by_name["CUDAFunctor_add (vectorized_elementwise_kernel)"]
    assert {"cupy_multiply", "double", "download"} <= set(by_name) and "cupy_add" not in by_name
    assert not any("affine" in name for name in by_name)
    assert by_name["cupy_multiply"].start_ms < start < end <= added.start_ms
    assert (added.stream, by_name["download"].stream) == (trace.submissions[0].stream, None)
    assert trace.summary().limit == "host" and len(trace.summary().work) == len(by_name) + 1
    assert "cupy_multiply" in Page(trace._repr_html_()).text
    trace.to_perfetto(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert len([each for each in events if each["ph"] == "X"]) == len(others) + 1


@pytest.mark.gpu
def test_a_program_that_keeps_the_gpu_busy_is_not_called_idle():
    cupy = pytest.importorskip("cupy")
    x = cupy.ones(1 << 26, "f4") * 1
    with ox.trace() as trace:
        for _ in range(100):
            x *= 1
    cupy.cuda.Device().synchronize()
    if trace.library_work() is None:
        pytest.skip("needs CUPTI")
    assert [cost.count for cost in trace.summary().work] == [100]


@pytest.mark.gpu
def test_pytorchs_profiler_keeps_cupti_while_it_runs_and_gets_it_after_a_trace():
    pytest.importorskip("torch")
    code = """
import torch, cuda_oxide_py as ox
x = torch.ones(8, device="cuda")
with ox.trace():
    x + 1
with torch.profiler.profile() as profile, ox.trace() as trace:
    x * 2
    ox.zeros(4).to_host()
print(trace.library_work(), trace.summary().idle_ms, len(trace.times()))
print(any("elementwise_kernel" in each.key for each in profile.key_averages()))"""
    assert python("-c", code, cwd=ROOT).splitlines()[-2:] == ["None None 2", "True"]
