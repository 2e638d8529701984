"""The `cuda-oxide-py` command."""

import argparse
import runpy
import shlex
import sys
from pathlib import Path

from .._api import __version__
from ..errors import OxideError
from .bench import main as bench
from .doctor import examine

# In a checkout, demo.py there is a link to examples/inter_kernel.py.
_DATA = Path(__file__).parent / "data"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "cuda-oxide-py", description="One GPU host runtime for SIMT and Tile kernels."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands.add_parser("demo", help="pass one allocation through a Tile and a SIMT kernel")
    commands.add_parser("doctor", help="check the driver, CuPy and the compilers")
    new = commands.add_parser("new", help="start a project with both kinds of kernel, and tests")
    new.add_argument("name", metavar="NAME", help="the folder to create")
    new.add_argument("--async", dest="asynchronous", action="store_true", help="use asyncio")
    run = commands.add_parser("run", help="run a CuPy script with its kernels checked, GPU or not")
    run.add_argument("--strict", action="store_true", help="raise where it would warn")
    run.add_argument("script", metavar="SCRIPT")
    run.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's own")
    commands.add_parser("bench", help="measure the runtime; see bench --help")
    return parser


def _new(name: str, asynchronous: bool) -> int:
    folder = Path(name)
    templates = [_DATA / "project", _DATA / ("async" if asynchronous else "sync")]
    try:
        folder.mkdir(parents=True)
        for file in (each for template in templates for each in template.iterdir()):
            if file.is_file():
                (folder / file.name).write_bytes(file.read_bytes())
    except OSError as error:
        print(f"cuda-oxide-py: cannot create {name!r}: {error.strerror}", file=sys.stderr)
        return 1
    place = shlex.quote(f"./{folder}" if name.startswith("-") else str(folder))
    print(f"Created the project. Next:\n\n  cd {place}\n  python main.py\n  python -m pytest")
    return 0


def _run_script(script: str, arguments: list[str], strict: bool) -> int:
    """As `python script` would, with its folder first on the path."""
    if not Path(script).exists():
        print(f"cuda-oxide-py: cannot run {script!r}: there is no such file", file=sys.stderr)
        return 2
    from ..testing.cupy_patch import patch_cupy

    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    patch_cupy(strict)
    runpy.run_path(script, run_name="__main__")
    return 0


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    options = None if argv[:1] == ["bench"] else _parser().parse_args(argv)  # It parses its own.
    if options and options.command == "run":  # The script's errors need their tracebacks.
        return _run_script(options.script, options.arguments, options.strict)
    try:
        if options is None:
            return bench(argv[1:])
        if options.command == "new":
            return _new(options.name, options.asynchronous)
        if options.command == "doctor":
            return examine()
        runpy.run_path(str(_DATA / "demo.py"), run_name="__main__")
        return 0
    except OxideError as error:
        print(f"cuda-oxide-py: {error}\n`cuda-oxide-py doctor` checks the setup.", file=sys.stderr)
        return 1
