# Generated from view.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The one view type under buffers, tensors and pinned memory: an address, a shape and strides.

A launch reads these fields for every argument, so they are C values that are worked out once, when
the view is made. The public classes add their methods in Python.
"""
from typing import final
from collections.abc import Sequence
from typing import Any, Final, Never, Self, TypeVar
import numpy as np
from ..memory.accesses import Extent
from ..memory.block import Origin
from ..memory.borrows import Borrow
from ..order.context import Context
from ..typing import Shape
from .storage import Storage
_V = TypeVar('_V', bound='View')

@final
class LastElement:
    """The element type that came last. Asking a dtype for its size costs a tenth of a slice."""

class View(Extent):
    """Immutable once made, apart from being closed or exported."""
    _address: Final[int]
    _contiguous: Final[bool]
    _exported_storage: Any

    def __init__(self, *arguments: Never, **keywords) -> None:
        ...

    def _check_open(self) -> int:
        ...

    def _derive(self, cls: type[_V], dtype: np.dtype[Any] | None=None, shape: Shape | None=None, strides: Sequence[int] | None=None) -> _V:
        """A view of the same bytes. The caller has checked that it stays inside them."""

    def _borrowed(self, borrow: Borrow, readonly: bool) -> Self:
        ...

    def _index(self, key: object) -> Self:
        """NumPy's basic indexing."""

    def close(self) -> None:
        """Close this handle. Other views live on, and the memory outlasts its uses. Never waits."""

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or its borrow has ended."""

    @property
    def storage(self) -> Storage:
        """The allocation that it views."""

    @property
    def ptr(self) -> int:
        """The address of the first element."""

    @property
    def offset(self) -> int:
        """`ptr - storage.ptr`, in bytes."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one index to the next, on each axis."""

    @property
    def ndim(self) -> int:
        """The number of axes."""

    @property
    def size(self) -> int:
        """The number of elements."""

    @property
    def nbytes(self) -> int:
        """The bytes of its elements."""

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements lie in C order with no gaps."""

    @property
    def readonly(self) -> bool:
        """Whether writing through it is refused."""

def new_view(cls: type[_V], shape: Shape, dtype: np.dtype[Any], stream: object, context: Context | None=None, origin: Origin=Origin.DEVICE) -> _V:
    """A contiguous view of new storage, for work on `stream`."""

def staging_for(view: View) -> View:
    """Pinned memory with the view's shape and element type, in C order."""

def new_storage(nbytes: int, context: Context) -> Storage:
    """Device memory from the pool, whatever the scope."""

def view_span(address: int, dtype: np.dtype[Any], shape: Shape, strides: Sequence[int] | None) -> tuple[int, int]:
    """The first byte of such a view, and the one after its last. Checks that it is possible."""

def layout_only(address: int, dtype: np.dtype[Any], shape: Shape, strides: Sequence[int] | None) -> View:
    """A view with no storage. It counts as closed."""

def view_storage(cls: type[_V], storage: Storage, address: int, dtype: np.dtype[Any], shape: Shape, strides: Sequence[int] | None=None, readonly: bool=False, use_hook=None, autograd=None) -> _V:
    ...
