"""Any device array as a view of ours: for one submission, or to last."""

from collections.abc import Iterator, Sequence

from ..errors import ArgumentError, OxideError
from ..order.history import Mode
from ..submit.hand_over import note_import
from ..submit.operands import Operands
from ..typing import StreamLike
from ..views import elements
from ..views.storage import foreign_storage
from ..views.view import View, view_storage
from . import libraries
from .library_arrays import export_owner, library_view, view_of
from .protocols import import_by_protocol

_SEVERAL = (tuple, list, set, Sequence, Iterator)  # The abstract ones come last, being slow to ask.


def import_array(array: object, stream: StreamLike) -> View | None:
    """A lasting view of any device array; None if it is not one."""
    if isinstance(array, View):
        array._check_open()
        return array
    if libraries.is_torch(array):
        array = array.detach()  # type: ignore[attr-defined]
    found = library_view(array)
    if found is None:
        with Operands(stream) as visit:
            return import_by_protocol(array, Mode.READ, visit, lasting=True)
    block, base = found._block, found._keep_alive
    # If the array is an export of ours, hold what that holds. Holding the array itself would make
    # a loop of exports and imports keep every round's objects in a chain.
    owner = export_owner(base)
    owner = base if owner is None else owner
    layout = found._address, found.dtype, found.shape, found.strides, found._readonly
    storage = foreign_storage(block, owner)
    note_import(block, storage)
    view = view_storage(View, storage, *layout, autograd=found._autograd)
    return view if found._borrow is None else view._borrowed(found._borrow, False)


def not_on_device(value: object) -> OxideError:
    is_host_array = hasattr(value, "__array__") and getattr(value, "ndim", False)
    advice = "; upload it with ox.asarray" if is_host_array else ""
    return ArgumentError(f"got {elements.describe(value)}, but a device array is needed{advice}")


def add_arrays(operands: Operands, arrays: object, mode: Mode) -> None:
    """Add what a `read=` or `write=` names: one array, or several."""
    several = not isinstance(arrays, (View, str)) and isinstance(arrays, _SEVERAL)
    for array in arrays if several else () if arrays is None else (arrays,):  # type: ignore[attr-defined]
        view = view_of(array, mode, operands)
        if view is None:
            keyword = "read" if mode == Mode.READ else "write"
            raise ArgumentError(f"{keyword}=: {not_on_device(array)}")
        operands.accesses.add(view, mode)
