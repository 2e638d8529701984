"""Words for what ended a launch: the threads, their lines, and the element that they touched."""

import re
from collections.abc import Callable, Sequence

from .arrays import Array, blamed
from .lines import Line
from .runtime import Finding, Party, Report

_VERBS = ("reads", "writes", "reads", "writes", "atomically updates")  # by `Kind` in launch.h
_CHECK_OF = {
    Finding.RACE: "races",
    Finding.TWO_BARRIERS: "races",
    Finding.SKIPPED_BARRIER: "races",
    Finding.UNWRITTEN: "uninit",
    Finding.OUTSIDE: "bounds",
    Finding.READ_ONLY: "const",
    Finding.ALIASED: "const",
}


def describe(
    kernel: str,
    report: Report,
    cause: str,
    arrays: Sequence[Array],
    lines_at: Callable[[int], list[Line]],
) -> str:
    """One line, and then each line of source that it names. `cause` is a fault's own message."""
    finding = Finding(report.finding)
    own = lines_at(report.party.site)
    others = lines_at(report.earlier.site) if report.earlier.site else []
    subject = f"kernel {kernel!r}"
    if finding in _CHECK_OF:
        subject += f" fails the {_CHECK_OF[finding]} check"
    text = own[0].text if own else ""
    match finding:
        case Finding.FAULT:
            account = cause if re.search(r":\d+$", cause) else f"{cause}, at {_where(own)}"
        case Finding.BAD_ACCESS:
            account = f"{cause}; {_where(own)}"
            if array := blamed(arrays, report.address, text, outside=True):
                account += f": {_element(array, report)}"
        case Finding.TWO_BARRIERS:
            account = (
                f"{_where(own)}: a barrier diverges, as {_who(report.earlier)} waits at another, "
                f"at {_where(others)}"
            )
        case Finding.SKIPPED_BARRIER:
            account = (
                f"{_where(own)}: a barrier diverges, as {_who(report.earlier)} goes past it to the "
                "end of the kernel"
            )
        case _:
            account = f"{_where(own)}: {_access(report, arrays, text, _where(others))}"
    quoted = dict.fromkeys(f"\n    {name}: {code.strip()[:200]}" for name, code in own + others)
    return f"{subject}, {_who(report.party)}: {account}{''.join(quoted)}"


def _who(party: Party) -> str:
    return f"block {tuple(party.block)}, thread {tuple(party.thread)}"


def _where(lines: Sequence[Line]) -> str:
    return " from ".join(dict.fromkeys(line.name for line in lines)) or "an unknown line"


def _element(array: Array, report: Report) -> str:
    element = array.element(report.address, report.size)
    if not array.view.holds(report.address):
        return f"{element} is outside {array.title}, {array.extent(report.size)}"
    if not array.view.holds(report.address + max(report.size, 1) - 1):
        extent = array.extent(report.size)
        return f"the {report.size} bytes from {element} end outside {array.title}, {extent}"
    return array.title if element == f"`{array.name}`" else f"{element} of {array.title}"


def _access(report: Report, arrays: Sequence[Array], line: str, other_line: str) -> str:
    outside = report.finding == Finding.OUTSIDE
    array = blamed(arrays, report.address, line, outside)
    if array is not None:
        element = _element(array, report)
    elif outside:
        element = (
            f"the address {report.address:#x} is in no array that the launch was given; if a "
            "stored pointer leads there, name the array in read= or write="
        )
    else:
        element = f"the address {report.address:#x}" + " of shared memory" * report.shared
    action = f"it {_VERBS[report.party.kind]} {element}"
    match report.finding:
        case Finding.RACE:
            return (
                f"{action}, which {_who(report.earlier)} {_VERBS[report.earlier.kind]} at "
                f"{other_line}, and nothing orders the two"
            )
        case Finding.UNWRITTEN:
            return f"{action}, which nothing has written"
        case Finding.READ_ONLY:
            return f"{action}, which the launch may only read"
        case Finding.ALIASED:
            sharing = [it for it in arrays if it.is_parameter and it.view.holds(report.address)]
            also = " and ".join(_element(each, report) for each in sharing if each is not array)
            promised = next(each.name for each in sharing if each.restricted)
            return f"{action}, which is also {also}, although `{promised}` is __restrict__"
    return element
