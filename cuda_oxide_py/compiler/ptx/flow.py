"""Follows the origins of one kernel through its registers, its calls and its scratch memory.

Scratch memory is what no array is in: local, shared, and the arguments of calls.

The order of instructions is ignored, so a register stands for all that is ever put in it. Compiled
PTX gives nearly every value a register of its own, which makes that precise enough. A step is taken
again whenever something that it has read grows, until nothing does.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import reduce

from ..effects import LONGEST_PATH, Path
from . import values
from .parser import INTEGER, Program
from .steps import ANY_WIDTH, PRIVATE, Address, Compute, Load, Step, Store, Zero
from .values import NUMBER, Cell, Value, bits, blurred

_MOST_ORIGINS = 4096  # Past that, a word that is loaded from an array is a mere number.
_MOST_CELLS = 256  # In one scratch variable. The rest share one.


class Flow:
    """`steps` has each step with the name of its function."""

    def __init__(self, program: Program, kernel: str, steps: list[tuple[str, Step]]) -> None:
        self.paths: dict[int, Path] = {}  # For the bit of each origin but a scratch variable.
        self.scratch = 0  # The bits of those.
        self._program, self._steps = program, steps
        self._bits: dict[object, int] = {}
        self._cells: dict[int, dict[Cell, Value]] = defaultdict(dict)
        self._held: dict[int, int] = defaultdict(int)  # The sources in each scratch variable.
        self._registers: dict[tuple[str, str], Value | None] = {}  # None is not yet defined.
        self._readers: dict[object, set[int]] = defaultdict(set)
        self._pending = deque(range(len(steps)))
        self._is_pending = set(self._pending)
        self._current = -1
        self._is_late = False  # Whether what is still undefined counts as a number.
        self.workspace = self._scratch_variable("the driver's, for a grid's barrier")
        self._cells[self._scratch_variable(PRIVATE)][0, 1, ANY_WIDTH] = NUMBER
        for function, step in steps:
            if isinstance(step, Compute | Zero | Load):
                self._registers[getattr(step, "into", None) or function, step.result] = None
        for position, name in enumerate(program.functions[kernel].parameters):
            self._registers[kernel, name] = values.origin(self._origin((position,)))
        self._solve()

    def value(self, function: str, name: str) -> Value:
        """What an operand has turned out to be."""
        return self._read(function, name) or NUMBER

    def with_contents(self, sources: int) -> int:
        """The origins, and all that can be found in the scratch variables among them."""
        pending = list(bits(sources & self.scratch))
        while pending:
            new = self._held[pending.pop()] & ~sources
            sources |= new
            pending += bits(new & self.scratch)
        return sources

    def _solve(self) -> None:
        self._drain()
        for function, step in self._steps:  # Such a zero has turned out to be no pointer.
            if isinstance(step, Zero) and self._registers[function, step.result] is None:
                self._define(function, step.result, values.constant(0))
                self._drain()
        self._is_late = True
        self._wake(self._readers.pop(None, set()))
        self._drain()

    def _drain(self) -> None:
        while self._pending:
            self._current = self._pending.popleft()
            self._is_pending.remove(self._current)
            self._take(*self._steps[self._current])

    def _wake(self, readers: set[int]) -> None:
        self._pending += sorted(readers - self._is_pending)
        self._is_pending |= readers

    def _take(self, function: str, step: Step) -> None:
        if isinstance(step, Compute):
            operands = [self._read(function, name) for name in step.operands]
            if all(operands):
                self._define(step.into or function, step.result, step.rule(*operands))
        elif isinstance(step, Zero):
            if (otherwise := self._read(function, step.result)) and otherwise.is_number:
                self._define(function, step.result, values.constant(0))
        elif isinstance(step, Load):
            base = self._read(function, step.address.base)
            if loaded := base and self._load(base, step.address, step.width):
                self._define(function, step.result, loaded)
        elif isinstance(step, Store):
            base = self._read(function, step.address.base)
            if base and (stored := self._read(function, step.operand)):
                self._store(base, step.address, step.width, stored)

    def _read(self, function: str, name: str) -> Value | None:
        key = function, name
        if key not in self._registers:
            self._registers[key] = self._symbol(function, name)
        self._readers[key].add(self._current)
        return self._registers[key] or self._undefined()

    def _undefined(self) -> Value | None:
        self._readers[None].add(self._current)
        return NUMBER if self._is_late else None

    def _define(self, function: str, name: str, new: Value) -> None:
        old = self._registers[function, name]
        new = new if old is None else values.either(old, new)
        if new != old:
            self._registers[function, name] = new
            if readers := self._readers.get((function, name)):
                self._wake(readers)

    def _symbol(self, function: str, name: str) -> Value:
        """The value of what no step defines."""
        if INTEGER.fullmatch(name):
            number = int(name, 0)
            return values.constant(number - (1 << 64) if number >> 63 > 0 else number)
        if name.startswith("%envreg"):
            return values.origin(self.workspace)
        if name in self._program.functions[function].spaces:
            return values.origin(self._scratch_variable((function, name)))
        space = "local" if name == PRIVATE else self._program.spaces.get(name)
        if space in ("global", "const"):
            return values.origin(self._origin((name,)))
        # All the `extern __shared__` arrays begin at one address.
        key = "all that is dynamic" if space == "dynamic" else name
        return NUMBER if space is None else values.origin(self._scratch_variable(key))

    def _origin(self, path: Path) -> int:
        bit = self._bits.setdefault(path, 1 << len(self._bits))
        self.paths[bit] = path
        return bit

    def _scratch_variable(self, key: object) -> int:
        bit = self._bits.setdefault(key, 1 << len(self._bits))
        self.scratch |= bit
        return bit

    def _reached(self, base: Value, address: Address, width: int) -> Iterator[tuple[int, Cell]]:
        """The scratch variables that an access may reach, and where."""
        for bit in bits(base.sources & self.scratch if address.space != "global" else 0):
            offset, period = base.offset + address.offset, base.period
            yield bit, (0, 1, width) if base.is_number else (offset, period, width)

    def _load(self, base: Value, address: Address, width: int) -> Value | None:
        reached = self._reached(base, address, width)
        found = [each for bit, cell in reached for each in self._contents(bit, cell)]
        if choices := [each for each in base.choices if not each & self.scratch]:
            found.append(self._new_word(choices, base.offset + address.offset, base.period, width))
        return reduce(values.either, found) if found else self._undefined()

    def _contents(self, bit: int, wanted: Cell) -> Iterator[Value]:
        self._readers[bit].add(self._current)
        if wanted[2] != 8 and not self._held[bit]:
            yield NUMBER
            return
        for cell, stored in self._cells[bit].items():
            if values.may_overlap(cell, wanted):
                yield stored if cell[2] == wanted[2] != ANY_WIDTH else blurred(stored.sources)

    def _new_word(self, choices: list[int], offset: int, period: int, width: int) -> Value:
        """A word from the parameters, or from memory that they lead to, is a new origin."""
        place = offset % period if period else offset, period
        sources, words = 0, []
        for choice in choices:
            word = 0
            for path in [self.paths[bit] for bit in bits(choice)]:
                # A narrower piece of a parameter may be a piece of a pointer.
                matters = len(path) == 1 or (width == 8 and len(self._bits) < _MOST_ORIGINS)
                if matters and isinstance(path[0], int) and len(path) < LONGEST_PATH:
                    word |= self._origin((*path, place))
            words.append(word)
            sources |= word
        return values.value(sources, words, 0, 0) if width == 8 and all(words) else blurred(sources)

    def _store(self, base: Value, address: Address, width: int, stored: Value) -> None:
        for bit, cell in self._reached(base, address, width):
            cells = self._cells[bit]
            cell = cell if cell in cells or len(cells) < _MOST_CELLS else (0, 1, width)
            new = values.either(cells.get(cell, stored), stored)
            if new != cells.get(cell):
                cells[cell] = new
                self._held[bit] |= new.sources
                self._wake(self._readers[bit])
