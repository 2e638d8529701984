"""Bounds checks on a real GPU. `compiler/ptx/bounds.py` rewrites the kernels. Private.

checker   which launches are checked, and what is counted
twins     a module's checked copy, and the bounds that each launch gives it
reports   the place where a kernel says that it has failed, and the words for that
"""
