"""CUDA C++ kernels, in which the program is written for one thread (SIMT). Private."""

from ...storage.old_pickles import moved_from

__getattr__ = moved_from(__name__)
