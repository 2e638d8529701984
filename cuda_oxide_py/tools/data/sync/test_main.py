import numpy as np
import pytest
from main import scaled_squares


@pytest.mark.parametrize("n", [1, 256, 1000])
def test_the_result_matches_numpy(n):
    values = np.arange(n, dtype=np.float32)
    np.testing.assert_allclose(scaled_squares(values, 0.5), 0.5 * values**2)
