"""The user's C++ as text: made ready for a compiler, or for a search."""

import re

from ..errors import CompileError

LARGEST_SOURCE = 64 << 20

_NOT_CODE = re.compile(
    r"""
      //(?:\\\n|[^\n])*
    | /\*.*?(?:\*/|\Z)
    | \bR"(\w{0,16})\(.*?(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*"?
    | (?<![0-9a-fA-F])'(?:\\.|[^'\\\n])*'?
    | ^[ \t]*\#(?:\\\n|/\*.*?(?:\*/|\Z)|[^\n])*
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def check_size(file: object, size: int) -> None:
    if size > LARGEST_SOURCE:
        raise CompileError(f"{file} is over the limit of {LARGEST_SOURCE >> 20} MiB of source")


def located(code: str, filename: str) -> str:
    """`code` with Unix line ends and no byte-order mark, reported as `filename` from line 1."""
    check_size(filename, len(code))
    code = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if bad := re.search("[\0\ud800-\udfff]", code):
        line = code.count("\n", 0, bad.start()) + 1
        raise CompileError(
            f"{filename}({line}): source code cannot contain {bad[0]!r}; is it saved as UTF-8?"
        )
    return f"{line_directive(filename)}{code}\n\n"


def line_directive(filename: str) -> str:
    """The line after which text is reported as `filename`, from line 1."""
    # Compilers differ on the escapes that #line takes, and "??" starts a trigraph.
    name = "".join(c if c.isprintable() and c not in '"\\?' else "_" for c in filename)
    return f'#line 1 "{name}"\n'


def code_only(text: str) -> str:
    """`text` with spaces for its comments, literals and directives, so that offsets still hold."""
    return _NOT_CODE.sub(lambda match: " " * len(match[0]), text)
