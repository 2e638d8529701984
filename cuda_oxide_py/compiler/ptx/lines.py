"""Which line of the user's source each part of some PTX came from. It needs `-lineinfo`."""

import re
from bisect import bisect_right
from pathlib import PurePath

_FILE = re.compile(r'\.file\s+(\d+)\s+"([^"]*)"')
_PLACE = r"(\d+\s+\d+\s+\d+)"
_LOCATION_OR_BRANCH = re.compile(rf"\.loc\s+{_PLACE}(?:.*inlined_at\s+{_PLACE})?|\sbra\s")


class Lines:
    """For code that was inlined from a header, it gives the innermost line in the user's file."""

    def __init__(self, ptx: str, filename: str) -> None:
        name = PurePath(filename).name
        own = {number for number, path in _FILE.findall(ptx) if PurePath(path).name == name}
        self._offsets, self._lines = [0], [0]
        latest: dict[tuple[str, ...], int] = {}  # What each location has last stood for.
        last_branch = 0
        for found in _LOCATION_OR_BRANCH.finditer(ptx):
            if found[1] is None:
                last_branch = self._lines[-1]
                continue
            place, caller = tuple(found[1].split()), tuple((found[2] or "").split())
            latest[place] = int(place[1]) if place[0] in own else latest.get(caller, 0)
            # A loop that the compiler writes, as for `memset`, has no line but that of its test.
            is_made_up = not latest[place] and ptx.endswith(":\n\t", 0, found.start())
            if line := last_branch if is_made_up else latest[place]:
                self._offsets.append(found.start())
                self._lines.append(line)

    def at(self, offset: int) -> int:
        """It is 0 if the line is not known."""
        return self._lines[bisect_right(self._offsets, offset) - 1]
