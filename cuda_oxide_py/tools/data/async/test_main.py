import asyncio

import numpy as np
import pytest
from main import for_each_factor


@pytest.mark.parametrize("n", [1, 256, 1000])
def test_concurrent_results_match_numpy(n):
    values = np.arange(n, dtype=np.float32)
    half, double = asyncio.run(for_each_factor(values, [0.5, 2.0]))
    np.testing.assert_allclose(half, 0.5 * values**2)
    np.testing.assert_allclose(double, 2 * values**2)
