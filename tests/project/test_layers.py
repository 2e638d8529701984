"""Which module may import which, read from the source of Python and Cython alike."""

import functools
import graphlib
import re
from pathlib import Path
from typing import NamedTuple

import cuda_oxide_py as ox

ROOT = Path(ox.__file__).parent
# Each folder or module at the top may import only those that come before it.
_LAYERS = (
    "_version errors typing support dtypes compat compiler driver simulator backends order memory "
    "submit views interop storage ops launch graphs profiling testing _api tools "
    "reclaim scheduling unsafe vmm __init__ __main__"
)
LAYERS = _LAYERS.split()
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


def imports_of(path, text, modules):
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
FOR_TYPES = re.compile(r"^if TYPE_CHECKING:\n(?: .*\n|\n)*", re.MULTILINE)
WITH_TYPES = {each for path in sources() for each in imports_of(path, path.read_text(), MODULES)}
IMPORTS = {
    each
    for path in sources()
    for each in imports_of(path, FOR_TYPES.sub("", path.read_text()), MODULES)
}


def test_the_reader_sees_each_kind_of_import():
    assert {
        Import("submit.submission", "memory.accesses", False),  # It is only in the .pxd file.
        Import("submit.submission", "order.observer", False),  # It is imported as a module.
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


def layer_of(module):
    return LAYERS.index(module.split(".")[0])


def test_no_import_goes_upward_even_for_a_type():
    assert {module.split(".")[0] for module in MODULES} == set(LAYERS)
    ours = [each for each in WITH_TYPES if each.target[0] != "+"]
    assert not [each for each in ours if layer_of(each.target) > layer_of(each.importer)]


@functools.cache
def needs_optional_library(target):
    return target.removeprefix("+") in OPTIONAL or any(
        needs_optional_library(each.target)
        for each in IMPORTS
        if each.importer == target != each.target and not each.late
    )


def loads_on_first_use(module):
    return module.split(".")[0] in ("simulator", "testing", "_api")


def is_in_every_pytest_run(module):
    return module in ("testing.pytest_hooks", "testing.pytest_fixtures", "testing.pytest_summary")


def test_an_import_is_late_only_for_what_a_program_may_never_use():
    assert not [
        each
        for each in IMPORTS
        if each.late
        and not needs_optional_library(each.target)
        and not loads_on_first_use(each.target)
        and not is_in_every_pytest_run(each.importer)
    ]


def files_matching(pattern):
    return {module_of(path) for path in sources() if re.search(pattern, path.read_text())}


def test_other_libraries_private_names_are_in_one_module_each():
    assert files_matching(r"cuda\.tile(\.| import )_(?!_)") == {"compat.cutile_private"}
    assert files_matching(r"\._(annotated_function|compiler_options)") == set()
    assert files_matching(r"\b_pyfunc") == {"compat.cutile_private"}
    assert files_matching(r"cuda\.core(\.| import )_(?!_)") == {"compat.cuda_core"}
    private = r"""(?<![\w.])_?{0}(\(\)|"\])?(\.\w+)*(\._[A-Za-z]| import _)"""
    assert files_matching(private.format("torch")) == {"compat.torch_private"}
    assert files_matching(private.format("cupy")) == {"compat.cupy_private", "compat.cupy_capture"}


def test_cpythons_private_names_are_in_one_file():
    private = r"\b_Py[A-Z]|PyUnstable|Py_SET_SIZE|Py_REFCNT|wr_object|tp_(descr|flags|vectorcall)"
    assert files_matching(private) == {"compat.cpython"}
    assert files_matching(r'"PyList_GET_\w+"') == {"compat.cpython"}  # Declared as `nogil`.


def test_no_module_rebinds_a_global():
    """State belongs to an object. The bridge stands for the driver, whose state is C globals."""
    assert files_matching(r"(?m)^\s+global ") == {"simulator.bridge"}
