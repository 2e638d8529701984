"""The arrays and variables of one launch, by the names that the user knows them by."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from ...compiler.parameters import Kind, Parameter
from ..arena import PAGE, SIZE, arena, as_bytes
from ..checks import GivenBytes, counted
from ..memory import locate
from .translate import Declared

ANY_PADDING = 15  # as in accesses.h


class Array(NamedTuple):
    """Memory that a finding can name."""

    name: str  # in the source, or nothing
    title: str  # such as "parameter 1"
    view: GivenBytes
    origin: int  # the address of element 0
    itemsize: int = 0  # 0 if only the size of an access can tell
    given: bool = True  # False if the view is only its allocation
    is_parameter: bool = False
    restricted: bool = False
    padding: int = ANY_PADDING  # the most unwritten bytes in a row that a read may include

    def distance(self, address: int) -> int:
        return max(self.view.start - address, address - self.view.end + 1, 0)

    def element(self, address: int, size: int) -> str:
        offset = address - self.origin
        if not self.name:
            return f"byte {offset}"
        if not self.itemsize and offset == 0 and self.view.end - self.view.start == size:
            return f"`{self.name}`"
        return f"`{self.name}[{offset // self._unit(size)}]`"

    def extent(self, size: int) -> str:
        """A clause that says how large it is."""
        nbytes = self.view.end - self.view.start
        if not self.name:
            return f"which spans {counted(nbytes, 'byte')}"
        if self.given:
            return f"which has {self.view.extent(self._unit(size))}"
        if not nbytes:
            return "which points into no allocation"
        return f"whose allocation has {self.view.extent(self._unit(size))}"

    def _unit(self, size: int) -> int:
        return self.itemsize or size or 1


def _padding(parameter: Parameter) -> int:
    """Padding is always shorter than the alignment that it serves. Bytes may hold any struct."""
    if parameter.size <= 1:
        return ANY_PADDING
    return parameter.align - 1 if parameter.kind == Kind.STRUCT else 0


def _allocation(address: int) -> GivenBytes | None:
    found = locate(address) if 0 <= address - arena().base < SIZE else None
    return None if found is None else GivenBytes(found.start, found.end)


def _is_table(parameter: Parameter) -> bool:
    item = parameter.target
    has_fields = item is not None and item.layout is not None and item.may_hold_pointers
    return has_fields or parameter.kind == Kind.POINTER


def _allocations_in(
    holders: Iterable[bytes | npt.NDArray[np.uint8]], known: Sequence[GivenBytes]
) -> set[GivenBytes]:
    """Those that the words of `holders` point into, unless a known view has the address."""
    found = set()
    for holder in holders:
        words = np.frombuffer(holder, np.uint64, len(holder) // 8)
        for address in np.unique(words[words - np.uint64(arena().base) < SIZE]).tolist():
            if not any(each.holds(address) for each in known) and (view := _allocation(address)):
                found.add(view)
    return found


def arrays_of(
    parameters: Sequence[Parameter],
    declared: Sequence[Declared],
    arguments: Sequence[bytes],
    views: Sequence[GivenBytes] | None,
) -> Iterator[Array]:
    """Pair each pointer with the view that it was made from. With no views, only it is known."""
    unclaimed = list(views or ())
    holders: list[bytes | npt.NDArray[np.uint8]] = []  # Bytes in which there may be pointers.
    for index, (parameter, argument) in enumerate(zip(parameters, arguments, strict=True)):
        address = int.from_bytes(argument[:8], "little")
        if parameter.takes_array and address:
            # Only a view with a negative stride starts before its pointer.
            starting = (each for each in unclaimed if each.start == address)
            holding = (each for each in unclaimed if each.holds(address))
            if view := next(starting, None) or next(holding, None):
                unclaimed.remove(view)
                if _is_table(parameter) and _allocation(view.start):
                    holders.append(as_bytes(view.start, view.end - view.start))
            name, restricted = declared[index]
            yield Array(
                name or f"args[{index}]",
                f"parameter {index + 1}",
                view or _allocation(address) or GivenBytes(address, address),
                address,
                parameter.size or 1,
                given=view is not None,
                is_parameter=True,
                restricted=restricted,
                padding=_padding(parameter),
            )
        elif parameter.layout is not None and parameter.may_hold_pointers:
            holders.append(argument)
        elif views is not None and len(argument) == 8:
            # An address that is passed as an integer is a bare pointer too.
            is_given = any(each.holds(address) for each in views)
            if not is_given and (view := _allocation(address)):
                yield Array("", f"the allocation at parameter {index + 1}", view, view.start)
    if views and not unclaimed:  # Then nothing has said what stored pointers may reach.
        for view in _allocations_in(holders, views):
            yield Array("", "an allocation that a stored pointer leads to", view, view.start)
    for view in unclaimed:
        yield Array("", "an array that was named, or passed in a struct or list", view, view.start)


def variable(symbol: str, space: str, address: int, nbytes: int) -> Array:
    """A variable of the module, or of a block. A mangled symbol has its name last."""
    name = symbol
    if symbol.startswith("_Z"):
        for length in re.finditer(r"(?=([1-9]\d*)([^\W\d].*))", symbol):
            if re.fullmatch(rf"\w{{{length[1]}}}(I.*)?E?(_+\d+_?)?", length[2]):
                name = length[2][: int(length[1])]
    return Array(
        name, f"the {space} variable `{name}`", GivenBytes(address, address + nbytes), address
    )


def blamed(arrays: Iterable[Array], address: int, line: str, outside: bool) -> Array | None:
    """The array that an access on a line of source was meant for, as far as can be told.

    An access that is `outside` may belong to an array that the line names, however far away.
    """

    def is_named(array: Array) -> bool:
        return array.name in re.findall(r"\w+", line)

    def is_near(array: Array) -> bool:
        return array.distance(address) <= max(array.view.end - array.view.start, PAGE // 2)

    if not outside:
        candidates = [each for each in arrays if each.view.holds(address)]
    else:
        stray = _allocation(address) is None
        candidates = [each for each in arrays if is_near(each) or (stray and is_named(each))]
    return min(
        candidates,
        key=lambda each: (
            not is_near(each),
            not is_named(each),
            each.distance(address),
            not each.name,
            not each.view.writable,
        ),
        default=None,
    )
