"""Where headers are, and a digest of them for caches that see only the source and the options.

No preprocessor is run, so the search errs towards too many files: it follows every branch of an
`#if`, and takes a name from every folder that has it.
"""

import contextlib
import hashlib
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .includes import Includes

INCLUDE = Path(__file__).with_name("include")

_SHORT_FORMS = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-path": "-I",
    "--pre-include": "-include",
    "--std": "-std",
}
_FLAGS = "|".join([*_SHORT_FORMS, *_SHORT_FORMS.values()])
_WITH_VALUE = re.compile(rf"({_FLAGS})[= ]*(.*)", re.DOTALL)


def split_options(options: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Options as (short flag, value) for the preprocessor's, and as ("", option) for the rest."""
    remaining = iter(options)
    for option in remaining:
        if match := _WITH_VALUE.fullmatch(option.strip()):
            yield _SHORT_FORMS.get(match[1], match[1]), match[2] or next(remaining, "")
        else:
            yield "", option.strip()


def folders(options: Sequence[str]) -> list[Path]:
    """The folders that the options add to the search, with nvcc's system folders last."""
    flags = list(split_options(options))
    named = [value for flag, value in flags if flag == "-I"]
    for option, following in itertools.pairwise([*(value for _, value in flags), ""]):
        if match := re.fullmatch(r"(?:-isystem|--system-include)[= ]*(.*)", option):
            named.append(match[1] or following)
    return [Path(folder) for folder in named]


def included(code: str, options: Sequence[str]) -> dict[Path, bytes]:
    """The files that `code` may include, directly or not, by the paths that lead to them."""
    includes, searched = Includes(), [*folders(options), INCLUDE, Path()]
    for flag, value in split_options(options):
        if flag == "-D":
            includes.read(f"#define {value.replace('=', ' ', 1)}", Path())
        elif flag == "-include":
            includes.read(f'#include "{value}"', Path())
    includes.read(code, Path())
    found: dict[Path, bytes] = {}
    places: set[tuple[str, str]] = set()
    while paths := includes.new_paths(searched):
        for path in paths:
            with contextlib.suppress(OSError, ValueError):  # The compiler will say, if it matters.
                if not path.is_file():
                    continue
                # A link or a `..` gives a file endless names, but it is in few folders.
                place = os.path.realpath(path.parent), path.name
                found[path] = path.read_bytes()
                if place not in places:
                    places.add(place)
                    includes.read(os.fsdecode(found[path]), path.parent)
    return found


def digest(code: str, options: Sequence[str]) -> str:
    """A hash of the files that `code` includes from `-I` folders, or by path, and of theirs."""
    hashes = (hashlib.sha256(content).digest() for content in included(code, options).values())
    return hashlib.sha256(b"".join(hashes)).hexdigest()
