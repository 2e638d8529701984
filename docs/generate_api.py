"""Writes docs/api.md from the docstrings: `python docs/generate_api.py`."""

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import cuda_oxide_py as ox
from cuda_oxide_py.runtime.report import StorageEntry
from cuda_oxide_py.tools.trace import Access, TracedSubmission, TracedWait

INTRODUCTION = """# API reference

The public names, after `import cuda_oxide_py as ox`. This page is made from the docstrings by
`python docs/generate_api.py`."""
RECORDS = (TracedSubmission, TracedWait, Access, StorageEntry)


def parsed(thing: Any) -> Any:
    """Its definition in the source; None if it is compiled or generated."""
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]
    except (OSError, TypeError, SyntaxError):
        return None


def signature(name: str, function: Any, returns: bool = True) -> str:
    """As the source spells it, which is the same under every version of Python."""
    node = parsed(function)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        node = ast.parse(f"def f{inspect.signature(function)}: ...").body[0]
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg) and isinstance(argument.annotation, ast.Constant):
            argument.annotation = ast.Name(str(argument.annotation.value))
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    spaced = re.sub(r"(: [^:=]+)=", r"\1 = ", ast.unparse(node.args))
    call = f"{name}({spaced})"
    if "contextlib.contextmanager" in map(ast.unparse, node.decorator_list):
        return f"with {call}"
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
            yield node.target.id, item(ast.unparse(node), doc)


def members(cls: type) -> Iterator[str]:
    found: dict[str, str] = {}
    for base in cls.__mro__:
        if not base.__module__.startswith(ox.__name__):
            continue
        if base is not cls and getattr(ox, base.__name__, None) is base:
            found["inherited"] = f"- Everything that `{base.__name__}` has."
            break
        for name, line in fields(base):
            found.setdefault(name, line)
        for name in sorted(vars(base).keys() - found.keys()):
            member = getattr(base, name, None)
            if name.startswith("_"):
                continue
            if callable(member):
                found[name] = item(signature(name, member), inspect.getdoc(member))
            elif inspect.isdatadescriptor(member) and member.__doc__:
                found[name] = item(name, member.__doc__)
    return (line for name, line in found.items() if not name.startswith("_"))


def has_constructor(cls: type) -> bool:
    node = parsed(cls.__init__)
    return isinstance(node, ast.FunctionDef) and not isinstance(node.body[0], ast.Raise)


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
    given = ox.AsyncKernelLaunch, ox.DeviceFuture, ox.DeviceOp, ox.Graph, ox.Launch, ox.Trace
    # Errors go last.
    for name, thing in sorted(routines.items(), key=lambda pair: pair[0].endswith("Error")):
        yield from describe(name, thing, made_by_users=thing not in given)


def reference() -> str:
    parts = [INTRODUCTION, *section("ox", ox)]
    for name in ox.__all__:
        if inspect.ismodule(module := getattr(ox, name)) and module is not ox.errors:
            parts += section(f"ox.{name}", module)
    parts.append("## Records of traces and memory reports")
    for record in RECORDS:
        parts += describe(record.__name__, record)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference())
