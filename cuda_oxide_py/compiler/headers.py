"""Where headers are, and a digest of them for caches that see only the source and the options."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

INCLUDE = Path(__file__).with_name("include")

_DIRECTIVE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^>"\n]+)')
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


def digest(code: str, options: Sequence[str]) -> str:
    """A hash of the files that `code` includes from `-I` folders, or by path, and of theirs."""
    flags = list(split_options(options))
    folders = [*(Path(value) for flag, value in flags if flag == "-I"), INCLUDE, Path()]
    wanted = [(Path(), value) for flag, value in flags if flag == "-include"]
    wanted += [(Path(), name) for name in _included(code.encode())]
    seen = set()
    hashed = hashlib.sha256()
    for beside, name in wanted:
        for folder in (beside, *folders):
            try:
                file = (folder / name).resolve()
                if file in seen or not file.is_file():
                    continue
                content = file.read_bytes()
            except (OSError, ValueError):
                continue  # the compiler will say so, if it matters
            seen.add(file)
            hashed.update(hashlib.sha256(content).digest())
            wanted += [(file.parent, inner) for inner in _included(content)]
    return hashed.hexdigest()


def _included(content: bytes) -> list[str]:
    return [name.decode(errors="surrogateescape") for name in _DIRECTIVE.findall(content)]
