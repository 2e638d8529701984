"""Which module may import which, read from the source of Python and Cython alike."""

import functools
import graphlib
import re
from pathlib import Path
from typing import NamedTuple

import cuda_oxide_py as ox

ROOT = Path(ox.__file__).parent
# A folder may import those in its own layer and in earlier ones. Modules at the top are leaves,
# such as `errors`, or public namespaces that only the package itself imports.
LAYERS = [
    {"compiler", "display"},
    {"device"},
    {"runtime", "memory"},
    {"ops"},
    {"storage", "interop"},
    {"launch", "graphs"},
    {"tools"},
]
# These import nothing of ours, so any layer may use them.
PRIVATE_NAMES = {"interop.cupy_private", "interop.torch_private"}
OPTIONAL = {"cupy", "cupy_backends", "cuda", "torch", "IPython"}
STATEMENT = re.compile(
    r"^( *)(?:from (\.*)([\w.]*) c?import (?:\(([^)]*)\)|(.*))|import ([\w.]+))", re.MULTILINE
)


class Import(NamedTuple):
    importer: str
    target: str  # A module of ours, or another package's name after a "+".
    late: bool


def sources():
    paths = (path for suffix in ("py", "pyx", "pxd") for path in ROOT.rglob(f"*.{suffix}"))
    return [path for path in paths if "data" not in path.relative_to(ROOT).parts]


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports_of(path, modules):
    text = re.sub(r"^if TYPE_CHECKING:\n(?: .*\n|\n)*", "", path.read_text(), flags=re.MULTILINE)
    folders = list(path.relative_to(ROOT).parts[:-1])
    for indent, dots, module, several, one, absolute in STATEMENT.findall(text):
        if not dots:
            yield Import(module_of(path), "+" + (absolute or module).split(".")[0], bool(indent))
            continue
        base = [*folders[: len(folders) - len(dots) + 1], *filter(None, module.split("."))]
        for name in re.findall(r"(\w+)(?: as \w+)?", (several or one).partition("#")[0]):
            target = ".".join([*base, name])
            target = target if target in modules else ".".join(base) or "__init__"
            yield Import(module_of(path), target, bool(indent))


MODULES = set(map(module_of, sources()))
IMPORTS = {each for path in sources() for each in imports_of(path, MODULES)}


def test_the_reader_sees_each_kind_of_import():
    assert {
        Import("runtime.submission", "runtime.accesses", False),  # It is only in the .pxd file.
        Import("runtime.submission", "runtime.observer", False),  # `from . import observer`
        Import("interop.libraries", "+torch", True),
    } <= IMPORTS
    assert not [each for each in IMPORTS if each.target[0] != "+" and each.target not in MODULES]
    assert not [each for each in IMPORTS if each.target == "+cuda_oxide_py"]


def test_no_modules_import_each_other_in_a_cycle():
    order = graphlib.TopologicalSorter()
    for each in IMPORTS:
        if each.importer != each.target:
            order.add(each.importer, each.target)
    assert len(list(order.static_order())) >= len(MODULES) // 2  # It raises for a cycle.


def test_each_folder_imports_only_its_own_layer_and_earlier_ones():
    level = {folder: index for index, layer in enumerate(LAYERS) for folder in layer}
    assert set(level) == {path.parent.name for path in ROOT.glob("*/__init__.py")}
    upward = [
        each
        for each in IMPORTS
        if each.target not in PRIVATE_NAMES
        and level.get(each.target.split(".")[0], 0) > level.get(each.importer.split(".")[0], 99)
    ]
    assert not upward
    assert not [each for each in IMPORTS if each.importer in PRIVATE_NAMES and "+" not in each[1]]


@functools.cache
def needs_optional_library(target):
    return target.removeprefix("+") in OPTIONAL or any(
        needs_optional_library(each.target)
        for each in IMPORTS
        if each.importer == target != each.target and not each.late
    )


def test_an_import_is_late_only_for_an_optional_library():
    assert not [each for each in IMPORTS if each.late and not needs_optional_library(each.target)]


def files_matching(pattern):
    return {module_of(path) for path in sources() if re.search(pattern, path.read_text())}


def test_other_libraries_private_names_are_in_one_module_each():
    assert files_matching(r"cuda\.tile(\.| import )_(?!_)") == {"compiler.tile"}
    private = r"""(?<![\w.])_?{0}(\(\)|"\])?(\.\w+)*(\._[A-Za-z]| import _)"""
    assert files_matching(private.format("torch")) == {"interop.torch_private"}
    assert files_matching(private.format("cupy")) == {"interop.cupy_private"}


def test_no_module_rebinds_a_global():
    """State belongs to an object. The bridge stands for the driver, whose state is C globals."""
    assert files_matching(r"(?m)^\s+global ") == {"device.sim.bridge"}
