"""From the PTX of a module to the effects of each of its kernels. It is a pure function."""

from collections.abc import Callable, Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter

from ..effects import COMPILERS_OWN, Effects, Path
from . import values
from .flow import Flow
from .parser import Program, parse
from .steps import ANYTHING, PRIVATE, Address, Call, Compute, Load, Step, Store, Unknown, steps_of
from .values import bits

_HARMLESS = "vprintf", "__assertfail", "free", "cudaGraphSetConditional"
_ALLOCATORS = "malloc", "alloca"


def analyse(ptx: str) -> dict[str, Effects]:
    """By the kernels' symbols. Text that cannot be read has none, and so is known of nothing."""
    try:
        program = parse(ptx)
    except ValueError:
        return {}
    steps = cache(lambda name: steps_of(program.functions[name]))
    return {
        name: _effects(program, name, steps)
        for name, function in program.functions.items()
        if function.is_kernel
    }


def _effects(program: Program, kernel: str, steps_in: Callable[[str], list[Step]]) -> Effects:
    steps, needs_plain_launch = linked(program, kernel, steps_in)
    flow = Flow(program, kernel, steps)
    loaded = written = polled = escaped = 0
    sums, strays = set(), False
    for function, step in steps:
        if isinstance(step, Unknown):
            for name in step.operands:
                escaped |= flow.value(function, name).sources
            sums.add(0)
            strays = True
        elif isinstance(step, Load | Store):
            base = flow.value(function, step.address.base)
            outside = _outside_scratch(flow, base, step.address)
            sums |= outside
            if isinstance(step, Load):
                loaded |= base.sources if outside else 0
                polled |= base.sources if step.polls and outside else 0
            elif outside or not base.sources & flow.scratch:
                written |= base.sources if outside else 0
                escaped |= flow.value(function, step.operand).sources
                strays |= 0 in outside
    escaped = flow.with_contents(escaped)

    def paths(mask: int) -> tuple[Path, ...]:
        return tuple(flow.paths[bit] for bit in bits(mask & ~flow.scratch))

    # An address in a variable, or among the parameters themselves, needs no type to be sure of.
    undecided = [each for each in map(paths, sorted(sums)) if all(len(path) > 1 for path in each)]
    modes = dict.fromkeys(_variables(program, flow), "read")
    if strays:  # The store may go through a pointer in a variable's initial value.
        pointed_to = {each for name in modes for each in program.initial[name]}
        modes |= {name: "write" for name in modes if name in pointed_to}
    for mode, mask in ("poll", polled), ("write", written | escaped):
        modes |= {path[0]: mode for path in paths(mask) if path[0] in modes}
    if any(path[0] in modes for path in paths(escaped)):
        undecided.append(())
    return Effects(
        True,
        tuple(modes.items()),
        paths(written),
        paths(polled),
        paths(escaped),
        tuple(undecided),
        strays,
        needs_plain_launch,
        paths(loaded),
    )


def _outside_scratch(flow: Flow, base: values.Value, address: Address) -> set[int]:
    """The choices of an address that may be in an array or a variable."""
    if address.space in ("shared", "local", "param") or base.sources == flow.workspace:
        return set()
    return {each for each in base.choices if not each & flow.scratch}


def _variables(program: Program, flow: Flow) -> list[str]:
    """Those that the code names, and those that their initial values point to."""
    named = [path[0] for path in flow.paths.values() if isinstance(path[0], str)]
    return [
        name
        for name in _closure(named, lambda name: program.initial.get(name, []))
        if program.spaces.get(name) in ("global", "const") and not COMPILERS_OWN.match(name)
    ]


def _closure(first: list[str], following: Callable[[str], list[str]]) -> list[str]:
    found, pending = dict.fromkeys(first), list(first)
    while pending:
        new = [name for name in following(pending.pop()) if name not in found]
        found |= dict.fromkeys(new)
        pending += new
    return list(found)


def linked(
    program: Program, kernel: str, steps_in: Callable[[str], list[Step]]
) -> tuple[list[tuple[str, Step]], bool]:
    """The steps of all that a kernel can call, with calls spelled out as moves.

    The flag says that it needs more than a graph's node gives: a stack whose size the driver
    cannot know, or a wait for the kernels that it launches.
    """
    calls: dict[str, list[str]] = {}
    is_open = False

    def callees(name: str) -> list[str]:
        nonlocal is_open
        named = [step.callee for step in steps_in(name) if isinstance(step, Call)]
        calls[name] = [each for each in named if each in program.functions]
        strangers = set(named) - {*calls[name], *_HARMLESS, "malloc"}
        is_open |= bool(strangers)
        # A call through a pointer, or a launch, may lead to any function.
        return list(program.functions) if strangers - {"alloca"} else calls[name]

    steps = [
        (where, part)
        for name in _closure([kernel], callees)
        for step in steps_in(name)
        for where, part in (_spelled(program, name, step) if type(step) is Call else [(name, step)])
    ]
    try:
        TopologicalSorter(calls).prepare()
    except CycleError:
        return steps, True
    return steps, is_open


def _spelled(program: Program, caller: str, call: Call) -> Iterator[tuple[str, Step]]:
    """An argument in `.param` space is a scratch variable, whose address the callee is given."""
    callee, in_memory = program.functions.get(call.callee), program.functions[caller].spaces
    if callee is None:
        for result in call.results:
            given = PRIVATE if call.callee in _ALLOCATORS else ANYTHING
            into_memory = Store(given, Address(result, 0, "param"), 8)
            yield (
                caller,
                into_memory if result in in_memory else Compute(result, [given], values.same),
            )
        if call.callee not in (*_HARMLESS, *_ALLOCATORS):
            yield caller, Unknown(call.arguments)
        return
    if (len(callee.parameters), len(callee.results)) != (len(call.arguments), len(call.results)):
        yield caller, Unknown(call.arguments)
    for formal, actual in zip(callee.parameters, call.arguments, strict=False):
        yield caller, Compute(formal, [actual], values.same, call.callee)
    for formal, actual in zip(callee.results, call.results, strict=False):
        if actual in in_memory:
            yield caller, Compute(formal, [actual], values.same, call.callee)
        else:
            yield call.callee, Compute(actual, [formal], values.same, caller)
