"""A copy of the project in a temporary folder, to be patched, built and tested there."""

import contextlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = "cuda_oxide_py"

# These test the compilers, the simulator's kernels, the tools, or the source as text. The tests
# of the PTX analysis stay in, since the order of launches rests on that.
_ELSEWHERE = (
    "driver simulator project released launch/test_against_peers.py stress/test_mutants.py tools "
    "compiler/test_build.py compiler/test_headers.py compiler/test_signature.py "
    "compiler/test_tile_compiler.py compiler/test_bounds.py"
)
NOT_ABOUT_THE_RUNTIME = [f"--ignore=tests/{name}" for name in _ELSEWHERE.split()]


class ProjectCopy:
    def __init__(self, root, flags):
        self.root, self.package, self.flags = root, root / PACKAGE, flags

    @staticmethod
    def binary(source):
        return source.with_suffix(sysconfig.get_config_var("EXT_SUFFIX"))

    def build(self, source):
        """One `.pyx` file, with the directives of `setup.py`."""
        generated = source.with_suffix(".c")
        directives = "auto_pickle=False,cdivision=True,annotation_typing=False"
        cython = [sys.executable, "-m", "cython", "-3", "-X", directives]
        subprocess.run([*cython, source], cwd=self.root, check=True)
        compiler = ["cc", "-shared", "-fPIC", "-w", "-fwrapv", "-fno-strict-aliasing", *self.flags]
        include = f"-I{sysconfig.get_path('include')}"
        subprocess.run([*compiler, include, generated, "-o", self.binary(source)], check=True)

    def pytest(self, arguments, environment=(), **options):
        """On the simulator. `PYTHONPATH` makes the tests' own subprocesses use the copy too."""
        variables = {
            **os.environ,
            "CUDA_OXIDE_BACKEND": "sim",
            "PYTHONPATH": str(self.root),
            **dict(environment),
        }
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
        return subprocess.run(command, cwd=self.root, env=variables, text=True, **options)


@contextlib.contextmanager
def project_copy(*flags):
    """A copy whose compiled modules are all built with these flags for the C compiler."""
    with tempfile.TemporaryDirectory() as folder:
        copy = ProjectCopy(Path(folder) / "project", flags)
        skipped = shutil.ignore_patterns(".*", "build", "__pycache__", "*.so", "*.egg-info")
        shutil.copytree(ROOT, copy.root, ignore=skipped)
        with ThreadPoolExecutor(os.cpu_count()) as builders:
            list(builders.map(copy.build, sorted(copy.package.rglob("*.pyx"))))
        yield copy
