"""What the driver says of this machine, and which extras suit that.

It imports nothing of ours, because the Makefile runs it as a script before anything is installed.
"""

import ctypes
import re
from typing import NamedTuple

OLDEST_DRIVER, GREEN_DRIVER, CUDA_13 = 12040, 12050, 13000
OLDEST_CUPY = 14, 2
_OLDEST_FOR_NVRTC_13, _OLDEST_FOR_TILES = (7, 5), (8, 0)
_CAPABILITY = 75, 76  # The driver's numbers for the major and the minor attribute.


def spelled(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


class Machine(NamedTuple):
    driver: int  # Its CUDA version, as 1000 * major + 10 * minor.
    capability: tuple[int, ...]  # Of the oldest GPU.

    @property
    def cuda(self) -> int:
        """The newest major version of CuPy and NVRTC that can serve it."""
        return 12 if self.why_not_cuda_13() else 13

    def why_not_cuda_13(self) -> str | None:
        if self.driver < CUDA_13:
            return f"the driver supports only CUDA {spelled(self.driver)}"
        if self.capability < _OLDEST_FOR_NVRTC_13:
            return f"CUDA 13 cannot compile for compute capability {self._spelled_capability}"
        return None

    def why_no_tiles(self) -> str | None:
        if self.capability < _OLDEST_FOR_TILES:
            return f"they need compute capability 8.0, and this GPU has {self._spelled_capability}"
        if self.driver < CUDA_13:
            return f"they need driver 580, for CUDA 13; this one is for {spelled(self.driver)}"
        return None

    @property
    def _spelled_capability(self) -> str:
        return ".".join(map(str, self.capability))


def examine(library: ctypes.CDLL) -> Machine:
    """The driver must have been initialised."""

    def ask(name: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        library[name](ctypes.byref(answer), *arguments)
        return answer.value

    capabilities = [
        tuple(ask("cuDeviceGetAttribute", part, ask("cuDeviceGet", index)) for part in _CAPABILITY)
        for index in range(ask("cuDeviceGetCount"))
    ]
    return Machine(ask("cuDriverGetVersion"), min(capabilities, default=(0, 0)))


if __name__ == "__main__":  # It prints the extras, or nothing if there is no working GPU.
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise SystemExit from None
    if not driver.cuInit(0):
        machine = examine(driver)
        print(f"cu{machine.cuda}", *([] if machine.why_no_tiles() else ["tile"]))
