# Generated from torch_segments.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Which stream PyTorch's allocator keeps an address for.

Work on that stream needs no `record_stream`, which costs a third of a launch for each tensor. The
allocator gives each segment to one stream for life, and the driver gives each an identity that
never comes again. Listing the segments can take milliseconds, so it is done only after many
questions have gone unanswered.
"""
from typing import final

@final
class Segments:
    ...
