"""The ways in for what the runtime cannot track. Each says what the caller now owes."""

import operator
from collections.abc import Sequence
from typing import Any

from ..errors import ArgumentError
from ..interop import wrapping
from ..typing import DTypeLike, Shape
from ..views import elements
from .old_pickles import moved_from
from .tensor import DeviceBuffer, Tensor, public


class pointer:
    """An address for any pointer parameter, neither checked nor tracked.

    You owe: the memory is valid until the kernel completes, and ordered with its other uses.
    Naming its array in the launch's `read=` or `write=` settles both.
    """

    __slots__ = ("address",)

    def __init__(self, address: int) -> None:
        if not hasattr(address, "__index__") or not 0 <= operator.index(address) < 1 << 64:
            raise ArgumentError(f"{elements.describe(address)} is not an address")
        self.address = operator.index(address)

    def __repr__(self) -> str:
        return f"ox.unsafe.pointer({self.address:#x})"


class Bytes:
    """The bytes of a by-value parameter. Only their number is checked.

    You owe: they are a valid value of the type, and what any pointer among them reaches is
    named in the launch's `read=` or `write=`.
    """

    __slots__ = ("data",)

    def __init__(self, data: Any) -> None:
        self.data = memoryview(data).tobytes()

    def __repr__(self) -> str:
        return f"ox.unsafe.Bytes({self.data!r})"


def from_raw_parts(
    ptr: int,
    shape: Shape,
    dtype: DTypeLike,
    strides: Sequence[int] | None = None,
    *,
    owner: object = None,
    readonly: bool = False,
) -> Tensor | DeviceBuffer:
    """A `Tensor` over an address, or a `DeviceBuffer` for records. It is never freed by us.

    Its uses are ordered with all our other uses of those bytes, and `owner` is held until they
    complete. You owe: with no owner, the memory outlasts them; work that the runtime did not
    submit is ordered by you; and bool holds only 0 or 1.
    """
    return public(wrapping.wrap(wrapping.described(ptr, shape, dtype, strides, readonly), owner))


__getattr__ = moved_from(__name__)
