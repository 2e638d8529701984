# Generated from region.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The bytes that an access touches, and whether two accesses meet.

Comparing first and last bytes alone would make the faces of a grid wait for its interior, and an
exact test for any two strided views is too slow for a launch. So a region is rows of rows of rows,
which is exact for a box of up to four axes. A view with more gaps than that loses the innermost.

Two boxes in one array have pitches that divide each other. Then all the rows of one that lie within
the other's bounds meet it alike, so three rows at most need a look. Where the pitches do not
divide, regions whose bounds share more rows than that are taken to meet.
"""
