"""The pytest plugin's fixtures. Each imports the runtime only when a test asks for it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..order.context import Context
    from ..submit.stream import Stream

_FAILED = pytest.StashKey[bool]()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo is not None:
        item.stash[_FAILED] = True


@pytest.fixture(scope="session")
def ox_context() -> "Context":
    """The primary context of the current device, on a GPU or on the simulator."""
    from ..order.context import current_context

    return current_context()


@pytest.fixture(scope="session")
def ox_streams(ox_context: "Context") -> "tuple[Stream, ...]":
    """Four streams. They are reused, so that on a GPU each has a hardware queue of its own."""
    from ..submit.stream import Stream

    return tuple(Stream(context=ox_context) for _ in range(4))


@pytest.fixture
def ox_stream(ox_streams: "tuple[Stream, ...]") -> "Stream":
    """The first of `ox_streams`."""
    return ox_streams[0]


@pytest.fixture
def ox_no_leaks(request: pytest.FixtureRequest) -> Iterator[None]:
    """Fails a test whose storage outlives it, and says where that was allocated."""
    from ..order.observer import Observer, observing
    from ..storage.creation import empty
    from .leaks import leaked_since

    serial = empty(0).storage.id
    with observing(Observer()):  # Allocations then note where they were made.
        yield
    if request.node.stash.get(_FAILED, False):
        return  # the traceback holds the test's variables
    for name in request.node.funcargs:  # pytest keeps the values of finished fixtures here
        request.node.funcargs[name] = None
    if leaked := leaked_since(serial):
        pytest.fail(f"storage outlived the test: {leaked}", pytrace=False)
