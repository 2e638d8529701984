"""Our arrays as inputs to CuPy's functions, each time through a new `to_cupy()`.

CuPy would take them by `__cuda_array_interface__`. But then it waits on the host for our stream,
which a capture forbids, and never says when it is done with them.
"""

import sys
from collections.abc import Callable
from typing import Any

from ..backends import active
from ..errors import DeviceError
from ..submit.placement import running_libraries
from ..views.sharing import share_for_good

# CuPy's functions of these names only call the method on their first argument.
METHODS = (
    *("all", "any", "argmax", "argmin", "argpartition", "argsort", "astype", "choose", "clip"),
    *("compress", "diagonal", "dot", "max", "mean", "min", "nonzero", "prod", "ptp", "ravel"),
    *("repeat", "round", "squeeze", "std", "sum", "swapaxes", "take", "trace", "var"),
    *("conj", "flatten"),
)
# Its other functions read these of theirs.
ATTRIBUTES = "flags", "imag", "real"


def _exported(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_exported, value))
    return value.to_cupy() if isinstance(value, CupyInput) else value


def _call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return function(*_exported(arguments), **{key: _exported(keywords[key]) for key in keywords})


class CupyInput:
    """CuPy's kernels look for these hooks on their arguments."""

    __slots__ = ()

    def to_cupy(self) -> Any:
        raise NotImplementedError

    def data_ptr(self: Any) -> int:
        """The address, as Triton asks for it. CuPy and PyTorch share the storage from now on."""
        share_for_good(self._block, self.storage, self, *running_libraries())
        return int(self.ptr)

    def __cupy_override_elementwise_kernel__(
        self, kernel: Callable[..., Any], *arguments: Any, **keywords: Any
    ) -> Any:
        return _call(kernel, *arguments, **keywords)

    def __cupy_override_reduction_kernel__(
        self, kernel: Callable[..., Any], *arguments: Any
    ) -> Any:
        return _call(kernel, self, *arguments)

    def __cupy_get_ndarray__(self) -> Any:
        """CuPy asks this for the types that the array interface cannot name, such as bfloat16."""
        return _exported(self)


def _forwarded(name: str) -> Callable[..., Any]:
    def method(self: CupyInput, *arguments: Any, **keywords: Any) -> Any:
        if active().name == "sim" and not hasattr(sys.modules.get("cupy"), "is_simulated"):
            raise DeviceError(
                f"{name} is CuPy's arithmetic, which on the simulator needs the patch: "
                "`cuda-oxide-py run`, `pytest --ox-cupy` or ox.testing.patch_cupy()"
            )
        return _call(getattr(_exported(self), name), *arguments, **keywords)

    method.__name__, method.__doc__ = name, f"`self.to_cupy().{name}(...)`."
    return method


for _name in METHODS:
    setattr(CupyInput, _name, _forwarded(_name))


def _attribute(name: str) -> property:
    return property(lambda self: getattr(self.to_cupy(), name), doc=f"`self.to_cupy().{name}`.")


for _name in ATTRIBUTES:
    setattr(CupyInput, _name, _attribute(_name))
