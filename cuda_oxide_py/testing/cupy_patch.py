"""`patch_cupy`: our checks under code that names `cupy.RawKernel`, and that nobody edits.

Such code was written for CuPy's conventions, and goes back to CuPy once it has been checked. So
these kernels do what CuPy would, and report each place where ours would have done otherwise.
CuPy itself needs a GPU, so on the simulator the patch also puts `simulated_cupy` in its place.
"""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import numpy as np

from ..backends import active, started, when_simulating, would_simulate
from ..compat import cupy_private
from ..compiler.parameters import Form, Parameter
from ..errors import ArgumentError, BorrowError, LaunchError, LaunchWarning, OxideError
from ..interop import libraries
from ..launch.arguments import arg
from ..launch.simt import arguments
from ..launch.simt.kernel import RawKernel
from ..launch.simt.module import RawModule
from ..order.context import current_context
from ..order.observer import observers
from ..storage.unsafe import Bytes, pointer
from ..submit.placement import CUPY
from ..submit.sink import sending_to
from ..support.callsite import warn
from ..support.with_block import undoing
from ..typing import Arrays, StreamLike
from ..views import elements
from . import cupy_usage, subprocesses
from .races import RaceFinder
from .tensor_addresses import TensorAddress, patch_data_ptr


def _axes(given: Any) -> Any:
    """CuPy reads three axes at most, and takes any that is not positive for one."""
    if not isinstance(given, tuple):
        return given
    return tuple(max(1, int(length)) for length in given[:3]) or (1,)


def _cupy_scalar(value: object) -> bytes | None:
    """The bytes that CuPy passes for a number, whatever the parameter's type."""
    if isinstance(value, bool | int | float | complex | np.generic | np.ndarray):
        array = np.asarray(value)
        if array.size == 1 and array.dtype != object:
            return array.tobytes()
    return None


def _unchecked(
    parameter: Parameter, mode: str | None, value: Any, named: dict[str, list[Any]]
) -> object:
    """An argument as the bytes that CuPy would pass. Its array is added to `named`, by keyword."""
    is_array = libraries.is_cupy(value)
    is_pointer = parameter.form in (Form.POINTER, Form.REFERENCE)
    if is_pointer and (is_array or libraries.is_memory_pointer(value)):
        named[mode or "write"].append(value)
        return pointer(value.data.ptr if is_array else value.ptr)
    theirs = _cupy_scalar(value)
    if theirs is None or not (is_pointer or parameter.form == Form.VALUE):
        return value
    data = theirs[: parameter.nbytes].ljust(parameter.nbytes, b"\0")
    return Bytes(data) if parameter.form == Form.VALUE else pointer(int.from_bytes(data, "little"))


class CheckedKernel(RawKernel):
    """What `cupy.RawKernel` is under the patch."""

    def _report(self, error: OxideError) -> None:
        warn(str(error), LaunchWarning)

    def _as_cupy_passes(self, index: int, parameter: Parameter, value: object) -> object:
        if isinstance(value, TensorAddress) and parameter.form == Form.POINTER:
            tensor = value.tensor()  # The kernel may well be told its strides.
            return value if tensor is None else arg(tensor, strided=True)
        dtype, theirs = arguments.scalar_type(parameter), _cupy_scalar(value)
        if parameter.form != Form.VALUE or dtype is None or theirs is None:
            return value
        try:
            ours = elements.element_bytes(value, dtype)
        except ArgumentError:
            return value  # The launch will refuse it, in its own words.
        if theirs[: len(ours)] == ours:
            return value
        place = arguments.place(self.name, index, parameter)
        self._report(
            ArgumentError(
                f"{place}: got {elements.describe(value)}, which CuPy passes as {len(theirs)} "
                f"bytes of another type without converting it; pass a {dtype.name}"
            )
        )
        return Bytes(theirs[: len(ours)].ljust(len(ours), b"\0"))

    def __call__(
        self,
        grid: Any,
        block: Any,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: StreamLike = None,
        read: Arrays = (),
        write: Arrays = (),
        programmatic_dependent_launch: bool = False,
    ) -> None:
        cupy_usage.note_use()
        grid, block, context = _axes(grid), _axes(block), current_context()
        parameters = self._parameters(context)
        if len(args) != len(parameters):
            raise arguments.wrong_count(self.name, parameters, args)
        values = list(map(self._as_cupy_passes, range(len(args)), parameters, args))
        chosen = CUPY.current(context) if stream is None else stream
        launch = partial(
            super().__call__,
            shared_mem=shared_mem,
            read=read,
            write=write,
            programmatic_dependent_launch=programmatic_dependent_launch,
        )
        try:
            with sending_to(RaceFinder(self._report)):
                return launch(grid, block, values, stream=chosen)
        except (ArgumentError, BorrowError, LaunchError) as error:
            if active().name != "cuda" and not isinstance(error, ArgumentError):
                raise  # Only CuPy can try a launch that does not fit.
            self._report(error)
        if active().name == "cuda":
            unchecked: Any = self.kernel
            unchecked(grid, block, args, shared_mem, stream, self.enable_cooperative_groups)
            return
        named: dict[str, Any] = {"read": [], "write": []}
        each = zip(parameters, self.modes, args, strict=True)
        values = [_unchecked(parameter, mode, value, named) for parameter, mode, value in each]
        with sending_to(RaceFinder(self._report)):
            launch(grid, block, values, stream=chosen, **named)

    def __getstate__(self) -> dict[str, Any]:
        """As CuPy's, which `RawKernel.from_cupy` reads."""
        settings = self._module.settings
        return {**asdict(settings), "name": self.name, "file_path": self.file_path}


class StrictKernel(CheckedKernel):
    """What `cupy.RawKernel` is under a strict patch."""

    def _report(self, error: OxideError) -> None:
        raise error


def _simulates() -> bool:
    backend = started()
    return would_simulate() if backend is None else backend.name == "sim"


class _LeavesJitifyToCuPy(type):
    """We cannot compile with Jitify, so such code stays CuPy's own, and unchecked."""

    def __call__(cls, *args: Any, **keywords: Any) -> Any:
        if not keywords.get("jitify"):
            return super().__call__(*args, **keywords)
        if _simulates():  # No CuPy is there to take it, and much of such code needs no Jitify.
            return super().__call__(*args, **keywords | {"jitify": False})
        warn("a kernel with jitify=True cannot be checked, and is left to CuPy", LaunchWarning)
        return cupy_private.original(cls.__name__)(*args, **keywords)


def _classes(kernel: type[CheckedKernel]) -> dict[str, type]:
    own_kernel = _LeavesJitifyToCuPy("RawKernel", (kernel,), {"__module__": "cupy"})
    members = {"__module__": "cupy", "_kernel_class": own_kernel}
    return {
        "RawKernel": own_kernel,
        "RawModule": _LeavesJitifyToCuPy("RawModule", (RawModule,), members),
    }


_LENIENT, _STRICT = _classes(CheckedKernel), _classes(StrictKernel)


@cache
def _prepare_stand_in() -> None:
    from .checks import follow_environment
    from .simulated_cupy import importing

    importing.define_raw_classes(_LENIENT)
    when_simulating(follow_environment)  # Patched code may use no name of the package itself.


def _install_stand_in(strict: bool) -> contextlib.ExitStack:
    from .simulated_cupy import importing, order

    _prepare_stand_in()
    undo = importing.install()
    order.strictness.append(strict)
    undo.callback(order.strictness.pop)
    for observer in order.OperationFinder(), cupy_usage.LaunchNoter():
        observers.append(observer)
        undo.callback(observers.remove, observer)
    return undo


def was_used() -> bool:
    """Whether this process has launched a kernel or made a CuPy array under the patch.

    On a GPU it knows of `RawKernel`s, and of arrays that the patching thread took from a pool.
    """
    return cupy_usage.used.is_set()


def patch_cupy(strict: bool = False) -> contextlib.AbstractContextManager[object]:
    """Make `cupy.RawKernel` and `cupy.RawModule` ours, to check code without editing it.

    A launch that we would refuse gives a `LaunchWarning`, and goes ahead as in CuPy. So does one
    whose result our conversion of a scalar, or a wait of ours, would change. With `strict` they
    raise instead, as a wrong number of arguments always does.

    On the simulator, `import cupy` gives a stand-in over NumPy, whether or not CuPy is installed.
    On a GPU this raises `OxideError` without CuPy.

    The patch starts at this call, and reaches the kernels that are made from then on. It lasts for
    the process, or in a `with` statement until the block ends. Python processes that are started
    meanwhile inherit it through the environment.
    """
    undo = _install_stand_in(strict) if _simulates() else contextlib.ExitStack()
    try:
        import cupy
    except ImportError as error:
        raise OxideError("patch_cupy needs CuPy: install the cu12 or the cu13 extra") from error
    if not _simulates():
        cupy_private.RAW_CLASSES.require(OxideError)
        patch_data_ptr(undo)
        cupy_usage.watch_allocations(cupy, undo)
    for module in map(sys.modules.__getitem__, cupy_private.MODULES_WITH_RAW_CLASSES):
        for name, ours in (_STRICT if strict else _LENIENT).items():
            undo.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, ours)
    subprocesses.pass_patch_on(strict, undo)
    return undoing(undo)
