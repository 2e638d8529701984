"""CUDA C++ kernels, in which the program is written for one thread (SIMT). Private."""
