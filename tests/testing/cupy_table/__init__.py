"""A wide table of calls, and the answers that CuPy gave to them on a GPU."""
