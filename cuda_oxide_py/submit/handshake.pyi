# Generated from handshake.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Ordering work with the streams of the other libraries that share its memory.

Their work leaves no records, so there is no ticket to wait for. Instead our stream waits for all
that is on theirs now, and theirs then wait for our work:

    theirs   --their earlier work--record-------------------------wait--their later work-->
    ours     ------------------------------wait--our work--record------------------------->

For a library's own array, theirs is its current stream and no other. Work on that stream needs none
of this, which is why it is the default.

Doing that with the legacy stream, where most programs leave their libraries, would put all our
streams in one line. But the driver orders the legacy stream with every blocking stream, and those
not with each other. So each of our streams shakes hands with a blocking stream of its own instead,
its proxy, and two of them wait for each other only if the library enqueued something between.
"""
from typing import final
from ..driver.work import Work

@final
class Handshake(Work):
    """Other work, with the waits in both directions around it."""
