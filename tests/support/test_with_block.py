"""A context manager that is entered again says so, and its first entry is none the worse."""

import pytest

import cuda_oxide_py as ox

MANAGERS = {
    "use": lambda x: ox.use(write=x),
    "borrow": lambda x: ox.borrow(x),
    "trace": lambda x: ox.trace(),
    "untracked": lambda x: ox.unsafe.untracked(),
    "batch": lambda x: ox.batch(),
    "capture": lambda x: ox.capture(),
    "patch_cupy": lambda x: ox.testing.patch_cupy(),
    "unchecked": lambda x: ox.testing.unchecked("kernel"),
}


@pytest.mark.parametrize("make", MANAGERS.values(), ids=MANAGERS)
def test_a_second_entry_raises_runtime_error_during_the_first_and_after_it(make):
    manager = make(ox.zeros(1, "f4"))

    def enter(_):
        with manager:
            pass

    with manager, pytest.raises(RuntimeError, match="entered"):
        list(map(enter, range(3)))  # A StopIteration would only end the list.
    with pytest.raises(RuntimeError, match="entered"):
        list(map(enter, range(3)))


def test_a_borrow_outlasts_a_second_entry():
    x = ox.zeros(1, "f4")
    manager = ox.borrow(x)
    with manager:
        with pytest.raises(RuntimeError), manager:
            pass
        with pytest.raises(ox.BorrowError):
            x.fill(1)
    x.fill(1)


def test_host_access_outlasts_a_second_entry_and_can_be_used_again():
    pinned = ox.PinnedHostBuffer(1, "f4")
    access = pinned.host()
    with access as host:
        with pytest.raises(RuntimeError, match="entered"), access:
            pass
        host[0] = 3
    with access as host:
        assert host[0] == 3
