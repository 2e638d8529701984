"""The arrays of CuPy and PyTorch that a function can be seen to have, before it runs."""

import inspect
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from types import CellType

from ..interop import libraries

_MOST_OBJECTS = 10_000


def library_arrays(function: object) -> Iterator[object]:
    """Those in its closure, the globals that it names and their attributes, the nearest first."""
    module = getattr(getattr(function, "func", function), "__module__", None)
    seen, queue = {id(function)}, [function]
    for thing in queue:  # The list grows.
        if libraries.is_cupy(thing) or libraries.is_torch(thing):
            yield thing
            continue
        for part in islice(_parts(thing, module), max(_MOST_OBJECTS - len(queue), 0)):
            if id(part) not in seen:
                seen.add(id(part))
                queue.append(part)


def _parts(thing: object, module: object) -> Iterable[object]:
    if isinstance(thing, list | tuple | dict):
        return list(thing.values() if isinstance(thing, dict) else thing)
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if inspect.ismethod(thing):
        return thing.__func__, thing.__self__
    if inspect.isfunction(thing):
        # A function of some other module is a library's, and has none of the user's arrays.
        if thing.__module__ != module:
            return ()
        names = thing.__globals__.keys() & thing.__code__.co_names
        cells = [_contents(cell) for cell in thing.__closure__ or ()]
        return *cells, thing.__defaults__, *(thing.__globals__[name] for name in names)
    is_users = not (inspect.ismodule(thing) or inspect.isclass(thing))
    is_users &= not type(thing).__module__.startswith(("cuda_oxide_py", "cupy"))
    return list(getattr(thing, "__dict__", {}).values()) if is_users else ()


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # The name is not bound yet.
        return None
