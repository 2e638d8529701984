"""`DeviceBox`: memory that somebody else allocated, and that we free after its last use."""

from collections.abc import Callable
from functools import partial
from typing import Self

from ..errors import ArgumentError
from ..interop import wrapping
from ..order.context import Context, given_context
from ..typing import DTypeLike
from ..views import elements
from ..views.storage import adopt
from ..views.view import view_span, view_storage
from .tensor import DeviceBuffer, buffer_shape


class DeviceBox(DeviceBuffer):
    """Adopts `n` elements at `ptr`, which the caller has allocated and finished writing.

    After the last view is gone and the last use is complete, `release(ptr)` is called once, on
    a thread of the runtime. If the constructor raises, the memory is still the caller's.
    """

    __slots__ = ()

    def __new__(
        cls,
        ptr: int,
        n: int,
        dtype: DTypeLike,
        release: Callable[[int], object],
        *,
        context: Context | None = None,
    ) -> Self:
        element = elements.device_copy(dtype)
        if not callable(release):
            raise ArgumentError(f"release must be callable; got {elements.describe(release)}")
        start, end = view_span(ptr, element, buffer_shape(n), None)
        found = wrapping.locate(start, end)
        storage = adopt(given_context(context or found), start, end - start, partial(release, ptr))
        return view_storage(cls, storage, start, element, n)

    def __init__(
        self,
        ptr: int,
        n: int,
        dtype: DTypeLike,
        release: Callable[[int], object],
        *,
        context: Context | None = None,
    ) -> None:
        """All is done by `__new__`, since a view never changes."""
