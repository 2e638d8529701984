"""Writes docs/api.md from the docstrings: `python docs/generate_api.py`."""

import ast
import copy
import functools
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import cuda_oxide_py as ox
from cuda_oxide_py.interop.cupy_calls import METHODS, CupyInput

INTRODUCTION = """# API reference

The public names, after `import cuda_oxide_py as ox`. This page is made from the docstrings by
`python docs/generate_api.py`."""
# The runtime makes these, so their constructors are not public.
GIVEN = (
    *("Argument", "AsyncKernelLaunch", "DeviceFuture", "DeviceOp", "Graph", "HostAccess"),
    *("HostWait", "Launch", "Trace", "TraceCost", "TraceSummary", "TracedSubmission"),
)


@functools.cache
def definitions() -> dict[str, list[tuple[Path, Any]]]:
    """The package's classes, methods and functions, by qualified name, from sources and stubs."""
    found: dict[str, list[tuple[Path, Any]]] = {}
    for path in sorted(Path(ox.__file__).parent.rglob("*.py*")):
        # The stand-in's classes are CuPy's, and some have the names of ours.
        if path.suffix in (".py", ".pyi") and "simulated_cupy" not in path.parts:
            for node in ast.parse(path.read_text()).body:
                named = [(getattr(node, "name", ""), node)]
                if isinstance(node, ast.ClassDef):
                    named += [(f"{node.name}.{getattr(m, 'name', '')}", m) for m in node.body]
                for name, each in named:
                    found.setdefault(name, []).append((path, each))
    return found


def parsed(thing: Any) -> Any:
    """Its definition, or its stub if it is compiled. None if it is generated."""
    named = definitions().get(thing.__qualname__, [])
    doc = inspect.cleandoc(thing.__doc__ or "")
    written = [
        node
        for path, node in named
        if path.suffix == ".py" and (ast.get_docstring(node) or "") == doc
    ]
    stubs = [node for path, node in named if path.suffix == ".pyi"]
    # Several modules may have a function of this name, and its code says which one it is.
    own = Path(thing.__code__.co_filename).stem if hasattr(thing, "__code__") else None
    own_stubs = [node for path, node in named if path.name == f"{own}.pyi"]
    return copy.deepcopy((written or own_stubs or stubs or [None])[-1])


def signature(name: str, function: Any, returns: bool = True) -> str:
    """As the source spells it, which is the same under every version of Python."""
    overloads = [
        copy.deepcopy(node)
        for _, node in definitions().get(function.__qualname__, [])
        if "overload" in map(ast.unparse, node.decorator_list)
    ]
    return "`, or `".join(spelled(name, node, returns) for node in overloads or [parsed(function)])


def spelled(name: str, node: Any, returns: bool) -> str:
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg) and isinstance(argument.annotation, ast.Constant):
            argument.annotation = ast.Name(str(argument.annotation.value))
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    spaced = re.sub(r"(: [^:=]+)=", r"\1 = ", ast.unparse(node.args))
    spaced = spaced.replace("StreamLike | None", "StreamLike")  # Stubs add what it has already.
    call = f"{name}({spaced})"
    if "with_block" in map(ast.unparse, node.decorator_list):
        given = ast.unparse(node.returns.slice)
        return f"with {call}" + f" as {given}" * (given != "None")
    if returns and node.returns is not None:
        call += " -> " + ast.unparse(node.returns).strip("'")
    call = re.sub(r"\b(?:_npt\.|elements\.|foreign\.|contextlib\.|_(?=[A-Z]))", "", call)
    return f"await {call}" if isinstance(node, ast.AsyncFunctionDef) else call


def item(code: str, doc: str | None) -> str:
    return " ".join([f"- `{code}`{':' if doc else ''}", *(doc or "").split()])


def fields(cls: type) -> Iterator[tuple[str, str]]:
    """Annotated attributes, each documented by the string that follows it."""
    body = getattr(parsed(cls), "body", [])
    for node, following in itertools.pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign):
            doc = following.value.value if isinstance(following, ast.Expr) else None
            yield node.target.id, item(re.sub(r"Final\[(.*)\]", r"\1", ast.unparse(node)), doc)


def documentation(cls: type, name: str) -> str | None:
    """A method's docstring, or that of the one that it overrides."""
    return next(
        filter(None, (vars(base)[name].__doc__ for base in cls.__mro__ if name in vars(base))), None
    )


def members(cls: type) -> Iterator[str]:
    found: dict[str, str] = {}
    for base in cls.__mro__:
        if not base.__module__.startswith(ox.__name__):
            continue
        if base is not cls and getattr(ox, base.__name__, None) is base:
            found["inherited"] = f"- Everything that `{base.__name__}` has."
            break
        if base is CupyInput:
            found["forwarded"] = item("`, `".join(METHODS), "Those of `self.to_cupy()`.")
            continue
        for name, line in fields(base):
            found.setdefault(name, line)
        for name in sorted(vars(base).keys() - found.keys()):
            member = getattr(base, name, None)
            if name.startswith("_"):
                continue
            if callable(member):
                found[name] = item(signature(name, member), documentation(cls, name))
            elif inspect.isdatadescriptor(member) and member.__doc__:
                found[name] = item(name, member.__doc__)
    return (line for name, line in found.items() if not name.startswith("_"))


def has_constructor(cls: type) -> bool:
    node = parsed(cls.__init__)
    return isinstance(node, ast.FunctionDef) and "Never" not in ast.unparse(node.args)


def describe(name: str, thing: Any, made_by_users: bool = True) -> Iterator[str]:
    yield f"### `{name}`"
    if not inspect.isclass(thing):
        yield f"`{signature(name, thing)}`"
    elif issubclass(thing, Exception):
        yield "Derives from " + " and ".join(f"`{b.__name__}`" for b in thing.__bases__) + "."
    elif made_by_users and has_constructor(thing):
        yield f"`{signature(name, thing.__init__, returns=False)}`"
    yield inspect.cleandoc(thing.__doc__ or "")
    if inspect.isclass(thing) and not issubclass(thing, Exception):
        yield "\n".join(members(thing))


def section(title: str, module: ModuleType) -> Iterator[str]:
    yield f"## `{title}`"
    yield inspect.cleandoc(module.__doc__ or "").partition("\n\n")[0]
    things = {name: getattr(module, name) for name in module.__all__}
    routines = {name: thing for name, thing in things.items() if callable(thing)}
    values = [n for n, thing in things.items() if not (callable(thing) or inspect.ismodule(thing))]
    if values:
        yield textwrap.fill("Values: " + ", ".join(f"`{name}`" for name in values) + ".", 100)
    # Errors go last.
    for name, thing in sorted(routines.items(), key=lambda pair: pair[0].endswith("Error")):
        yield from describe(name, thing, made_by_users=name not in GIVEN)


def aliases() -> Iterator[str]:
    """A type alias has no docstring at run time, so each is read from the string after it."""
    yield "## `ox.typing`"
    yield ox.typing.__doc__ or ""
    body = ast.parse(inspect.getsource(ox.typing)).body
    yield "\n".join(
        item(node.target.id, following.value.value)
        for node, following in itertools.pairwise(body)
        if isinstance(node, ast.AnnAssign)
    )


def reference() -> str:
    parts = [INTRODUCTION, *section("ox", ox)]
    for name in ox.__all__:
        if inspect.ismodule(module := getattr(ox, name)) and name not in ("errors", "typing"):
            parts += section(f"ox.{name}", module)
    parts += aliases()
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference())
