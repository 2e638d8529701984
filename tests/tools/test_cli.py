import shlex

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox
from cuda_oxide_py.driver.cuda.machine import Machine
from cuda_oxide_py.tools import cli, doctor

H100, OLD_DRIVER = Machine(13000, (9, 0)), Machine(12080, (9, 0))
T4, V100 = Machine(13000, (7, 5)), Machine(13000, (7, 0))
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
    assert output.count("kernel    compiled, ran and gave the right answer") == 2, output
    assert status == ("FAIL" in output)


@pytest.mark.sim
def test_doctor_fails_with_a_fix_when_the_host_compiler_is_missing(tmp_path):
    settings = {"CXX": str(tmp_path / "absent"), "CUDA_OXIDE_CACHE_DIR": str(tmp_path)}
    output = python("-m", "cuda_oxide_py", "doctor", status=1, **settings)
    assert "FAIL  g++" in output
    assert "FAIL  SIMT kernel" in output
    assert "install g++" in output
    assert "ok    Tile kernel" in output


def findings(changes, machine, verdict):
    versions = {name: version for name, version in (HEALTHY | changes).items() if version}
    found = *doctor.check_cupy(versions, machine), *doctor.check_tile(versions, machine)
    return [" ".join(finding[:3]) for finding in found if finding.verdict == verdict]


def problems(changes, machine):
    return findings(changes, machine, "FAIL")


CU12 = {"cupy-cuda13x": None, "cupy-cuda12x": "14.2.0", "cuda-bindings": "12.9.1"}


@pytest.mark.parametrize(
    ("changes", "machine", "note"),
    [
        ({"nvidia-cuda-tileiras": None}, H100, "its wheels are not installed"),
        ({}, T4, "need compute capability 8.0, and this GPU has 7.5"),
        (CU12, OLD_DRIVER, "need driver 580"),
        (CU12 | {"nvidia-cuda-runtime": "13.5.1"}, H100, "pip uninstall nvidia-cuda-runtime"),
        ({}, None, "cannot run with no GPU"),
    ],
)
def test_doctor_notes_what_is_optional_and_calls_it_neither_ok_nor_failed(changes, machine, note):
    assert not problems(changes, machine)
    assert note in "".join(findings(changes, machine, "note"))


def test_another_cutile_is_refused_by_its_version(monkeypatch):
    from kernels import tile_add

    monkeypatch.setattr("cuda.tile.__version__", "1.3.0")
    with pytest.raises(ox.CompileError, match=r"need cuda-tile 1\.9, and 1\.3\.0 is installed"):
        ox.TileKernel(tile_add.kernel)


def test_doctor_accepts_a_matching_set_and_a_bare_install_with_no_driver():
    assert problems({}, H100) == []
    assert problems(dict.fromkeys(HEALTHY.keys() - {"cuda-tile"}), None) == []


@pytest.mark.parametrize(
    ("changes", "machine", "cause", "fix"),
    [
        ({"cupy-cuda13x": None}, H100, "CuPy not installed", ".[cu13]"),
        ({"cupy-cuda12x": "14.2.0"}, H100, "overwrite each other", "pip uninstall"),
        ({"cupy-cuda13x": "13.6.0"}, H100, "older than 14.2", ".[cu13]"),
        ({}, OLD_DRIVER, "the driver supports only CUDA 12.8", ".[cu12]"),
        ({}, V100, "cannot compile for compute capability 7.0", ".[cu12]"),
        ({"cupy-cuda13x": None}, V100, "CuPy not installed", ".[cu12]"),
        ({"cuda-bindings": "12.9.1"}, H100, "does not match", ".[cu13]"),
        ({"cuda-bindings": None}, H100, "cuda-bindings not installed", ".[cu13]"),
        ({"cuda-tile": "1.3.0"}, H100, "cuTile 1.3.0", "1.9"),
        ({"nvidia-nvvm": "13.0.88"}, H100, "versions differ", ".[tile]"),
    ],
)
def test_doctor_names_a_mismatch_with_its_fix(changes, machine, cause, fix):
    assert any(cause in line and fix in line for line in problems(changes, machine))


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
    monkeypatch.setattr(cli, "bench", lambda argv: argv.index("--help"))
    assert cli.main(["bench", "launch", "--help"]) == 1


def test_doctor_names_the_variable_for_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "file" / "cache"))
    finding = doctor._check_cache()
    assert finding.verdict == "FAIL" and "CUDA_OXIDE_CACHE_DIR" in finding.fix
