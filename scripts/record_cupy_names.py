"""Write down which modules and names the installed CuPy has, for its stand-in. It needs no GPU.

    python scripts/record_cupy_names.py

`simulated_cupy/catalogue.py` describes the format.
"""

import contextlib
import importlib
import re
import sys
import textwrap
import warnings
from pathlib import Path
from types import ModuleType

import cupy

PACKAGES = "cupy_backends", "cupy", "cupyx"  # Some of the others need the bindings to be loaded.
TARGET = Path(__file__).parents[1] / "cuda_oxide_py/testing/simulated_cupy/recorded_names.py"
LOADED_ON_FIRST_USE = "cublas", "curand", "cusolver", "cusparse"  # These are in `cupy.cuda`.
# What this one holds depends on whether NCCL is installed.
OPEN_ENDED = {"cupy.cuda.nccl"}


def module_names(package: str) -> list[str]:
    root = Path(cupy.__file__).parents[1]
    files = [
        file.relative_to(root)
        for file in (root / package).rglob("*")
        if file.suffix in (".py", ".so") and "include" not in file.parts
    ]
    names = {".".join([*file.parts[:-1], file.name.partition(".")[0]]) for file in files}
    return sorted(name.removesuffix(".__init__") for name in names if "__main__" not in name)


def is_cupys(name: object) -> bool:
    return isinstance(name, str) and name.partition(".")[0] in PACKAGES


def members(module: ModuleType) -> dict[str, object]:
    """What a module imports for its own use is left out, where that can be told."""
    is_private = "._" in module.__name__
    return {
        name: value
        for name, value in sorted(vars(module).items())
        if not name.startswith("__")
        and name != "annotations"
        and not (isinstance(value, ModuleType) and (is_private or not is_cupys(value.__name__)))
        and (not is_private or is_cupys(getattr(value, "__module__", "cupy")))
    }


def entry(module: str, name: str, value: object, homes: dict[int, str]) -> str | None:
    if isinstance(value, ModuleType):
        return None if value.__name__ == f"{module}.{name}" else f"{name}>{value.__name__}"
    if type(value) in (int, bool):
        return f"{name}={value}"
    if callable(value) and homes[id(value)] != f"{module}:{name}":
        home, _, other_name = homes[id(value)].partition(":")
        return f"{name}>{home}:{'' if other_name == name else other_name}"
    return f"{name}!" if isinstance(value, type) and issubclass(value, Exception) else name


def main() -> None:
    warnings.simplefilter("ignore")
    names = [name for package in PACKAGES for name in module_names(package)]
    for name in names:
        with contextlib.suppress(ImportError):  # It needs a library that is not installed.
            importlib.import_module(name)
    for name in LOADED_ON_FIRST_USE:
        getattr(cupy.cuda, name)
    found = {name: members(sys.modules[name]) for name in names if name in sys.modules}
    homes: dict[int, str] = {}
    for module in sorted(found, key=lambda name: (len(re.findall(r"\._", name)), name.count("."))):
        for name, value in sorted(found[module].items(), key=lambda item: item[0][0] == "_"):
            homes.setdefault(id(value), f"{module}:{name}")
    lines = []
    for module in sorted(names):
        entries = [entry(module, *item, homes) for item in found.get(module, {}).items()]
        if module not in found or module in OPEN_ENDED:
            entries.append("*")
        text = " ".join([module, *filter(None, entries)]).replace(".", "/")
        lines += textwrap.wrap(text, 100, subsequent_indent="  ", break_long_words=False)
    heading = f"The names of CuPy {cupy.__version__}, as scripts/record_cupy_names.py wrote them."
    TARGET.write_text(f'"""{heading}"""\n\nRECORD = """\n' + "\n".join(lines) + '\n"""\n')


if __name__ == "__main__":
    main()
