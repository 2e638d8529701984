"""Builds the modules that a launch runs through. The rest of the package is plain Python."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FLAGS = [
    "-O2",
    "-g0",
    "-fno-strict-aliasing",
    "-fno-plt",
    "-Wno-unused-function",
    "-Wno-sign-compare",
]

extensions = [
    Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=FLAGS)
    for path in sorted(Path("cuda_oxide_py").rglob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "cdivision": True,
            "annotation_typing": False,  # The annotations are only for the stubs.
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
