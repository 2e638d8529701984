# Generated from arrays.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Which arrays a Tile kernel can take, and what its compiled code may assume of each."""
