"""The stand-in for CuPy: what `import cupy` gives under `patch_cupy` on the simulator. Private.

An array is a NumPy view of simulated memory, and an operation is NumPy's or SciPy's own function,
called once the current stream is idle. To the rest of the runtime it is CuPy itself: its arrays
have the attributes that `interop/` reads, and its current stream is the backend's.
"""
