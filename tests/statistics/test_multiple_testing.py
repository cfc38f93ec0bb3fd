import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from histomine.shared.statistics.multiple_testing import q_values


@given(st.lists(st.floats(0, 1), min_size=1), st.booleans())
def test_q_equals_scipy_and_a_missing_p_is_no_test(p, any_dependence):
    q = q_values(np.array([np.nan, *p]), any_dependence=any_dependence)
    expected = false_discovery_control(p, method="by" if any_dependence else "bh")
    np.testing.assert_allclose(q, [np.nan, *expected], atol=1e-300)
