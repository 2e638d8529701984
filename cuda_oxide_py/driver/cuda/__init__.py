"""The CUDA backend: CuPy, plus cuda-bindings for the calls that CuPy lacks."""
