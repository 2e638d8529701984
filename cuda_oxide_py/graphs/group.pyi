# Generated from group.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The launches that a batch has collected, the order that their data gives them, and their send.

    open --first call of send--> sealed --all its work is enqueued--> no longer unsent

Any thread may need a group sent. A lock would make that thread wait for one that Ctrl-C or a
finalizer has interrupted. So instead everybody who finds a group unsent submits it, on the stream
that it was sealed with. A stream's submissions take turns, and the work remembers how far it has
got, so each launch is enqueued once. The same lets a send go on where an interrupt stopped it.
"""
from typing import final
from ..submit.sink import Sink
from ..submit.unsent import Unsent

class Owner(Sink):
    """The block that a group belongs to."""

@final
class Group(Unsent):

    def __init__(self, batch: Owner):
        ...
