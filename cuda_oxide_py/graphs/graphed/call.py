"""One call of a graphed function, and what it does when it is watched."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any, NamedTuple

from ...compat import cupy_capture, torch_private
from ...views.view import View
from .arrays import view_of
from .changes import Change, Snapshot
from .kinds import Unreplayable
from .reach import Reach
from .state import State
from .watch import Watch


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    keywords: dict[str, Any]

    def plainly(self) -> Any:
        return self.function(*self.args, **self.keywords)

    def rehearse(self) -> Any:
        """A plain call that prepares for the recording."""
        with cupy_capture.rehearsing():
            return self.plainly()

    def state(self, reach: Reach) -> State:
        """The detailed walk. Its order is that of the quick one, which every call makes."""
        code = getattr(self.function, "__code__", None)
        names = code.co_varnames[: code.co_argcount] if code else ()
        own, *rest = names if names and hasattr(self.function, "__self__") else ("", *names)
        roots = self.function, self.keywords, *self.args
        return State(reach, (own, "the keywords", *rest), roots, True)


class Conduct(NamedTuple):
    """What two calls from the same state have to agree on."""

    path: list[object]
    result: bytes


class Watched:
    """A call that has been made, with what it did to the state."""

    def __init__(self, call: Call, reach: Reach, before: State) -> None:
        self._call, self._reach, self._before = call, reach, before
        self._snapshot = Snapshot(before)
        self._layouts = list(map(_layout, before.views))
        versions = list(map(_version, before.views))
        self._watch = Watch()
        with cupy_capture.rehearsing():
            self.result = self._watch.call(*call)
        self.ran = self._watch.ran
        # The arrays of whose writes autograd has heard.
        self.bumped = [i for i, it in enumerate(before.views) if _version(it) != versions[i]]

    def changes(self) -> list[Change]:
        return list(self._snapshot.changes())

    def conduct(self) -> Conduct:
        """Raises `Unreplayable` unless the call only did work on the device and rebound arrays."""
        if self._watch.complaint is not None:
            raise Unreplayable(self._watch.complaint)
        if self._reach.stream_name is not None:
            raise Unreplayable(f"it uses {self._reach.stream_name}, whose work a graph would miss")
        before, after = self._before, self._call.state(self._reach)
        if after.all_but_arrays != before.all_but_arrays:
            raise Unreplayable(f"it changes {difference(before, after.all_but_arrays)}")
        if self._snapshot.has_written_on_host():
            raise Unreplayable("it writes an array on the host")
        if [_layout(view_of(each)) for each in before.arrays] != self._layouts:
            raise Unreplayable("it closes or reshapes an array in place, or gives it a gradient")
        result = State(self._reach, ("its result",), (self.result,), True, before)
        return Conduct(self._watch.path, result.all_but_arrays)


def _layout(view: View) -> object:
    tensor = view._autograd
    gradient = id(tensor.grad) if tensor is not None and tensor.requires_grad else None
    return view._address, view.dtype, view.shape, view.strides, view.closed, gradient


def _version(view: View) -> int | None:
    return None if view._autograd is None else torch_private.version_of(view._autograd)


def difference(state: State, other: bytes) -> str:
    """The first place where a detailed state differs from another's `all_but_arrays`."""
    own = state.all_but_arrays
    if own == other:
        return "the layout of an array"
    pairs = enumerate(zip(own, other, strict=False))
    offset = next((index for index, (a, b) in pairs if a != b), len(own))
    return state.path_to(bisect_right([edge.offset for edge in state.edges], offset) - 1)
