"""What a kernel's code does with what it is given, before any types have been applied to that."""

import re
from typing import Any, NamedTuple

# A path leads to a word. It begins with a variable's name or a parameter's position, which stands
# for the address of that. Each offset and period after it loads a word from the address so far.
# So for `k(float** lists)`, `(0, (0, 0))` is `lists`, and `(0, (0, 0), (0, 8))` is `lists[i]`.
Path = tuple[Any, ...]
LONGEST_PATH = 4  # That reaches the arrays in a list of lists.

# The compilers' own tables and strings, which nothing writes.
COMPILERS_OWN = re.compile(r"[$.]|__(?:cudart_|const_|unnamed_|nv_|ox_)|_ZT[VISTC]|_ZGV")


class Effects(NamedTuple):
    """The default says nothing, as for a cubin. It goes into the cache as JSON."""

    is_known: bool = False
    variables: tuple[tuple[str, str], ...] = ()  # Each has "read", "write" or "poll".
    written: tuple[Path, ...] = ()  # The words that go into the address of a store.
    polled: tuple[Path, ...] = ()
    escaped: tuple[Path, ...] = ()  # Those that are put where the analysis loses sight of them.
    # The words that each address is a sum of. If none is a pointer, the address is anybody's guess.
    sums: tuple[tuple[Path, ...], ...] = ()
    strays: bool = False  # Whether it may store to an address that comes from no word at all.
    needs_plain_launch: bool = False
    loaded: tuple[Path, ...] = ()  # The words that go into the address of a load.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Effects":
        return cls(*_tuples(fields))


def _tuples(item: Any) -> Any:
    return tuple(map(_tuples, item)) if isinstance(item, list) else item
