import os
import shutil

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_passes_or_says_in_one_line_what_it_needs(example, tmp_path):
    if example.stem == "dask_workers":
        pytest.importorskip("distributed")
    lines = python(example, cwd=tmp_path).splitlines()
    # An example may leave out a count under another tool, but never here.
    assert not any("not counted" in line for line in lines), lines
    if not any(line.startswith("PASS") for line in lines):
        assert len(lines) == 1, lines
        assert example.stem not in ("inter_kernel", "dask_workers"), lines
        pytest.skip(f"on the {ox.backend()} backend: {lines[0]}")


@pytest.mark.sim
def test_the_cupy_project_passes_and_only_the_checks_notice_a_missing_barrier(tmp_path):
    project = shutil.copytree(ROOT / "examples/cupy_project", tmp_path / "project")
    command = "-m", "pytest", "-p", "no:cacheprovider", "--ox-cupy=strict"
    assert "3 passed" in python(*command, "--ox-check=all", cwd=project)
    source = project / "edges/__init__.py"
    source.write_text(source.read_text().replace("    __syncthreads();\n", ""))
    assert "3 passed" in python(*command, cwd=project)
    report = python(*command, "--ox-check=all", cwd=project, status=1)
    assert "line 6: it reads `tile[1]` of the shared variable `tile`" in report
    assert "writes at line 5" in report
    assert "timeline.pyx" not in report


@pytest.mark.sim
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_is_clean_under_every_check(example, tmp_path):
    python(example, cwd=tmp_path, CUDA_OXIDE_SIM_CHECK="all", CUDA_OXIDE_SIM_SEED="1")


@pytest.mark.gpu
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_gives_its_own_verdict_with_the_gpus_checks_on(example, tmp_path):
    lines = python(example, cwd=tmp_path, CUDA_OXIDE_GPU_CHECK="1").splitlines()
    assert len(lines) == 1 or any(line.startswith("PASS") for line in lines), lines


def test_the_dask_example_says_so_when_dask_is_absent(tmp_path):
    (tmp_path / "distributed.py").write_text("raise ModuleNotFoundError('distributed')")
    paths = f"{tmp_path}:{os.environ['PYTHONPATH']}"
    [line] = python(ROOT / "examples/dask_workers.py", PYTHONPATH=paths).splitlines()
    assert "needs Dask" in line
