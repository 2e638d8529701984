"""Random programs give the bytes of one call at a time, and leak nothing."""

from random import Random

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.submit import route

pytest.importorskip("cupy")

from stress.leaks import held_bytes
from stress.program import ACTIONS, Program, World
from stress.soak import soak

SEEDS = st.integers(0, 2**32)


@pytest.fixture
def reseed():
    """Sets the simulator's order. Seed 0 runs the least work, and the others let work overtake."""
    if ox.backend() != "sim":
        yield lambda seed: None
        return
    engine = active().engine
    before = engine.seed
    yield engine.reseed
    engine.reseed(before)


def test_random_programs_match_one_call_at_a_time(streams, reseed):
    world, before = World(streams), held_bytes()

    class Machine(RuleBasedStateMachine):
        program = None

        @initialize(seed=SEEDS)
        def start(self, seed):
            reseed(seed % 3)
            route.configure("graph" if seed % 2 else "plain")
            self.program = Program(world, Random(seed))

        # Several calls to a rule, or Hypothesis would take most of the time.
        @rule(names=st.lists(st.sampled_from(ACTIONS), min_size=4, max_size=4), seed=SEEDS)
        def call(self, names, seed):
            random = Random(seed)
            for name in names:
                self.program.step(name, random)

        def teardown(self):
            if self.program is not None:
                self.program.finish()
            assert held_bytes(at_most=before) <= before, ox.memory_report()

    # No shrinking: a race does not repeat on a GPU, and an early free ends the device.
    quick = settings(max_examples=40, stateful_step_count=25, phases=[Phase.generate])
    try:
        run_state_machine_as_test(Machine, settings=quick)
    finally:
        route.configure()


@pytest.mark.parametrize("switches", [0, 0.02])
def test_a_short_soak_on_eight_threads_has_no_wrong_byte_or_leak(switches):
    *_, last = soak(4000, seed=1, rounds=2, switches=switches)
    assert last.submissions >= 4000
