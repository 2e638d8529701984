"""Each planted bug is found with its lines, by its own check alone, and no corrected twin is."""

import re

import pytest
from stress import planted_bugs
from stress.planted_bugs import BUGS

import cuda_oxide_py as ox
from cuda_oxide_py.simulator.checks import CHECKS
from cuda_oxide_py.testing.checks import checking
from cuda_oxide_py.testing.recovery import simulator_engine

pytestmark = [pytest.mark.sim, pytest.mark.filterwarnings("ignore:the device is lost")]


@pytest.fixture(params=[0, 1, 2], ids=lambda seed: f"seed={seed}")
def any_seed(request):
    engine = simulator_engine()
    before = engine.seed
    engine.reseed(request.param)
    yield
    engine.reseed(before)


def finding(name, *checks):
    with checking(*checks), pytest.raises(ox.DeviceError) as raised:
        planted_bugs.launch(name, corrected=False)
        ox.synchronize()
    ox.testing.reset()
    return str(raised.value)


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_found_with_its_lines_and_its_twin_is_clean(name, any_seed):
    bug = BUGS[name]
    for checks in "all", bug.check:
        summary = finding(name, checks).splitlines()[0]
        assert f"kernel '{name}_kernel' fails the {bug.check} check" in summary
        assert re.search(bug.words, summary), summary
        named = {int(number) for number in re.findall(r"line (\d+)", summary)}
        assert named == planted_bugs.lines_to_blame(name), summary
        assert re.search(r"launched at \S*planted_bugs.py:\d+", summary)
    with checking("all"):
        planted_bugs.launch(name, corrected=True)


@pytest.mark.parametrize("name", ["counter", "atomic_max", "past_row", "cast_away"])
def test_a_check_that_is_off_finds_nothing(name):
    with checking(*set(CHECKS) - {BUGS[name].check}):
        planted_bugs.launch(name, corrected=False)
