import shlex

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox
from cuda_oxide_py.tools import cli, doctor

HEALTHY = {
    "cupy-cuda13x": "14.2.0",
    "cuda-bindings": "13.0.1",
    "cuda-tile": "1.9.0",
    "nvidia-cuda-tileiras": "13.5.1",
    "nvidia-cuda-nvcc": "13.5.2",
    "nvidia-nvvm": "13.5.2",
}


def test_the_demo_runs_from_any_folder(tmp_path):
    output = python("-m", "cuda_oxide_py", "demo", cwd=tmp_path)
    assert f"PASS: the results match NumPy, on the {ox.backend()} backend" in output


def test_the_demo_is_the_example():
    shipped = ROOT / "cuda_oxide_py/tools/data/demo.py"
    assert shipped.read_text() == (ROOT / "examples/inter_kernel.py").read_text()


def test_a_bad_setting_is_a_message_and_not_a_traceback():
    output = python("-m", "cuda_oxide_py", "demo", status=1, CUDA_OXIDE_BACKEND="tpu")
    assert output.startswith("cuda-oxide-py: CUDA_OXIDE_BACKEND must be auto, cuda or sim")


def test_doctor_runs_a_kernel_of_each_kind(capsys):
    status, output = cli.main(["doctor"]), capsys.readouterr().out
    assert output.count("gave the right answer") == 2, output
    assert status == ("FAIL" in output)


@pytest.mark.sim
def test_doctor_fails_with_a_fix_when_the_host_compiler_is_missing(tmp_path):
    settings = {"CXX": str(tmp_path / "absent"), "CUDA_OXIDE_CACHE_DIR": str(tmp_path)}
    output = python("-m", "cuda_oxide_py", "doctor", status=1, **settings)
    assert "FAIL  SIMT kernel" in output
    assert "install g++" in output
    assert "ok    Tile kernel" in output


def problems(changes, driver):
    versions = {name: version for name, version in (HEALTHY | changes).items() if version}
    findings = *doctor.check_cupy(versions, driver), *doctor.check_tile(versions, driver)
    return [" ".join(finding) for finding in findings if finding.fix]


def test_doctor_accepts_a_matching_set_and_a_bare_install_with_no_driver():
    assert problems({}, 13000) == []
    assert problems(dict.fromkeys(HEALTHY.keys() - {"cuda-tile"}), None) == []


@pytest.mark.parametrize(
    ("changes", "driver", "cause", "fix"),
    [
        ({"cupy-cuda13x": None}, 13000, "CuPy not installed", ".[cu13]"),
        ({"cupy-cuda12x": "14.2.0"}, 13000, "overwrite each other", "pip uninstall"),
        ({"cupy-cuda13x": "13.6.0"}, 13000, "older than 14.2", ".[cu13]"),
        ({}, 12080, "for a newer driver", ".[cu12]"),
        ({}, 12080, "needs a driver for CUDA 13", "580"),
        ({"cuda-bindings": "12.9.1"}, 13000, "does not match", ".[cu13]"),
        ({"cuda-bindings": None}, 13000, "cuda-bindings not installed", ".[cu13]"),
        ({"cuda-tile": "1.3.0"}, 13000, "cuTile 1.3.0", "1.9"),
        ({"nvidia-nvvm": "13.0.88"}, 13000, "versions differ", ".[tile]"),
    ],
)
def test_doctor_names_a_mismatch_with_its_fix(changes, driver, cause, fix):
    assert any(cause in line and fix in line for line in problems(changes, driver))


@pytest.mark.parametrize("options", [[], ["--async"]], ids=["sync", "async"])
def test_a_new_project_passes_its_tests_whatever_its_name(options, tmp_path, capsys):
    quote = '"' * (ox.backend() == "sim")  # the Tile compiler itself fails on one in a path
    folder = tmp_path / f"it's a {quote}$name{quote} {{0}} é"
    assert cli.main(["new", str(folder), *options]) == 0
    [cd] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("  cd ")]
    assert shlex.split(cd) == ["cd", str(folder)]
    assert ("await" in (folder / "main.py").read_text()) == bool(options)
    assert "3 passed" in python("-m", "pytest", cwd=folder)
    assert "24.5" in python("main.py", cwd=folder)


def test_new_never_overwrites(tmp_path, capsys):
    (tmp_path / "main.py").write_text("mine")
    assert cli.main(["new", str(tmp_path)]) == 1
    assert "File exists" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_bench_gets_its_own_arguments(monkeypatch):
    monkeypatch.setattr("cuda_oxide_py.tools.bench.main", lambda argv: argv.index("--help"))
    assert cli.main(["bench", "launch", "--help"]) == 1
