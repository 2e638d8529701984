"""Kernels of both kinds, their arguments and their launch checks. Private."""
