"""One suite for both backends. It takes the GPU where there is one, unless told otherwise."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from stress.leaks import held_bytes

import cuda_oxide_py as ox
from cuda_oxide_py import backends

pytest_plugins = ["cuda_oxide_py.tools.pytest_plugin"]  # for a checkout that is not installed

# Child processes find this copy of the package too.
_paths = [str(Path(ox.__file__).parents[1]), os.environ.get("PYTHONPATH")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))
if os.environ.get("CUDA_OXIDE_BACKEND", "auto") == "auto":
    os.environ["CUDA_OXIDE_BACKEND"] = "cuda" if backends.driver_installed() else "sim"
os.environ.setdefault("CUDA_OXIDE_SIM_DEVICES", "2")
# Streams that share one of the driver's queues can block each other behind a hold.
os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")

ON_GPU = os.environ["CUDA_OXIDE_BACKEND"] == "cuda"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "sim: needs the simulator")


def pytest_runtest_setup(item):
    if item.get_closest_marker("sim") and ON_GPU:
        pytest.skip("needs the simulator")


@pytest.fixture(scope="session", autouse=True)
def no_loading_under_a_hold():
    """On a GPU a load would wait out the hold. Fail at once instead, on both backends."""
    backend, open_holds = backends.active(), []
    hold = backend.hold
    with ox.trace():  # The first one loads CUPTI.
        pass

    def counted_hold(stream):
        end = hold(stream)
        open_holds.append(end)
        return lambda: (open_holds.remove(end), end())

    def guarded(load):
        def checked(*args):
            assert not open_holds, "compile kernels before the hold: loading waits for the GPU"
            return load(*args)

        return checked

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backend, "hold", counted_hold)
        for name in "compile_module", "load_module", "load_tile":
            patch.setattr(backend, name, guarded(getattr(backend, name)))
        yield


@pytest.fixture(autouse=True)
def no_leaks(request):
    """Every test starts with nothing in flight, and must leave no memory behind."""
    before = held_bytes()
    failures = request.session.testsfailed
    yield
    request.node.funcargs.clear()
    if request.session.testsfailed == failures:
        assert held_bytes(at_most=before) <= before, ox.memory_report()


@pytest.fixture(scope="session", params=["simt", "tile"])
def kind(request):
    """`add`, `copy` and `affine` of one kind of kernel."""
    import kernels

    return kernels.Simt() if request.param == "simt" else kernels.Tile()


@pytest.fixture(scope="session")
def simt():
    """The same, where the kind makes no difference."""
    import kernels

    return kernels.Simt()


@pytest.fixture(params=[list, ox.ArrayList])
def listed(request):
    """Each way to pass a list of arrays."""
    return request.param


@pytest.fixture(scope="session")
def streams():
    """Four streams. Few and reused, so that on a GPU each has a queue of its own."""
    return [ox.Stream() for _ in range(4)]
