"""Lazy operations. An op only describes work; submitting it makes the ordinary, eager calls."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any, Generic, TypeVar, overload

from ..errors import ArgumentError
from ..submit.sink import check_may_wait, current_recorder
from ..submit.stream import as_stream
from ..support.locks import Lock
from ..typing import StreamLike
from .future import DeviceFuture
from .task import Run, Steps, Stop, Task

T = TypeVar("T", covariant=True)
U = TypeVar("U")


class DeviceOp(Generic[T]):
    """Work that does nothing until `submit`, `sync` or `await`, and is ordered then.

    Each of those runs it anew; `shared` makes an op that runs once.
    """

    def __init__(self, start: Callable[[Run], Steps[Any]]) -> None:
        self._start = start
        self._parent: DeviceOp[Any] | None = None
        self._function: Callable[[Any], Any] | None = None
        self._when_finished = False

    def _followed_by(self, function: Callable[[Any], Any], when_finished: bool) -> "DeviceOp[Any]":
        if not callable(function):
            raise ArgumentError(f"then and map take a function; got {type(function).__name__}")
        op = DeviceOp[Any](self._start)
        op._parent, op._function, op._when_finished = self, function, when_finished
        return op

    @overload
    def then(self, f: "Callable[[T], DeviceOp[U]]") -> "DeviceOp[U]": ...
    @overload
    def then(self, f: Callable[[T], U]) -> "DeviceOp[U]": ...
    def then(self, f: Callable[[T], Any]) -> "DeviceOp[Any]":
        """Call `f(value)` at submission, and go on with the op that it returns, on this stream.

        `f` sees handles, not finished data. If it returns no op, that is the value.
        """
        return self._followed_by(f, False)

    def map(self, f: Callable[[T], U]) -> "DeviceOp[U]":
        """Make the value `f(value)`, called once the work so far is complete."""
        return self._followed_by(f, True)

    def shared(self) -> "DeviceOp[T]":
        """An op that runs this one once, however many consumers it has, on whatever streams."""
        return DeviceOp(_Shared(self).steps)

    def submit(self, stream: StreamLike = None) -> DeviceFuture[T]:
        """Enqueue the work, and return at once. An error on the way goes into the future.

        Inside `ox.capture()` it is raised instead, so that no graph silently lacks a step.
        """
        task = Task(self._steps, Run(None if stream is None else as_stream(stream)))
        task.advance()
        if task.failure is not None and current_recorder() is not None:
            task.failure.throw()
        return DeviceFuture(task)

    def sync(self, stream: StreamLike = None) -> T:
        """Submit and wait. It needs no event loop, and works inside a running one.

        It raises the error of any step, and `CaptureError` inside `ox.capture()`.
        """
        check_may_wait("DeviceOp.sync")
        return self.submit(stream).result()

    def __await__(self) -> Generator[Any, None, T]:
        check_may_wait("awaiting an op")
        return self.submit().__await__()

    def _steps(self, run: Run) -> Steps[Any]:
        # A loop and a stack, so that no length of chain meets the recursion limit.
        links: list[DeviceOp[Any]] = []
        value: Any = self
        more = True
        while more:
            while value._parent is not None:
                links.append(value)
                value = value._parent
            value, more = (yield from value._start(run)), False
            while links and not more:
                link = links.pop()
                assert link._function is not None
                if link._when_finished:
                    check_may_wait("DeviceOp.map")
                    yield Stop.UNTIL_COMPLETE
                else:
                    yield Stop.BETWEEN_STEPS
                value = run.call(link._function, value)
                more = isinstance(value, DeviceOp) and not link._when_finished
        return value


class _Shared:
    def __init__(self, parent: DeviceOp[Any]) -> None:
        self._source: DeviceOp[Any] | Task = parent
        self._lock = Lock()

    def steps(self, run: Run) -> Steps[Any]:
        with self._lock:
            if isinstance(self._source, DeviceOp):
                self._source = Task(self._source._steps, run.branch())
            task = self._source
        while not (yield from task.advanced_for(run)):
            yield Stop.UNTIL_COMPLETE
        return task.value


def _ready(result: U, run: Run) -> Steps[U]:
    yield from ()
    return result


def value(x: U) -> DeviceOp[U]:
    """An op that does nothing, and has this value."""
    return DeviceOp(partial(_ready, x))


def _together(ops: tuple[DeviceOp[Any], ...], run: Run) -> Steps[tuple[Any, ...]]:
    going = tasks = [Task(op._steps, run.branch()) for op in ops]
    while True:
        paused = []
        for task in going:
            if not (yield from task.advanced_for(run)):
                paused.append(task)
            run.stream = run.stream or task.run.stream
        if not paused:
            return tuple(task.value for task in tasks)
        going = paused
        yield Stop.UNTIL_COMPLETE


def zip(*ops: DeviceOp[Any]) -> DeviceOp[tuple[Any, ...]]:
    """Submit the ops from left to right; the value is the tuple of theirs.

    Under a scheduling policy each may get a stream of its own. The first error stops the rest.
    """
    for op in ops:
        if not isinstance(op, DeviceOp):
            raise ArgumentError(f"zip takes ops; got {type(op).__name__}. ox.value wraps a value.")
    return DeviceOp(partial(_together, ops))


def resolved(arguments: tuple[Any, ...]) -> DeviceOp[tuple[Any, ...]]:
    """The arguments, with each op among them replaced by its value."""
    if not any(isinstance(each, DeviceOp) for each in arguments):
        return value(arguments)
    return zip(*(each if isinstance(each, DeviceOp) else value(each) for each in arguments))


@overload
def defer(f: Callable[..., DeviceOp[U]], /, *args: Any, **keywords: Any) -> DeviceOp[U]: ...
@overload
def defer(f: Callable[..., U], /, *args: Any, **keywords: Any) -> DeviceOp[U]: ...
def defer(f: Callable[..., Any], /, *args: Any, **keywords: Any) -> DeviceOp[Any]:
    """An op that calls `f(*args)` at submission, which makes any eager call lazy.

    Ops among the arguments run first and pass their values. If `f` returns an op, that runs next.
    """
    if not callable(f):
        raise ArgumentError(f"defer takes a function; got {type(f).__name__}")
    count, names = len(args), tuple(keywords)

    def call(values: tuple[Any, ...]) -> Any:
        return f(*values[:count], **{name: values[i] for i, name in enumerate(names, count)})

    return resolved((*args, *keywords.values())).then(call)
