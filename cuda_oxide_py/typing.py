"""The names that signatures use for what they accept, for your own annotations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy.typing as _npt

__all__ = [
    "ArrayLike",
    "Arrays",
    "DTypeLike",
    "Dims",
    "EventLike",
    "HostArray",
    "LikeOrder",
    "ModeName",
    "Order",
    "Shape",
    "StreamLike",
]


class _HasStreamProtocol(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class _HasStreamHandle(Protocol):
    @property
    def cuda_stream(self) -> int: ...


class _HasEventHandle(Protocol):
    @property
    def cuda_event(self) -> int: ...


class _HasAddress(Protocol):
    @property
    def ptr(self) -> int: ...


class _HasDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


class _HasArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Mapping[str, Any]: ...


class _HasUseProtocol(Protocol):
    def __cuda_oxide_use__(self, stream: Any, mode: Any, /) -> Any: ...


ArrayLike: TypeAlias = _HasDLPack | _HasArrayInterface | _HasUseProtocol | _HasAddress
"""A device array: ours, or any library's by one of the exchange protocols."""
Arrays: TypeAlias = ArrayLike | Iterable[ArrayLike] | None
"""One device array or several, as `read=` and `write=` take."""
Dims: TypeAlias = int | Sequence[int]
"""A grid, a block or a cluster: one to three lengths."""
DTypeLike: TypeAlias = Any
"""Whatever `numpy.dtype` takes, or a `torch.dtype`."""
EventLike: TypeAlias = _HasEventHandle | _HasAddress
"""An event of PyTorch or CuPy."""
HostArray: TypeAlias = _npt.NDArray[Any]
"""A NumPy array."""
LikeOrder: TypeAlias = Literal["C", "F", "K", "A"]
"""An `Order`, or `"K"` or `"A"` for that of another array."""
ModeName: TypeAlias = Literal["read", "write"]
"""How an array is used."""
Order: TypeAlias = Literal["C", "F"]
"""Whether the last axis or the first is the contiguous one."""
Shape: TypeAlias = int | Sequence[int]
"""The length of each axis."""
StreamLike: TypeAlias = _HasStreamProtocol | _HasStreamHandle | None
"""A stream of ours, CuPy, PyTorch or cuda.core. None leaves the choice to the runtime."""
