"""The arrays that some code can be seen to have, without running it. The search is best effort."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from types import CellType

from ..views.view import View
from . import libraries

_MOST_OBJECTS = 10_000


def library_arrays(function: object) -> Iterator[object]:
    """CuPy's and PyTorch's, in its closure, the globals that it names and their attributes."""
    home = getattr(getattr(function, "func", function), "__module__", None)
    found = named_arrays({"": function}, {"__name__": home})
    return iter({id(each): each for _, each in found if not isinstance(each, View)}.values())


def named_arrays(
    names: Mapping[str, object], home: Mapping[str, object]
) -> Iterator[tuple[str, object]]:
    """Each array that the names lead to, after its path, with the nearest first.

    Only the functions of the module whose globals are `home` are looked into.
    """
    seen, queue = set(), list(names.items())
    for path, thing in queue:  # The list grows.
        if isinstance(thing, View) or libraries.is_cupy(thing) or libraries.is_torch(thing):
            yield path, thing
        elif id(thing) not in seen:
            seen.add(id(thing))
            parts = _parts(path, thing, home.get("__name__"))
            queue += islice(parts, max(_MOST_OBJECTS - len(queue), 0))


def _parts(path: str, thing: object, module: object) -> Iterable[tuple[str, object]]:
    if isinstance(thing, list | tuple | dict):
        items = list(thing.items()) if isinstance(thing, dict) else enumerate(thing)
        return ((f"{path}[{key!r}]", each) for key, each in items)
    if isinstance(thing, partial):
        names = "func", "args", "keywords"
        return [(f"{path}.{name}", getattr(thing, name)) for name in names]
    if inspect.ismethod(thing):
        return (path, thing.__func__), (f"{path}.__self__", thing.__self__)
    if inspect.isfunction(thing):
        # A function of some other module is a library's, and has none of the user's arrays.
        if thing.__module__ != module:
            return ()
        code, cells = thing.__code__, map(_contents, thing.__closure__ or ())
        found = [(name, thing.__globals__.get(name)) for name in code.co_names]
        found += zip(code.co_freevars, cells, strict=True)
        return [*found, (f"{path}.__defaults__", thing.__defaults__)]
    is_users = not (inspect.ismodule(thing) or inspect.isclass(thing))
    is_users &= not type(thing).__module__.startswith(("cuda_oxide_py", "cupy"))
    attributes = list(getattr(thing, "__dict__", {}).items()) if is_users else ()
    return [(f"{path}.{name}", each) for name, each in attributes]


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # The name is not bound yet.
        return None
