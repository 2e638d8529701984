"""Loads the kernels of `builtin.cu`, and makes holds with one of them."""

import itertools
from collections.abc import Callable
from importlib.resources import files

import cupy
import numpy as np
from cuda.bindings import driver

from ...compat import cupy_private
from ...errors import DeviceError
from .driver import check

_HOLDS, _HOLD_CAP_NS = 1024, 20 * 10**9


def launch_one_thread(function: int, stream: int, *words: int) -> None:
    """Launch a kernel whose parameters have 64 bits each."""
    values = np.array(words, np.uint64)
    pointers = np.array([values.ctypes.data + 8 * each for each in range(len(words))], np.uint64)
    check(driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, pointers.ctypes.data, 0))


class Builtins:
    """The kernels of one device, loaded at once because loading waits for the GPU."""

    def __init__(self) -> None:
        code = files(__package__).joinpath("builtin.cu").read_text()
        module = cupy_private.original("RawModule")(code=code)
        # A RawModule does not keep its code loaded, and `cupy.clear_memo()` would unload it.
        names = "copy", "fill", "moves", "hold"
        self._kernels = {name: module.get_function(f"ox_{name}").kernel for name in names}
        self._flag_memory = cupy.cuda.alloc_pinned_memory(8 * _HOLDS)
        self._flags = np.frombuffer(self._flag_memory, np.int64, _HOLDS)
        self._flags[:] = 0
        self._free_flags = list(range(_HOLDS))
        self._generations = itertools.count(1)

    def handle(self, name: str) -> int:
        return int(self._kernels[name].ptr)

    def hold(self, stream: int) -> Callable[[], None]:
        if not self._free_flags:
            raise DeviceError(f"at most {_HOLDS} holds can be open at once")
        # A flag only ever rises, so its next user cannot shut a hold that has ended.
        index, opens_at = self._free_flags.pop(), next(self._generations)
        flag = self._flag_memory.ptr + 8 * index
        launch_one_thread(self.handle("hold"), stream, flag, opens_at, _HOLD_CAP_NS)

        def end() -> None:
            self._flags[index] = opens_at
            self._free_flags.append(index)

        return end
