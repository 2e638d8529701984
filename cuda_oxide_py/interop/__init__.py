"""CuPy, PyTorch, and the protocols by which libraries share memory. Private."""
