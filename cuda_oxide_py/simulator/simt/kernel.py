"""A compiled SIMT kernel, and one run of its grid with the checks that its call asked for."""

import ctypes
import itertools
import math
import os
from collections.abc import Sequence
from functools import partial

from ...compiler.parameters import Parameter
from ...driver.code import Geometry
from .. import arena
from ..checks import CHECKS, UserLaunch, current_launch
from ..function import Fault
from ..shuffle import shuffle
from . import runtime
from .arrays import Array, arrays_of, variable
from .assembly import DYNAMIC_OFFSET, GAP, GAP_SIZE, IMAGE
from .build import Library
from .findings import describe
from .lines import lines_at
from .translate import Declared

_PATIENCE = 20.0  # seconds of processor time in which some thread must return
_LARGEST_FLAG = 31  # A shared variable with a byte for each lane of a warp is taken for data.
_MOST_RACING_THREADS = 1 << 30  # Their numbers have 32 bits, with each block's rounded up.


class CompiledKernel:
    def __init__(
        self, name: str, symbol: str, library: Library, call: int, parameters: Sequence[Parameter]
    ) -> None:
        self._name, self._library, self._parameters = name, library, parameters
        self._kernel = library.contents["kernels"][symbol]
        self._declared = [Declared(*each) for each in self._kernel["parameters"]]
        if len(self._declared) != len(parameters):  # It has a parameter pack.
            self._declared = [Declared("", False)] * len(parameters)
        addresses = library.addresses
        scalars = [
            runtime.Range(addresses[name], size)
            for name, size in self._kernel["shared_variables"].items()
            if 0 < size <= _LARGEST_FLAG
        ]
        guards = [
            runtime.Range(addresses[name], n) for name, n in library.contents["guards"].items()
        ]
        self._request = partial(
            runtime.Launch,
            call=call,
            kernel=addresses[symbol],
            sizes=(ctypes.c_uint32 * len(parameters))(*(each.nbytes for each in parameters)),
            count=len(parameters),
            scalars=(runtime.Range * len(scalars))(*scalars),
            scalar_count=len(scalars),
            guards=(runtime.Range * len(guards))(*guards),
            guard_count=len(guards),
            static_shared=library.shared,
            image=addresses[IMAGE],
            gap=addresses[GAP],
            gap_size=GAP_SIZE,
        )

    def launch(self, geometry: Geometry, arguments: Sequence[bytes], resident_blocks: int) -> None:
        """Run the grid. Raises `Fault`."""
        call, memory = current_launch.get() or UserLaunch(), arena.arena()
        threads = math.prod(geometry.grid) * max(math.prod(geometry.block), 32)
        if "races" in call.checks and threads > _MOST_RACING_THREADS:
            raise Fault(f"kernel {self._name!r} has more than 2**30 threads to check for races")
        views = _views(self._arrays(call, arguments)) if call.checks else []
        bits = sum(1 << CHECKS.index(check) for check in call.checks)
        request = self._request(
            arguments=b"".join(arguments),
            valid=memory.valid.ctypes.data,
            views=(runtime.Bounds * len(views))(*views),
            view_count=len(views),
            arena=memory.base,
            arena_size=arena.SIZE,
            to_marks=memory.to_marks,
            dynamic_shared=geometry.shared_mem,
            resident_blocks=resident_blocks,
            cooperative=geometry.cooperative,
            checks=bits | runtime.MARKING * memory.marking,
            seed=shuffle.draw(),
            patience=float(os.environ.get("CUDA_OXIDE_SIM_TIMEOUT") or _PATIENCE),
            shapes=(*geometry.grid, *geometry.block, *(geometry.cluster or (1, 1, 1))),
        )
        if failure := runtime.launch(request):
            report, cause = failure
            if report.shared:
                arrays = self._shared_variables(geometry)
            else:
                arrays = self._arrays(call, arguments) + self._module_variables()
            lines = partial(lines_at, self._library.source, self._library.image)
            raise Fault(describe(self._name, report, cause, arrays, lines))

    def _arrays(self, call: UserLaunch, arguments: Sequence[bytes]) -> list[Array]:
        views = call.views if call.checks else None
        return list(arrays_of(self._parameters, self._declared, arguments, views))

    def _module_variables(self) -> list[Array]:
        return [
            variable(symbol, "module", self._library.addresses[symbol], size)
            for symbol, size in self._kernel["module_variables"].items()
        ]

    def _shared_variables(self, geometry: Geometry) -> list[Array]:
        return [
            variable(symbol, "shared", self._library.addresses[symbol], size)
            if size
            else variable(symbol, "shared", DYNAMIC_OFFSET, geometry.shared_mem)
            for symbol, size in self._kernel["shared_variables"].items()
        ]


def _views(arrays: list[Array]) -> list[runtime.Bounds]:
    given = sorted((each for each in arrays if each.given), key=lambda each: each.view.start)
    reaches = itertools.accumulate((each.view.end for each in given), max)
    return [
        runtime.Bounds(
            *it.view[:3], reach, it.padding, it.view.writable, it.is_parameter, it.restricted
        )
        for it, reach in zip(given, reaches, strict=True)
    ]
