import os

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_passes_or_says_in_one_line_what_it_needs(example, tmp_path):
    if example.stem == "dask_workers":
        pytest.importorskip("distributed")
    lines = python(example, cwd=tmp_path).splitlines()
    if not any(line.startswith("PASS") for line in lines):
        assert len(lines) == 1, lines
        assert example.stem not in ("inter_kernel", "dask_workers"), lines
        pytest.skip(f"on the {ox.backend()} backend: {lines[0]}")


def test_the_dask_example_says_so_when_dask_is_absent(tmp_path):
    (tmp_path / "distributed.py").write_text("raise ModuleNotFoundError('distributed')")
    paths = f"{tmp_path}:{os.environ['PYTHONPATH']}"
    [line] = python(ROOT / "examples/dask_workers.py", PYTHONPATH=paths).splitlines()
    assert "needs Dask" in line
