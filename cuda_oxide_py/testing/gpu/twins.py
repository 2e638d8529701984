"""A module's twin, whose kernels check their accesses, and the bounds that each launch gives it."""

import contextlib
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from ...backends import active
from ...compiler.parameters import Parameter
from ...compiler.ptx.bounds import Checked, Places, with_checks
from ...compiler.ptx.parser import parse
from ...compiler.ptx.sites import Origin
from ...compiler.source import Source
from ...driver.code import Function, Module
from ...driver.walk import contiguous_copy
from ...driver.work import KernelLaunch, PythonWork, Work
from ...errors import CompileError
from ...launch.simt.loading import LoadedModule
from ...order.context import Context, ContextGuard
from ...simulator.checks import GivenBytes
from .reports import Array, CheckedLaunch, Mailbox

if TYPE_CHECKING:
    from ...driver.cuda.modules import CudaModule

_ANYWHERE = 0, (1 << 64) - 1
_LARGEST_PLAIN_CLUSTER = 8
_DYNAMIC = "max_dynamic_shared_size_bytes"


class Twin:
    """It has no kernels if the module has no PTX, or if the driver refuses the rewritten text."""

    def __init__(self, plain: LoadedModule, context: Context, mailbox: Mailbox) -> None:
        self._plain = cast("CudaModule", plain.module)
        self._context, self.mailbox = context, mailbox
        self._module: Module | None = None
        self.source = plain.code.code if isinstance(plain.code, Source) else ""
        self._checked: dict[str, Checked] = {}
        self._kernels: dict[str, CheckedKernel | None] = {}
        self.variables: dict[str, tuple[int, int]] = {}  # The address and size of each plain one.
        filename = plain.code.filename if isinstance(plain.code, Source) else ""
        with ContextGuard(context), contextlib.suppress(CompileError, ValueError):
            if ptx := self._plain.ptx_with_lines():
                self._load(ptx, filename)

    def _load(self, ptx: str, filename: str) -> None:
        self._spaces = parse(ptx).spaces
        for name in [name for name, space in self._spaces.items() if space == "global"]:
            with contextlib.suppress(CompileError):  # The compiler's own tables have no address.
                self.variables[name] = self._plain.variable(name)
        addresses = {name: address for name, (address, _) in self.variables.items()}
        places = Places(self.mailbox.failed.ptr, self.mailbox.report.ptr, addresses)
        text, checked = with_checks(ptx, filename, places, self._plain.registers)
        self._module, self._checked = active().load_module(text.encode() + b"\0"), checked

    def kernel(self, name: str) -> "CheckedKernel | None":
        if name not in self._kernels:
            with ContextGuard(self._context):
                self._kernels[name] = self._make(name)
        return self._kernels[name]

    def _make(self, name: str) -> "CheckedKernel | None":
        symbol = self._plain.symbol(name)
        if self._module is None or symbol not in self._checked:
            return None
        copies = []
        for variable, _ in self._plain.effects(name).variables:
            if variable in self.variables:
                continue
            if self._spaces.get(variable) != "const":  # The twin would have a value of its own.
                return None
            with contextlib.suppress(CompileError):  # Then nobody can have changed it either.
                source, nbytes = self._plain.variable(variable)
                copies.append(contiguous_copy(self._module.variable(variable)[0], source, nbytes))
        function, parameters = self._module.function(symbol), self._plain.function(name).parameters
        return CheckedKernel(self, name, function, parameters, self._checked[symbol], copies)


class CheckedKernel:
    """`copies` bring the plain module's `__constant__` variables to the twin."""

    def __init__(
        self,
        twin: Twin,
        name: str,
        function: Function,
        parameters: Sequence[Parameter],
        checked: Checked,
        copies: list[Work],
    ) -> None:
        self._twin, self._name, self._function, self._parameters = twin, name, function, parameters
        self.checked, self._copies, self._attributes = checked, copies, function.attributes()
        sites = [site for check in checked.checks for site, _ in check.sites]
        self._swapped = {origin for site in sites if site.is_swap for origin in site.origins}

    def fits(self, launch: KernelLaunch, context: Context) -> bool:
        """The checks take registers, so a launch that fitted the plain kernel may not."""
        grid, block, shared_mem, cluster, cooperative, _ = launch.geometry
        threads = math.prod(block)
        if threads > self._attributes["max_threads_per_block"]:
            return False
        with ContextGuard(context):
            if shared_mem > self._attributes[_DYNAMIC]:
                self._function.set_attribute(_DYNAMIC, shared_mem)
                self._attributes[_DYNAMIC] = shared_mem
            if cooperative:
                resident = self._function.active_blocks(threads, shared_mem) * context.sms
                return math.prod(grid) <= resident and cluster is None
        return math.prod(cluster or ()) <= _LARGEST_PLAIN_CLUSTER

    def launch(
        self, plain: KernelLaunch, views: list[GivenBytes], site: str
    ) -> tuple[Work, CheckedLaunch]:
        given = dict(self._pointers(plain, views))
        arrays = {
            origin: self._array(origin, plain, views, given) for origin, _ in self.checked.bounds
        }
        record = CheckedLaunch(self._name, self._twin.source, site, self.checked, arrays)
        words = [self._twin.mailbox.note(record)]
        for origin, nbytes in self.checked.bounds:
            view = (array := arrays[origin]) and array.view
            words += (view.start, max(view.end - view.start - nbytes + 1, 0)) if view else _ANYWHERE
        table = struct.pack(f"{len(words)}Q", *words)
        launch = plain.extended(self._function.handle, len(self._parameters), table)
        if not self._copies:
            return launch, record
        return PythonWork(partial(_enqueue_all, [*self._copies, launch])), record

    def _pointers(
        self, launch: KernelLaunch, views: list[GivenBytes]
    ) -> Iterator[tuple[int, Array]]:
        """Pair the pointer parameters with their views, which come in the same order."""
        unclaimed = list(views)
        for position, parameter in enumerate(self._parameters):
            if parameter.takes_array:
                address = launch.word(position, 0)
                view = _view_at(address, unclaimed) if address else GivenBytes(0, 0)
                if view is not None:
                    yield position, Array(view, address, position, itemsize=parameter.size)
                if view in unclaimed:
                    unclaimed.remove(view)

    def _array(
        self, origin: Origin, launch: KernelLaunch, views: list[GivenBytes], given: dict[int, Array]
    ) -> Array | None:
        """The one array among the terms of an address. None if there is none, or several."""
        found = []
        largest_first = sorted(views, key=lambda view: view.start - view.end)
        for where, *place in origin:
            if isinstance(where, str):
                address, nbytes = self._twin.variables.get(where, (0, 0))
                variable = Array(GivenBytes(address, address + nbytes), address, None, where)
                found += [variable] * bool(address)
            elif place[0][0] == 0 and where in given:
                found.append(given[where])
            elif place[0][0] + 8 <= self._parameters[where].nbytes:
                address = launch.word(where, place[0][0])
                if view := _view_at(address, largest_first):
                    found.append(Array(view, address, where))
        if len(found) != 1:
            return None
        view = found[0].view
        if origin in self._swapped:
            view = view._replace(start=view.start // 4 * 4, end=-(-view.end // 4) * 4)
        return replace(found[0], view=view)


def _view_at(address: int, views: list[GivenBytes]) -> GivenBytes | None:
    """Only a view with a negative stride starts before its pointer."""
    holding = [each for each in views if each.start <= address < each.end]
    return next(
        (each for each in holding if each.start == address), holding[0] if holding else None
    )


def _enqueue_all(works: list[Work], stream: int) -> None:
    for work in works:
        work(stream)
