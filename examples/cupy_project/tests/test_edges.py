import cupy as cp
import edges


def test_differences_agree_with_cupys():
    x = cp.random.default_rng(0).random(1000, dtype=cp.float32)
    cp.testing.assert_allclose(edges.differences(x)[1:], cp.diff(x))


def test_steps_are_found_in_noise():
    levels = cp.repeat(cp.array([0.0, 5.0, 2.0]), 128)
    noise = cp.random.default_rng(0).uniform(-0.1, 0.1, levels.size)
    assert edges.steps(levels + noise, least=1).tolist() == [128, 256]


def test_an_empty_signal_has_no_steps():
    assert edges.steps(cp.zeros(0), least=1).size == 0
