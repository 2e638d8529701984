"""The interface of a backend, the table of driver calls, work, and the CUDA backend. Private."""
