"""SIMT kernels on the simulator, built by the host's C++ compiler.

verdict.py     whether NVRTC or nvcc takes the source
translate.py   CUDA C++ to C++ that g++ takes, against the headers in include/
               ptx.py translates inline PTX, and evaluation.py puts arguments in a GPU's order
build.py       the compile, which adds a check to every access and loop; toolchain.py runs g++
assembly.py    what the generated assembly says about kernels, variables and shared memory
runtime.cpp    the scheduler and the checks; runtime.py loads and calls it
module.py      modules and functions, as driver/code.py describes them
"""

from .module import compile_module

__all__ = ["compile_module"]
