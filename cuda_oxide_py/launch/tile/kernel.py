"""`TileKernel`: an unmodified `@ct.kernel`, launched like any other kernel."""

import copy
import dataclasses
import itertools
import os
from collections.abc import Sequence
from functools import partial
from importlib.resources.abc import Traversable
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backends import active
from ...compat import cutile_private
from ...compat.torch_private import hide_from_dynamo, seen_by_dynamo
from ...compiler.tile_specs import Nesting, Spec
from ...driver.code import Function, Geometry
from ...errors import ArgumentError, LaunchError
from ...order.context import Context, ContextGuard, current_context
from ...order.sweeper import sweeper
from ...storage import pickling
from ...support.locks import Once
from ...typing import Arrays, Dims, StreamLike
from ...views.view import layout_only
from .. import checks
from ..arguments import Argument, arg, argument_tuple
from ..config import LaunchConfig, LaunchContract, dimensions
from ..launcher import fast_calls
from ..loaded import Code, LoadedKernel
from ..prepared import Launch, check_preparable
from ..reporting import reporting
from ..torch_ops import key_for, record_or_launch
from .packing import TileLauncher

if TYPE_CHECKING:
    import cuda.tile

    from ...compiler.tile import TileProgram

# By content and device, so that running a notebook's cell again loads nothing.
_loaded: Once[tuple[str, int], Function] = Once()


def _load(program: "TileProgram", shipped: Traversable | None, context: Context) -> LoadedKernel:
    load = partial(active().load_tile, program, context._properties, shipped)
    with sweeper.compiling(), ContextGuard(context._primary):
        function = _loaded.get((program.digest, context._ordinal), load)
        return LoadedKernel(program.name, function, context._primary, None, tile=True)


def _example_views(example: Any, bases: list[Any]) -> Any:
    """The nest with views for its NumPy arrays. It opens only what a launch would open."""
    if type(example) is tuple:
        return tuple(_example_views(each, bases) for each in example)
    if dataclasses.is_dataclass(type(example)):
        copied = copy.copy(example)  # not `replace`, whose __post_init__ may expect real arrays
        for field in dataclasses.fields(example):
            object.__setattr__(
                copied, field.name, _example_views(getattr(example, field.name), bases)
            )
        return copied
    return _example_view(example, bases)


def _example_view(example: Any, bases: list[Any], listed: bool = False) -> Any:
    """A NumPy array as a view that is laid out alike, in an allocation aligned as ours are."""
    if type(example) is Argument:
        return arg(_example_view(example.array, bases, listed), example.mode)
    if type(example) is list and not listed:
        return [_example_view(each, bases, True) for each in example]
    if not isinstance(example, np.ndarray) or not example.ndim:
        return example
    base = example.base if isinstance(example.base, np.ndarray) else example
    if not any(base is each for each in bases):
        bases.append(base)
    start = next(index for index, each in enumerate(bases, 1) if each is base) << 44
    offset = example.ctypes.data - base.ctypes.data
    return layout_only(start + offset, example.dtype, example.shape, example.strides)


@fast_calls
class TileKernel(TileLauncher):
    """A cuTile kernel. Use it as a decorator above `@ct.kernel`, or call it on one.

    `kernel(grid, args, *, stream=None, read=(), write=())` enqueues. Which arrays it writes is
    read from its IR. It is specialised to its arguments' types, alignment, strides and overlap,
    and each new specialisation is compiled, or found in the folder `precompiled`. The call also
    takes `programmatic_dependent_launch`, as `LaunchConfig` does. `hints` are keywords of
    `ct.kernel`, such as `occupancy`, and replace the kernel's own.

    A call does not wait, except that loading a specialisation waits for the GPU. It raises as a
    call of a `RawKernel` does.
    """

    def __init__(
        self,
        kernel: Any,
        *,
        precompiled: str | os.PathLike[str] | Traversable | None = None,
        **hints: Any,
    ) -> None:
        cutile_private.check_version()
        from ...compiler.tile import TileSource

        hide_from_dynamo()
        super().__init__(TileSource(kernel, hints))
        self._shipped = (
            Path(precompiled) if isinstance(precompiled, str | os.PathLike) else precompiled
        )
        self._programs: dict[tuple[Nesting, tuple[Spec, ...]], tuple[TileProgram, Code]] = {}
        function = self._source.definition()[0]
        setattr(self, cutile_private.FUNCTION, function)
        self.__doc__, self._key = function.__doc__, key_for(self)
        self._constant_positions = self._source.constant_positions()

    @seen_by_dynamo
    def __call__(
        self,
        grid: Dims,
        args: Sequence[Any],
        *,
        stream: StreamLike = None,
        read: Arrays = (),
        write: Arrays = (),
        programmatic_dependent_launch: bool = False,
    ) -> None:
        options = stream, read, write, programmatic_dependent_launch
        record_or_launch(self, [grid, 1, 0], args, options)

    def _describe(self, examples: tuple[Any, ...]) -> tuple[object, list[object]]:
        """For `torch_ops`: what tells it from other kernels, and the examples that it writes."""
        program, _ = self._variant_for(examples)
        leaves = zip(self._source.flatten(examples)[1], program.writes, strict=True)
        written = [each if type(each) is list else [each] for each, writes in leaves if writes]
        return (program.digest, self._source.definition()[1]), list(itertools.chain(*written))

    @property
    def name(self) -> str:
        """The name of the kernel's function."""
        return self._name

    @property
    def kernel(self) -> "cuda.tile.kernel":
        """The `ct.kernel` that it wraps."""
        return self._source.kernel

    def replace_hints(self, **hints: Any) -> "TileKernel":
        """The same kernel with other compiler hints, which are the keywords of `ct.kernel`.

        It compiles nothing, and raises `ArgumentError` for a hint that cuTile does not take.
        """
        return type(self)(self.kernel, precompiled=self._shipped, **hints)

    def _specialise(self, nesting: Nesting, specs: tuple[Spec, ...]) -> "tuple[TileProgram, Code]":
        if (nesting, specs) not in self._programs:
            with sweeper.compiling():
                program = self._source.specialise(nesting, specs)
            code = Code(partial(_load, program, self._shipped))
            self._programs.setdefault((nesting, specs), (program, code))
        return self._programs[nesting, specs]

    @reporting
    def compile(
        self,
        example_args: Sequence[Any],
        *,
        arch: str | None = None,
        into: str | os.PathLike[str] | None = None,
    ) -> Path | None:
        """Compile and load the specialisation for such arguments now. Loading waits for the GPU.

        NumPy arrays will do in place of device arrays. With `arch`, such as `"sm_90"`, and the
        folder `into`, no GPU is needed: it writes a file for `precompiled`, and returns its path.
        """
        if (arch is None) != (into is None):
            raise ArgumentError("compiling ahead needs both arch and into")
        examples = argument_tuple(example_args, self._name)
        self._source.flatten(examples)  # It refuses a nest that is too large to walk.
        program, code = self._variant_for(_example_views(examples, []))
        if arch is not None and into is not None:
            return program.ship(arch, Path(into))
        code.on(current_context())
        return None

    @reporting
    def prepare(
        self,
        config: LaunchConfig,
        contract: LaunchContract | None = None,
        *,
        read: Arrays = (),
        write: Arrays = (),
    ) -> Launch:
        """Check `config`, which has only a grid, against the contract and the device, once.

        Raises `LaunchError` if it does not fit. It compiles nothing.
        """
        check_preparable(self._name, config, contract, len(self._source.parameter_names))
        early = bool(config.programmatic_dependent_launch)
        geometry = Geometry(dimensions("grid", config.grid), (1, 1, 1), programmatic=early)
        device = checks.for_tiles(current_context()._properties)
        with checks.about_kernel(self._name):
            block = dimensions("block", 1 if config.block is None else config.block)
            if block != (1, 1, 1) or config.shared_mem or config.cluster or config.cooperative:
                raise LaunchError(
                    "the Tile compiler chooses the threads, shared memory and clusters, so a "
                    f"config has only a grid; got {config}"
                )
            checks.check_fit(geometry, contract, checks.KernelLimits(1), device)
        return Launch(self, config, geometry, contract, read, write)

    def __reduce__(self) -> tuple[Any, ...]:
        function, hints = self._source.definition()
        cutile_private.name_for_pickle(function)
        return pickling.reduced("tile", function=function, hints=hints, precompiled=self._shipped)

    @classmethod
    def _unpickle(
        cls, function: FunctionType, hints: dict[str, Any], precompiled: Any
    ) -> "TileKernel":
        import cuda.tile

        return cls(cuda.tile.kernel(function, **hints), precompiled=precompiled)

    def __repr__(self) -> str:
        return f"<TileKernel {self._name}({', '.join(self._source.parameter_names)})>"
