from collections.abc import Sequence
from typing import Any, Never, Self, TypeVar, overload

import numpy as np

from ..memory.accesses import Extent
from ..memory.block import Origin
from ..memory.borrows import Borrow
from ..order.context import Context
from .storage import Storage

_V = TypeVar("_V", bound=View)
_Shape = int | Sequence[int]

class View(Extent):
    _address: int
    _exported_storage: object
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    @overload
    def _derive(
        self,
        cls: None = None,
        dtype: np.dtype[Any] | None = None,
        shape: _Shape | None = None,
        strides: Sequence[int] | None = None,
    ) -> Self: ...
    @overload
    def _derive(
        self,
        cls: type[_V],
        dtype: np.dtype[Any] | None = None,
        shape: _Shape | None = None,
        strides: Sequence[int] | None = None,
    ) -> _V: ...
    def _borrowed(self, borrow: Borrow, readonly: bool) -> Self: ...
    def _index(self, key: object) -> Self: ...
    def close(self) -> None: ...
    @property
    def closed(self) -> bool: ...
    @property
    def storage(self) -> Storage: ...
    @property
    def ptr(self) -> int: ...
    @property
    def offset(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def is_contiguous(self) -> bool: ...
    @property
    def readonly(self) -> bool: ...

def new_view(
    cls: type[_V],
    shape: _Shape,
    dtype: np.dtype[Any],
    stream: object,
    context: Context | None = None,
    origin: Origin = ...,
) -> _V: ...
def staging_for(view: View) -> View: ...
def new_storage(nbytes: int, context: Context) -> Storage: ...
def view_span(
    address: int, dtype: np.dtype[Any], shape: _Shape, strides: Sequence[int] | None
) -> tuple[int, int]: ...
def layout_only(
    address: int, dtype: np.dtype[Any], shape: _Shape, strides: Sequence[int] | None
) -> View: ...
def view_storage(
    cls: type[_V],
    storage: Storage,
    address: int,
    dtype: np.dtype[Any],
    shape: _Shape,
    strides: Sequence[int] | None = None,
    readonly: bool = False,
    use_hook: object = None,
    autograd: object = None,
) -> _V: ...
