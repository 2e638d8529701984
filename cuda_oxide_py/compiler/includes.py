"""The paths that `#include` lines may mean, also where a macro gives the name.

A macro can build a name in any number of ways: `HEADER`, `QUOTE(DIR/x.h)`, `JOIN(sm_, ARCH)`.
Following that exactly takes a whole preprocessor. But all that it can do is to join words from the
line and from the macros that the line uses. So any file whose path is made of those words counts.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

_GAP = r"(?:[ \t]|/\*.*?\*/)*+"
_LITERAL = re.compile(rf'(?:#{_GAP}|__has_)include(?:_next)?{_GAP}\(?{_GAP}[<"]([^>"\n]+)')
_COMPUTED = re.compile(rf"^{_GAP}#{_GAP}include(?:_next)?\b{_GAP}(\w.*)", re.MULTILINE)
_DEFINITION = re.compile(rf"^{_GAP}#{_GAP}define\b{_GAP}(\w+)(.*)", re.MULTILINE)
_WORD = re.compile(r"\w+")
_PATH = re.compile(r'[^\s"<>(),#]+')


class Includes:
    """What the texts that have been read so far ask for."""

    def __init__(self) -> None:
        self._literal: list[tuple[Path, str]] = []  # Each name, after the folder of its includer.
        self._computed: list[tuple[Path, str]] = []
        self._macros: dict[str, list[str]] = {}
        self._given: set[Path] = set()

    def read(self, text: str, folder: Path) -> None:
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\\\n", "")
        self._literal += [(folder, name) for name in _LITERAL.findall(text)]
        self._computed += [(folder, line) for line in _COMPUTED.findall(text)]
        for name, body in _DEFINITION.findall(text):
            self._macros.setdefault(name, []).append(body)

    def new_paths(self, searched: Sequence[Path]) -> list[Path]:
        """The paths to try that no earlier call has given, in a fixed order."""
        literal, self._literal = self._literal, []
        paths = [folder / name for beside, name in literal for folder in (beside, *searched)]
        paths = [path for path in dict.fromkeys(paths) if path not in self._given]
        if not paths and self._computed:
            paths = sorted(set(self._computed_paths(searched)) - self._given)
        self._given.update(paths)
        return paths

    def _computed_paths(self, searched: Sequence[Path]) -> Iterator[Path]:
        texts = [line for _, line in self._computed]
        words, unused = set(_WORD.findall(" ".join(texts))), dict(self._macros)
        while used := [name for name in unused if _is_made_of(name, words)]:
            texts += [body for name in used for body in unused.pop(name)]
            words = set(_WORD.findall(" ".join(texts)))
        # A walk finds no path that is absolute or goes upwards, so those are starts of their own.
        pieces = {piece for text in texts for piece in _pieces(text)}
        for folder in {*(beside for beside, _ in self._computed), *searched}:
            starts = {folder, *(folder / piece for piece in pieces)}
            yield from starts
            for start in starts:
                yield from _files_made_of(start, words, set())


def _pieces(text: str) -> Iterator[str]:
    """What looks like a path in a macro, and the folder of each."""
    for piece in [*_PATH.findall(text), *re.findall(r'["<]([^"<>]+)[">]', text)]:
        yield piece
        while (parent := os.path.dirname(piece)) != piece:
            yield (piece := parent)


def _is_made_of(name: str, words: set[str]) -> bool:
    """Digits are free, since the compiler's own macros, such as `__CUDA_ARCH__`, supply them."""
    for run in _WORD.findall(name):
        ends = {0}
        for end in range(1, len(run) + 1):
            if any(run[start:end] in words or run[start:end].isdigit() for start in ends):
                ends.add(end)
        if len(run) not in ends:
            return False
    return True


def _files_made_of(folder: Path, words: set[str], above: set[str]) -> Iterator[Path]:
    with contextlib.suppress(OSError, ValueError):
        if (real := os.path.realpath(folder)) not in above:
            for name in os.listdir(folder):
                if _is_made_of(name, words):
                    yield folder / name
                    yield from _files_made_of(folder / name, words, above | {real})
