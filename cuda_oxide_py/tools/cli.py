"""The `cuda-oxide-py` command."""

import argparse
import runpy
import shlex
import sys
from pathlib import Path

from .. import __version__
from ..errors import OxideError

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


def _run(argv: list[str]) -> int:
    if argv[:1] == ["bench"]:  # it has a parser of its own
        from .bench import main as bench

        return bench(argv[1:])
    options = _parser().parse_args(argv)
    if options.command == "new":
        return _new(options.name, options.asynchronous)
    if options.command == "doctor":
        from .doctor import examine

        return examine(_DATA / "project" / "kernels.py")
    runpy.run_path(str(_DATA / "demo.py"), run_name="__main__")
    return 0


def main(argv: list[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except OxideError as error:
        print(f"cuda-oxide-py: {error}\n`cuda-oxide-py doctor` checks the setup.", file=sys.stderr)
        return 1
