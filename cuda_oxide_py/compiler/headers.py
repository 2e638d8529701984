"""Where headers are, and a digest of them for caches that see only the source and the options.

No preprocessor is run, so the search errs towards too many files: it follows every branch of an
`#if`, and takes a name from every folder that has it. It cannot follow a name that a macro gives,
so source with such an `#include` has no digest, and is never cached.
"""

import codecs
import contextlib
import hashlib
import itertools
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import CompileError
from . import cache
from .text import check_size, line_directive

INCLUDE = Path(__file__).with_name("include")
MOST_INCLUDES = 4096  # In one file.

_SHORT_FORMS = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-path": "-I",
    "--pre-include": "-include",
    "--std": "-std",
}
_FLAGS = "|".join([*_SHORT_FORMS, *_SHORT_FORMS.values()])
_WITH_VALUE = re.compile(rf"({_FLAGS})[= ]*(.*)", re.DOTALL)
_LITERAL = re.compile(r'(?:#[ \t]*|__has_)include(?:_next)?[ \t(]*[<"]([^>"\n]{1,4096})')
# A comment inside the directive hides the name as a macro does.
_COMPUTED = re.compile(
    r'(?:^|\*/)[ \t]*+#[ \t]*+(?:/\*|include(?:_next)?\b[ \t]*+[^<"])'
    r'|(?<!define )__has_include(?:_next)?[ \t]*+\([ \t]*+[^<"]',
    re.MULTILINE,
)
_UNKNOWN = "// headers that a macro names"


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


def _included(code: str, options: Sequence[str]) -> dict[Path, bytes] | None:
    """The files that `code` may include, directly or not. None if a macro names one."""
    forced = [f'#include "{value}"' for flag, value in split_options(options) if flag == "-include"]
    if not forced and "include" not in re.sub(r"\\(?:\r\n?|\n)", "", code):
        return {}
    searched = [*(Path(os.path.realpath(each)) for each in folders(options)), INCLUDE, Path()]
    texts = [(Path("the source"), "\n".join([*forced, code]))]
    found: dict[Path, bytes] = {}
    contents: dict[tuple[str, str], bytes] = {}
    for includer, text in texts:  # The list grows.
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\\\n", "")
        if (count := len(re.findall(r"#[ \t]*include", text))) > MOST_INCLUDES:
            raise CompileError(
                f"{includer} has #include {count} times, and the limit is {MOST_INCLUDES}"
            )
        if _COMPUTED.search(text):
            return None
        names = dict.fromkeys(_LITERAL.findall(text))
        for name, folder in itertools.product(names, (includer.parent, *searched)):
            with contextlib.suppress(OSError, ValueError):  # The compiler will say, if it matters.
                if (path := folder / name) in found or not path.is_file():
                    continue
                # A link or a `..` gives a file endless names, but it is in few folders.
                place = os.path.realpath(path.parent), path.name
                if place not in contents:
                    check_size(path, path.stat().st_size)
                    contents[place] = path.read_bytes()
                    _check_line_ends(path, contents[place])
                    texts.append((path, os.fsdecode(contents[place])))
                found[path] = contents[place]
    return found


def _hashed(files: dict[Path, bytes]) -> str:
    hashes = [(str(path), hashlib.sha256(content).digest()) for path, content in files.items()]
    return hashlib.sha256(ascii(hashes).encode()).hexdigest()


def digest(code: str, options: Sequence[str]) -> str | None:
    """A hash of the files that `code` includes, and of theirs. None if a macro names one."""
    files = _included(code, options)
    return None if files is None else _hashed(files)


def stamp(code: str, options: Sequence[str]) -> str:
    """A line that shows a changed header to a cache that keys on text. In doubt it is new."""
    known = digest(code, options)
    return f"// headers {known}\n" if known else f"{_UNKNOWN} {secrets.token_hex()}\n"


def may_cache(stamped: str) -> bool:
    """Whether a cache could ever be asked for this text again."""
    return _UNKNOWN not in stamped


def unmarked_folders(code: str, options: Sequence[str]) -> list[str]:
    """Options to put first, since NVRTC refuses a header that has a byte-order mark.

    They lead to copies with no mark. Every header is copied, because `#include "x.h"` looks beside
    its includer first. Links and macros could lead out of the copies, so they get none.
    """
    files = _included(code, options) or {}
    is_marked = any(content.startswith(codecs.BOM_UTF8) for content in files.values())
    if not is_marked or any(os.path.abspath(each) != os.path.realpath(each) for each in files):
        return []
    root = cache.directory().absolute() / f"headers-{_hashed(files)}"
    try:
        for path, content in files.items():
            line = line_directive(real := os.path.realpath(path)).encode()
            cache.replace(Path(f"{root}{real}"), line + content.removeprefix(codecs.BOM_UTF8))
    except OSError:  # `check_saved` then names the header.
        return []
    return [f"-I{root}{os.path.realpath(folder)}" for folder in folders(options)]


def check_saved(opened: Iterable[str]) -> None:
    """Raise `CompileError` if NVRTC cannot read one of the headers that a compile has opened."""
    for name in filter(os.path.isfile, dict.fromkeys(opened)):
        _check_line_ends(name, content := Path(name).read_bytes())
        if content.startswith(codecs.BOM_UTF8):
            raise _unreadable(name, "starts with a byte-order mark")
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise _unreadable(name, "is saved as UTF-16")


def _check_line_ends(file: object, content: bytes) -> None:
    """NVRTC would say nothing, and let a comment swallow the next line."""
    if re.search(rb"\r[^\r\n\0]", content):
        raise _unreadable(file, "ends a line with a lone carriage return")


def _unreadable(file: object, cause: str) -> CompileError:
    return CompileError(
        f"{file} {cause}, which NVRTC cannot read; save it as plain UTF-8 with LF or CRLF line ends"
    )
