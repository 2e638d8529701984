"""`ox.testing.gpu_check`: the observer that gives each SIMT launch to its kernel's twin."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from ... import backends
from ...driver.work import KernelLaunch, Work
from ...errors import DeviceError
from ...launch.simt.kernel import RawKernel
from ...launch.simt.loading import LoadedModule
from ...order.context import Context
from ...order.observer import Observer, observers, observing
from ...submit.events import synchronize
from ...submit.sink import current_recorder
from ...submit.submission import Submission
from ...support.callsite import call_site
from ...support.locks import Lock
from ...support.with_block import with_block
from ..checks import also_checking, checks_for, given_bytes, kernel_of
from .reports import CheckedLaunch, Mailbox
from .twins import CheckedKernel, Twin

_BOUNDS = frozenset(["bounds"])


class _Checker(Observer):
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._lock = Lock()
        self._mailboxes: dict[Context, Mailbox] = {}
        self._twins: dict[LoadedModule, Twin] = {}
        self._counted: set[object] = set()

    def _kernel(self, module: LoadedModule, name: str) -> CheckedKernel | None:
        with self._lock:
            if module._context not in self._mailboxes:
                self._mailboxes[module._context] = Mailbox(module._context)
            if module not in self._twins:
                self._twins[module] = Twin(
                    module, module._context, self._mailboxes[module._context]
                )
            return self._twins[module].kernel(name)

    def kernel_loaded(self, module: LoadedModule, name: str) -> None:
        """A load waits for the device, so it must not be left to a launch that is behind a hold."""
        if backends.backend() == "cuda":
            self._kernel(module, name)

    def admit(self, submission: Submission, work: Work) -> Work:
        if submission.kind != "launch" or backends.backend() != "cuda":
            return work
        for mailbox in () if submission.is_recorded else list(self._mailboxes.values()):
            mailbox.raise_finding()  # The program may have waited only through another library.
        plain, context = kernel_of(submission), submission.choose_stream().context
        if not checks_for(submission, _BOUNDS):
            return work
        is_simt = isinstance(plain, RawKernel)
        kernel = self._kernel(plain._module.on(context), plain.name) if is_simt else None  # type: ignore[union-attr]
        if kernel is None or not isinstance(work, KernelLaunch):
            self.counts["launches of code that cannot be rewritten, such as Tile kernels"] += 1
        elif not kernel.fits(work, context):
            self.counts["launches that no longer fit with the checks in"] += 1
        else:
            views = [given_bytes(region, mode) for *_, region, mode in submission.accesses.listed()]
            work, record = kernel.launch(work, views, call_site())
            submission.accesses.hold(record)
            self.counts["launches"] += 1
            self._count(kernel, record)
        return work

    def _count(self, kernel: CheckedKernel, launch: CheckedLaunch) -> None:
        """Each access in the code counts once, however often it runs."""
        unknown = {origin for origin, array in launch.arrays.items() if array is None}
        sites = (
            [site for check in kernel.checked.checks for site, _ in check.sites] if unknown else []
        )
        untied = kernel.checked.untied + sum(not unknown.isdisjoint(it.origins) for it in sites)
        if untied and kernel not in self._counted:
            self._counted.add(kernel)
            self.counts["accesses that cannot be tied to an argument"] += untied
        if any(array.view.rows for array in launch.arrays.values() if array):
            self.counts["launches on strided views, whose gaps count as inside"] += 1


_checker = _Checker()


def counts() -> Counter[str]:
    """The `"launches"` that have been checked, and what has not been, by its description."""
    return +_checker.counts


def take_finding() -> DeviceError | None:
    """Wait for all that has been launched, if the checks are on, and give what they have found."""
    try:
        if _checker in observers and backends.started():
            synchronize()
    except DeviceError as error:
        return error
    return None


def check_for_good() -> None:
    """What the environment variable asks for."""
    if _checker not in observers:
        observers.append(_checker)


@with_block
def gpu_check() -> Iterator[None]:
    """Check each global access of the block's SIMT launches against its own argument's bytes.

    A bad access is not made. It raises `DeviceError` at the next wait, with the line, parameter,
    element, block and thread, and the device stays usable. The end of the block is such a wait. On
    the simulator, it switches the `bounds` check on.
    """
    if backends.backend() == "sim":
        checking: contextlib.AbstractContextManager[None] = also_checking("bounds")
    else:
        checking = contextlib.nullcontext() if _checker in observers else observing(_checker)
    with checking:
        yield
    if current_recorder() is None:
        synchronize()
