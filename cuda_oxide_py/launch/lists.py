"""Lists of arrays as arguments: `ArrayList`, and the table through which a kernel finds the items.

A table is storage like any other, which the launch reads. So it is ordered and kept alive by the
usual records, on any stream and in a graph. It never changes, so it is uploaded at once, even
inside a capture, and on a stream of its own, where it is behind nobody's work.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, final, overload

import numpy as np

from ..errors import ArgumentError
from ..interop.imports import import_array, not_on_device
from ..order.context import Context
from ..order.history import Mode
from ..order.timeline import Fence
from ..storage.transfer import host_array
from ..submit.foreign_capture import TABLE
from ..submit.operands import IMMEDIATE, Operands
from ..submit.stream import own_stream
from ..submit.untracked import Untracked
from ..typing import ArrayLike
from ..views.elements import describe
from ..views.steps import copy_step
from ..views.view import View, new_view, staging_for
from .arguments import Argument


class _Table(NamedTuple):
    view: View
    uploaded: Fence | None


@final
class ArrayList(Sequence[Any]):
    """Device arrays to pass together, for a `T**` parameter or for a list in a Tile kernel.

    A launch takes a plain list too, but then reads each array and uploads a table every time. This
    does both once. It shares the arrays' memory and keeps it alive, as `ox.asarray` does, and it
    cannot be changed. An item may be an `ox.arg`. Any but a device array raises `ArgumentError`.
    """

    def __init__(self, arrays: Iterable[ArrayLike | Argument]) -> None:
        if not isinstance(arrays, Iterable) or hasattr(arrays, "shape"):
            raise ArgumentError(f"ArrayList takes a list of device arrays; got {describe(arrays)}")
        # Each item is checked as it comes, so that a huge range is refused at its first.
        pairs = [(each, _imported(index, each)) for index, each in enumerate(arrays)]
        self._given = tuple(given for given, _ in pairs)
        self._items = tuple(item for _, item in pairs)
        self._tables: dict[tuple[Context, bytes], _Table] = {}
        self._for_tiles: object = None  # What a Tile launch has worked out from the items.

    def __len__(self) -> int:
        return len(self._given)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._given)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> "ArrayList": ...
    def __getitem__(self, index: int | slice) -> Any:
        return ArrayList(self._given[index]) if isinstance(index, slice) else self._given[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrayList, (self._given,)

    def __repr__(self) -> str:
        return f"<ArrayList of {len(self)} arrays>"


def _imported(index: int, item: object) -> View | Argument:
    if isinstance(item, Argument):
        return Argument(_imported(index, item.array), item.mode, item.strided, item.cast)
    view = import_array(item, None)
    if view is None:
        raise ArgumentError(f"ArrayList, item {index}: {not_on_device(item)}")
    return view


def items_of(given: object) -> tuple[Any, ...] | None:
    """The items of any kind of list, to each of which an `ox.arg` around it applies; else None."""
    if type(given) is ArrayList:
        return given._items
    if not isinstance(given, Argument):
        return tuple(given) if isinstance(given, list | tuple) else None
    items = items_of(given.array)
    return items and tuple(
        each
        if isinstance(each, Argument)
        else Argument(each, given.mode, given.strided, given.cast)
        for each in items
    )


def add_table(operands: Operands, given: object, content: bytes) -> int:
    """Have the launch read a table with this content, and give its address. An empty one is null.

    Add the items first, since they can decide the context.
    """
    if not content:
        return 0
    given = given.array if isinstance(given, Argument) else given
    is_untracked = isinstance(operands.sink, Untracked)
    if is_untracked and type(given) is not ArrayList:
        raise ArgumentError(
            "nothing would keep this list's table alive inside ox.unsafe.untracked(); pass an "
            "ox.ArrayList, and keep that until the launch is complete"
        )
    tables = given._tables if type(given) is ArrayList else {}
    key = operands.likely_context(), content
    table = tables.get(key) or tables.setdefault(key, _upload(*key))
    if is_untracked and table.uploaded is not None:
        table.uploaded.wait()
    operands.accesses.add(table.view, Mode.READ)
    return table.view._address


def _upload(context: Context, content: bytes) -> _Table:
    stream = own_stream(context, "tables")
    view = new_view(View, len(content), np.dtype(np.uint8), stream)
    view._block.name = TABLE
    staging = staging_for(view)
    host_array(staging)[:] = np.frombuffer(content, np.uint8)
    return _Table(view, copy_step(view, staging, stream, IMMEDIATE))
