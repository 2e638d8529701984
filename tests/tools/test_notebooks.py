"""The notebooks, and the runtime inside a real Jupyter kernel."""

import json
import re
import sys

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def code_cells(path):
    return [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]


@pytest.fixture
def manager(tmp_path, monkeypatch):
    """Starts kernels with this Python, whatever kernels the user has set up."""
    pytest.importorskip("ipykernel")
    client = pytest.importorskip("jupyter_client")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    specs = client.kernelspec.KernelSpecManager(kernel_dirs=[])
    assert specs.get_kernel_spec("python3").argv[0] == sys.executable
    return client.KernelManager(kernel_name="python3", kernel_spec_manager=specs)


@pytest.fixture
def kernel(manager):
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(60)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run(kernel, code, on_text=lambda text: None):
    """The cell's printed text and plain or HTML results, or the name of its error."""
    outputs = []

    def collect(message):
        content = message["content"]
        if "text" in content:
            on_text(content["text"])
        data = content.get("data", {})
        outputs.append(content.get("text") or data.get("text/html") or data.get("text/plain", ""))

    reply = kernel.execute_interactive(code, output_hook=collect, stop_on_error=False, timeout=90)
    return reply["content"].get("ename") or "".join(outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_with_the_outputs_of_one_whole_run_on_a_gpu(path):
    cells = code_cells(path)
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    assert outputs and "error" not in {output["output_type"] for output in outputs}
    assert not re.search(r"\bsim\b|simulat|not run", json.dumps(outputs))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("getting_started", ["read after write", "In[6]:4", "<svg", "float64"]),
        ("races", ["CuPy: not run", "untracked, on the sim backend: 0.0"]),
        ("async_and_graphs", ["Graph of 11 nodes and 10 edges", "<svg", "1 graph"]),
    ],
)
def test_a_notebook_runs_on_the_simulator(name, expected, manager, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("CUDA_OXIDE_BACKEND", "sim")
    monkeypatch.setenv("CUDA_OXIDE_SIM_SEED", "0")
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    nbclient.NotebookClient(notebook, km=manager).execute(cleanup_kc=True)
    shown = str([cell.get("outputs") for cell in notebook.cells])
    assert [text for text in expected if text not in shown] == []


def run_without_jupyter(name, folder):
    code = "\n".join("".join(cell["source"]) for cell in code_cells(ROOT / "notebooks" / name))
    (folder / "cells.py").write_text(code)
    runner = (
        "import ast, asyncio\n"
        "text = open('cells.py').read() + '\\nprint(\"the end\")'\n"
        "code = compile(text, 'cells.py', 'exec', ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)\n"
        "if coroutine := eval(code): asyncio.run(coroutine)"
    )
    return python("-c", runner, cwd=folder)


@pytest.mark.gpu
def test_on_a_gpu_cupy_really_is_wrong_in_the_races_notebook(tmp_path):
    lines = run_without_jupyter("races.ipynb", tmp_path).splitlines()
    theirs = [line for line in lines if line.startswith("CuPy: ")]
    assert len(theirs) == 6
    assert not any(line.startswith(("CuPy: 1.0,", "CuPy: not run")) for line in theirs), theirs


@pytest.mark.gpu
def test_the_graphed_notebook_agrees_with_its_plain_solver(tmp_path):
    if hasattr(pytest.importorskip("cupy.fft._fft"), "_use_nvmath"):
        pytest.skip("this CuPy's FFTs differ in their last bits inside a capture")
    assert "bit for bit: True" in run_without_jupyter("graphed.ipynb", tmp_path)


def test_the_async_notebook_runs_without_jupyter_on_either_backend(tmp_path):
    assert "the end" in run_without_jupyter("async_and_graphs.ipynb", tmp_path)


@pytest.mark.sim
def test_interrupting_a_wait_leaves_the_runtime_usable(kernel, manager):
    setup = """
import sys, threading
import cuda_oxide_py as ox

stream, x = ox.Stream(), ox.zeros(4)
held, release = threading.Event(), threading.Event()
cell_thread = threading.get_ident()

def hold():
    with ox.testing.hold(stream):
        held.set()
        while sys._current_frames()[cell_thread].f_code.co_name != "wait_for":
            pass
        print("waiting", flush=True)
        release.wait()

threading.Thread(target=hold).start()
held.wait()
x.fill(7, stream=stream)
x.to_host()
"""
    interrupt = lambda text: "waiting" in text and manager.interrupt_kernel()  # noqa: E731
    assert run(kernel, setup, interrupt) == "KeyboardInterrupt"
    assert "in flight" in run(kernel, "x")
    assert run(kernel, "release.set(); x.to_host().tolist()") == "[7.0, 7.0, 7.0, 7.0]"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    shells = pytest.importorskip("IPython.core.interactiveshell")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    config = pytest.importorskip("traitlets.config").Config(HistoryManager={"enabled": False})
    shell = shells.InteractiveShell.instance(config=config)
    shell.run_line_magic("load_ext", "cuda_oxide_py")
    yield shell
    shell.reset()
    shells.InteractiveShell.clear_instance()


SCALE = "template <class T> __global__ void scale(T* x) { x[threadIdx.x] *= FACTOR; }\n"
ONES = "namespace my { __global__ void ones(float* x) { x[threadIdx.x] = 1; } }\n"


def test_the_magic_defines_plain_kernels_and_named_instances_of_templates(shell, capsys):
    shell.run_cell_magic("cuda", "", ONES)
    shell.run_cell_magic("cuda", "-DFACTOR=3 triple=scale<float>", SCALE)
    x = ox.zeros(2, "float32")
    shell.user_ns["ones"]((1,), (2,), (x,))
    shell.user_ns["triple"]((1,), (2,), (x,))
    assert x.to_host().tolist() == [3, 3]
    assert capsys.readouterr().out == "ones(float*)\ntriple(float*)\n"


def test_a_cell_that_does_not_compile_names_its_line_and_keeps_the_old_kernel(shell):
    shell.run_cell_magic("cuda", "", ONES)
    before = shell.user_ns["ones"]
    with pytest.raises(ox.CompileError, match=r"kernel\.cu[:(]3\b"):
        shell.run_cell_magic("cuda", "", ONES + "__global__ void bad() { missing(); }")
    assert shell.user_ns["ones"] is before


@pytest.mark.parametrize(
    ("line", "cell", "message"),
    [
        ("-DFACTOR=2", SCALE, "name an instance of a template"),
        ("scale<float>", SCALE, "not a Python name"),
        ("", "__global__ void lambda() {}", "name=lambda"),
        ("", ONES + ONES.replace("my", "other"), "would name two kernels"),
        ("'open", ONES, "cannot read"),
        ("{1+1}=ones", ONES, r"'\{1\+1\}' is not a Python name"),
    ],
)
def test_the_magic_says_what_is_wrong_with_its_line(shell, line, cell, message):
    with pytest.raises(sys.modules["IPython.core.error"].UsageError, match=message):
        shell.run_cell_magic("cuda", line, cell)


def test_running_cells_again_loads_nothing_and_holds_no_more_memory(shell, monkeypatch):
    def run_cells():
        shell.run_cell("%%cuda\n" + ONES).raise_error()
        shell.run_cell(
            "import cuda_oxide_py as ox\n"
            "with ox.trace() as trace:\n"
            "    x = ox.empty(32, 'float32')\n"
            "    ones((1,), (32,), (x,), stream=ox.Stream())\n"
            "trace",
            store_history=True,
        ).raise_error()
        ox.reclaim.drain()
        stats = ox.memory_stats()
        return stats.live_bytes, stats.pending_bytes

    first = run_cells()
    monkeypatch.setattr("cuda_oxide_py.launch.simt.loading.LoadedModule.__init__", None)
    assert [run_cells() for _ in range(3)] == [first] * 3
