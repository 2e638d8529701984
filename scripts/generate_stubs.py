"""Writes a `.pyi` file for each `.pyx` file. With `--check`, it only lists those that are stale.

stubgen-pyx does the work, from the annotations and docstrings in the source. Cython allows no
annotation on a C attribute or on the result of a `cpdef`, so those take a `# type:` comment.
"""

import ast
import logging
import re
import sys
import tempfile
from pathlib import Path

from stubgen_pyx import StubgenPyx
from stubgen_pyx.config import StubgenPyxConfig
from stubgen_pyx.postprocessing.collect_names import collect_names
from stubgen_pyx.postprocessing.trim_imports import trim_imports

PACKAGE = Path(__file__).resolve().parent.parent / "cuda_oxide_py"
# Whatever only compiled code calls needs no annotations. mypy still refuses such a call in Python.
LENIENT = "allow-untyped-defs, allow-incomplete-defs, allow-any-generics"
HEADER = "# Generated from {} by `make stubs`. Do not edit.\n# mypy: {}\n"


def is_only_in_c(node: ast.stmt) -> bool:
    """Whether it is a struct, a union, a `ctypedef` or a C enum. Python can import none."""
    return bool(re.match(r"class \w+\(TypedDict.*\)|\w+: TypeAlias", ast.unparse(node)))


def refine(cls: ast.ClassDef, source: str) -> None:
    """Add what the generator leaves out: that a class is final, and its attributes' types."""
    if re.search(rf"@cython.final\n(@.*\n)*cdef class {cls.name}\b", source):
        cls.decorator_list.append(ast.Name("final"))
    body = "".join(re.findall(rf"(?m)^cdef class {cls.name}\b.*\n((?: .*\n|\n)*)", source))
    comments = dict(re.findall(r"(\w+)  # type: (.*?)(?:  #|\n)", body))
    for field in (node for node in cls.body if isinstance(node, ast.AnnAssign) and body):
        given = ast.unparse(field.annotation)
        kind = comments.get(ast.unparse(field.target))
        if kind is not None:
            given = f"Final[{kind}]" if given.startswith("Final") else kind
        field.annotation = ast.parse(re.sub(r"\bobject\b", "Any", given), mode="eval").body


def finished(generated: str, pyx: Path) -> str:
    source = "".join(path.read_text() for path in (pyx, pyx.with_suffix(".pxd")) if path.exists())
    tree = ast.parse(generated)
    tree.body = [node for node in tree.body if not is_only_in_c(node)]
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            refine(node, source)
    results = dict(re.findall(r"cpdef (?:\w+ )?(\w+)\([^)]*\).*:  # type: .* -> (.*)", source))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name in results:
            node.returns = ast.parse(results[node.name], mode="eval").body
    text = ast.unparse(tree)
    tree.body[1:1] = ast.parse(
        "\n".join(
            f"from typing import {name}"
            for name in ("Any", "final")
            if not re.search(rf"from typing import .*\b{name}\b", text)
        )
    ).body
    text = ast.unparse(trim_imports(tree, collect_names(tree)))
    if unknown := re.findall(r"(?m)^(?!from ).*\bIncomplete\b.*", text):
        raise SystemExit("\n".join([f"{pyx} lacks an import for these annotations:", *unknown]))
    return HEADER.format(pyx.name, LENIENT) + text + "\n"


def stubs() -> dict[Path, str]:
    generator = StubgenPyx(StubgenPyxConfig(include_private=True, trim_imports=False))
    with tempfile.TemporaryDirectory() as folder:
        results = generator.convert_multiple_files(sorted(PACKAGE.rglob("*.pyx")), Path(folder))
        return {
            each.pyx_file.with_suffix(".pyi"): finished(each.pyi_file.read_text(), each.pyx_file)
            for each in results
        }


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # It warns of C declarations, which no stub has.
    wanted, present = stubs(), {path: path.read_text() for path in PACKAGE.rglob("*.pyi")}
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if stale and "--check" in sys.argv:
        raise SystemExit("\n".join([*map(str, stale), "These are stale. Run `make stubs`."]))
    for path in stale:
        path.write_text(wanted[path]) if path in wanted else path.unlink()
