"""Whole programs as users write them. Each takes the module that its `RawKernel` comes from."""
