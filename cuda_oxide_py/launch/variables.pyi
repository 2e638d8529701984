# Generated from variables.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A module's variables, as accesses of its launches.

Recording them on every launch would serialise kernels that only bump a counter, on streams that the
user chose. So there a variable counts only once it has been handed out, and then for every kernel.

Where the runtime chooses what overlaps, in a capture, a batch or a policy, it must not change a
result. There a launch accesses just the variables that its kernel names, handed out or not.
"""
from typing import final
from collections.abc import Callable
from typing import Any
from ..order.context import Context
from ..order.history import Mode
from ..views.view import View

@final
class Variables:
    """Those of one module on one device.

    `locate(symbol)` gives an address and a size. `named_by(kernel)` gives the mode in which the
    kernel accesses each symbol.
    """

    def __init__(self, context: Context, locate: Callable[[str], tuple[int, int]], named_by: Callable[[str], dict[str, Mode]]) -> None:
        ...

    def hand_out(self, address: int, nbytes: int, mode: Mode) -> View:
        """A view for the user, with which every launch is ordered from now on."""

    def _named(self, kernel: str):
        ...

    def _catch_up(self, kernel: str, streams: list[Any]):
        ...

    def _view_at(self, address, nbytes):
        ...
