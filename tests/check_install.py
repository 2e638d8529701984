"""Installs the last commit from a wheel, an sdist and a git URL, and uses each as a stranger would.

    python tests/check_install.py

With each combination of extras, NVRTC must then compile fp8, CUB and `mma.h` kernels, and the
README's programs must run. That needs no GPU. It builds the package three times, so it is not part
of the suite. It needs `build`, `auditwheel` and `mypy`, and leaves the checkout as it is.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
ENVIRONMENT["CUDA_OXIDE_BACKEND"] = "sim"
ENVIRONMENT["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"  # auditwheel runs patchelf.

USER_CODE = """
import cuda_oxide_py as ox

x = ox.zeros(4)
reveal_type(x[1:].reshape(3))
reveal_type(x.storage.nbytes)
reveal_type(ox.value("a").map(len).sync())
ox.Stream(priority="high")
ox.RawKernel("", "k")((1,), (1,), (x,), straem=None)
ox.RawKernel("", "k")((1,), (1,), (x,), read=42)
ox.Stream().wait(3.5)
reveal_type(ox.RawModule("").get_global("g", "f4"))
reveal_type(ox.defer(len, "a").sync())
reveal_type(ox.RawKernel("", "k").prepare(ox.LaunchConfig(1, 1)).kernel)
"""
MYPY_SEES = (
    *('.Tensor"', 'int"', 'int"', "[arg-type]", "[call-arg]", "[arg-type]", "[arg-type]"),
    *('.DeviceBuffer"', 'int"', '.TileKernel"'),
)

KERNELS = """
from cuda_oxide_py import RawKernel
from cuda_oxide_py.compiler.build import compile_source
from cuda_oxide_py.compiler.source import Source

BODIES = {
    "cuda_fp8.h": "*x = float(__nv_fp8_e4m3(*x));",
    "cub/block/block_reduce.cuh": "using Sum = cub::BlockReduce<float, 64>;"
    "__shared__ Sum::TempStorage room; *x = Sum(room).Sum(*x);",
    "mma.h": "using namespace nvcuda::wmma; fragment<accumulator, 16, 16, 16, float> f;"
    "fill_fragment(f, 0); store_matrix_sync(x, f, 16, mem_row_major);",
}
for header, body in BODIES.items():
    code = f"#include <{header}>\\n__global__ void k(float* x) {{ {body} }}"
    compiled = compile_source(Source(code), "90", ["k"], wants_cubin=True)
    print(len(compiled.effects(compiled.symbols["k"]).written))
print(*RawKernel('extern "C" __global__ void k(float* x, float* y) { *y = *x; }', "k").modes)
"""


def run(folder, *command, status=0):
    result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


def check_types(folder, python):
    (folder / "user.py").write_text(USER_CODE)
    mypy = sys.executable, "-m", "mypy", "--strict", "--python-executable", python
    output = run(folder, *mypy, "user.py", status=1)
    for number, expected in enumerate(MYPY_SEES, 5):
        lines = [line for line in output.splitlines() if line.startswith(f"user.py:{number}:")]
        assert any(line.endswith(expected) for line in lines), output


def check_extras(folder, wheel):
    for cuda in "cu12", "cu13":
        run(folder, sys.executable, "-m", "venv", "--clear", "env")
        for extras in cuda, f"{cuda},tile":
            run(folder, "env/bin/python", "-m", "pip", "--quiet", "install", f"{wheel}[{extras}]")
            assert run(folder, "env/bin/python", "-c", KERNELS).split() == [*"111", "read", "write"]
            print(f"PASS: fp8, CUB and mma.h compile with [{extras}]", flush=True)
    blocks = re.findall(r"(?s)```python\n(.*?)```", (folder / "clone/README.md").read_text())
    (folder / "readme.py").write_text("".join(blocks))
    run(folder, "env/bin/cuda-oxide-py", "run", "--strict", "readme.py")
    print("PASS: the README's programs run", flush=True)


def check(folder):
    run(folder, "git", "clone", "--quiet", ROOT, "clone")
    # With no options, the wheel is built from the sdist.
    run(folder, sys.executable, "-m", "build", "--outdir", "dist", "clone")
    run(folder, sys.executable, "-m", "auditwheel", "repair", *folder.glob("dist/*.whl"))
    [wheel], [sdist] = folder.glob("wheelhouse/*manylinux*.whl"), folder.glob("dist/*.tar.gz")
    run(folder, sys.executable, "-m", "venv", "env")
    python, command = folder / "env/bin/python", folder / "env/bin/cuda-oxide-py"
    pip = python, "-m", "pip", "--quiet"
    for label, source in ("wheel", wheel), ("sdist", sdist), ("git", f"git+{ROOT.as_uri()}"):
        run(folder, *pip, "install", source)
        assert "cupy" not in run(folder, python, "-m", "pip", "freeze")
        assert "PASS" in run(folder, command, "demo")
        run(folder, command, "doctor")
        check_types(folder, python)
        run(folder, *pip, "install", "pytest")
        assert "--ox-seeds" in run(folder, python, "-m", "pytest", "--help")
        run(folder, command, "new", label, "--async")
        assert "6 passed" in run(folder / label, python, "-m", "pytest", "--ox-seeds=2")
        run(folder, *pip, "uninstall", "--yes", "cuda-oxide-py", "pytest")
        print(f"PASS: installed from {label}", flush=True)
    check_extras(folder, wheel)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
