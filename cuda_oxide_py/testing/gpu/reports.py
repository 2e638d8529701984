"""Where a device's checked kernels report a bad access, and the words for it."""

import atexit
import ctypes
import itertools
import re
import struct
import weakref
from collections import deque
from dataclasses import dataclass

from ...backends import active
from ...compiler.ptx.bounds import REPORT, Checked
from ...compiler.ptx.sites import Origin
from ...compiler.text import code_only
from ...driver.walk import contiguous_copy
from ...errors import DeviceError
from ...order.context import Context, ContextGuard
from ...order.observer import after_waits
from ...order.timeline import busy_fences
from ...simulator.checks import GivenBytes, counted
from ...submit.events import synchronize
from ...submit.sink import current_recorder
from ...submit.stream import own_stream

_RECENT = 1 << 14  # A report is seen long before so many more launches have been made.


@dataclass(frozen=True)
class Array:
    """What a pointer may reach."""

    view: GivenBytes
    address: int  # That of element 0.
    position: int | None  # That of its parameter. None for a variable.
    name: str = ""  # A variable's.
    itemsize: int = 0  # 0 if only the size of an access can tell.


@dataclass(frozen=True, eq=False)
class CheckedLaunch:
    kernel: str
    source: str
    site: str
    checked: Checked
    arrays: dict[Origin, Array | None]


class Mailbox:
    """That of one device. It lasts as long as the process, since kernels have its addresses."""

    def __init__(self, context: Context) -> None:
        self._context, size = context, struct.calcsize(REPORT)
        with ContextGuard(context):
            self.failed = active().allocate(4, context._ordinal)
            self.report = active().allocate_pinned(size)
        self._bytes = (ctypes.c_char * size).from_address(self.report.ptr)
        self._numbers = itertools.count(1)
        # A graph holds those that it may replay, and the latest are held here.
        self._launches = weakref.WeakValueDictionary[int, CheckedLaunch]()
        self._recent: deque[CheckedLaunch] = deque(maxlen=_RECENT)
        self._clear()
        after_waits.append(self.raise_finding)
        atexit.register(synchronize)  # A program may end with no wait of ours.

    def _clear(self) -> None:
        self._bytes.raw = bytes(len(self._bytes))
        stream = own_stream(self._context, "side")
        zero = contiguous_copy(self.failed.ptr, self.report.ptr, 4)
        stream._timeline.append(stream, (), zero).wait()

    def note(self, launch: CheckedLaunch) -> int:
        """Gives the number by which a report will name it."""
        number = next(self._numbers)
        self._launches[number] = launch
        self._recent.append(launch)
        return number

    def raise_finding(self) -> None:
        """The checks are ready for the next finding afterwards."""
        if self._bytes[0] == b"\0" or current_recorder() is not None:
            return
        for fence in busy_fences():  # Threads that spin need the word to stay set until they end.
            fence.wait()
        is_there, check, number, distance, *thread = struct.unpack(REPORT, self._bytes.raw)
        if is_there:
            self._clear()
            raise DeviceError(_describe(self._launches.get(number), check, distance, thread))


def _describe(launch: CheckedLaunch | None, number: int, distance: int, thread: list[int]) -> str:
    who = f"block {tuple(thread[:3])}, thread {tuple(thread[3:])}"
    if launch is None:
        return f"a kernel of a graph that is gone fails the bounds check, {who}"
    check = launch.checked.checks[number]
    arrays = [each for origin in check.sites[0][0].origins if (each := launch.arrays[origin])]
    base = arrays[0].view.start + distance - check.offset
    for site, line in check.sites:  # noqa: B007
        start, end = base + site.offset, base + site.offset + site.nbytes
        array = min(arrays, key=lambda it: max(it.view.start - start, end - it.view.end, 0))
        if not array.view.start <= start < end <= array.view.end:
            break
    unit = array.itemsize or site.nbytes
    name, title = array.name, f"the variable `{array.name}`"
    if array.position is not None:
        name, title = _parameter_name(launch, array.position), f"parameter {array.position + 1}"
    element = f"`{name}[{(start - array.address) // unit}]`"
    is_partly_inside = array.view.start <= start < array.view.end
    what = f"the {site.nbytes} bytes from {element} end" if is_partly_inside else f"{element} is"
    extent = array.view.extent(unit) if array.view.end > array.view.start else counted(0, "element")
    where = f"line {line}" if line else "an unknown line"
    text = "".join(launch.source.splitlines()[line - 1 : line]).strip()[:200]
    return (
        f"kernel {launch.kernel!r} fails the bounds check, {who}: {where}: {what} outside {title}, "
        f"which has {extent}, so the access was not made; launched at {launch.site}"
        + f"\n    {where}: {text}"
        * bool(text)
    )


def _parameter_name(launch: CheckedLaunch, position: int) -> str:
    """Its name in the source, if the declaration is a plain one."""
    kernel = re.escape(launch.kernel.partition("<")[0].rpartition("::")[2])
    declared = re.search(rf"\b{kernel}\s*\(([^()]*)\)\s*\{{", code_only(launch.source))
    parameters = re.sub(r"<[^<>]*>|\[[^\[\]]*\]", "", declared[1]).split(",") if declared else []
    words = re.findall(r"\w+", "".join(parameters[position : position + 1]))
    return words[-1] if len(words) > 1 else f"args[{position}]"
