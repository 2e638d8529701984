# Generated from forks.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The other streams of a capture: those that were made to wait for it, and so have joined it.

A library's work on such a fork is captured in that stream's order. Our nodes all go on the
capture's own stream. So before one that is asked for on a fork, the capture takes in what the fork
has gained, as it does any work that it cannot see. Afterwards the fork follows that node.
"""
from typing import final
from ..driver.interface import Recorder
from ..submit.placement import Library
from ..submit.stream import Stream

@final
class Forks:
    """The caller holds the capture's lock, and has made its context current."""

    def __init__(self, recorder: Recorder, stream: Stream, libraries: dict[str, Library]) -> None:
        ...

    def current(self, name: str, what: str) -> Stream:
        """A library's current stream, which has to be in the capture."""

    def involved(self, named: Stream | None, what: str) -> list[Stream]:
        """The forks that a call is made on: the stream that it names, and the libraries' own."""

    def take_in(self, stream: Stream) -> bool:
        """Have the capture follow a stream's work so far. False if that is outside the capture."""

    def lead(self, stream: Stream) -> None:
        """Have a stream follow the capture so far, which makes it a fork if it can be one."""

    def take_in_all(self) -> None:
        ...
