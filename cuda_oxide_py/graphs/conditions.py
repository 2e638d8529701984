"""`ox.loop_while` and `ox.only_if`: a graph's own loops and branches, decided on the device.

Without them a solver has to copy its residual to the host, and wait, to learn whether to go on.
"""

import contextlib
from collections.abc import Iterator

from .. import dtypes
from ..errors import ArgumentError, CaptureError
from ..interop.imports import not_on_device
from ..interop.library_arrays import view_of
from ..order.history import Mode
from ..submit.operands import Operands
from ..submit.sink import current_recorder
from ..support.with_block import with_block
from ..typing import ArrayLike
from ..views.view import View
from .bindings import Bindings
from .capture import Capture


def _check_flag(view: View, what: str) -> None:
    is_word = view.dtype.kind in "iu" and view.dtype.itemsize == 4
    if view.size != 1 or not (is_word or view.dtype == dtypes.bool_):
        raise ArgumentError(
            f"the flag of ox.{what} must be one bool or 32-bit integer; got "
            f"{dtypes.name(view.dtype)} with shape {view.shape}"
        )


@with_block
def _body(what: str, flag: ArrayLike) -> Iterator[None]:
    capture = current_recorder()
    if not isinstance(capture, Capture):
        raise CaptureError(f"ox.{what} is a part of a graph, so it must be inside ox.capture()")
    with Operands(name=what) as test:
        view = view_of(flag, Mode.READ, test)
        if view is None:
            raise ArgumentError(f"the flag of ox.{what}: {not_on_device(flag)}")
        _check_flag(view, what)
        test.accesses.add(view, Mode.READ)
        test.check_contexts()
        test.accesses.check_borrows()
        body = capture.begin_body(what, test.accesses, view)
    bindings = Bindings(what)
    yield
    # After an error the body stays open and fails the capture, since half a loop may never end.
    capture.end_body(body, bindings.check)


def loop_while(flag: ArrayLike) -> contextlib.AbstractContextManager[None]:
    """In a capture: a block whose work the device repeats while `flag` is not zero.

    `flag` is a device array of one bool or 32-bit integer. It is read before each round, so the
    block may not run at all. Python runs the block once, so update arrays in place.

    It does not wait, except to load a small kernel at its first use. Raises `CaptureError`
    outside `ox.capture()`, if the block rebinds a name whose array it read, or if nothing in it
    can write the flag; and `ArgumentError` for any other flag. An error that leaves the block fails
    the capture, even if it is caught.
    """
    return _body("loop_while", flag)


def only_if(flag: ArrayLike) -> contextlib.AbstractContextManager[None]:
    """As `loop_while`, but the device runs the block once if `flag` is not zero, or skips it."""
    return _body("only_if", flag)
