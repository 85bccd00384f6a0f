import math

import numpy as np
import pytest

import turbocf_cbmf as tc
from turbocf_cbmf.filtering.filters import as_filter, rescaled
from turbocf_cbmf.filtering.graph import Spectrum

GRID = np.linspace(0, 1, 101)


def test_named_filters_have_the_papers_responses():
    np.testing.assert_allclose(as_filter("linear")(GRID), 1 - GRID)
    np.testing.assert_allclose(as_filter("second-order")(GRID), 1 - GRID**2)


def test_the_cubic_fit_of_the_ideal_filter():
    step = tc.fit_polynomial(lambda frequency: frequency <= 0.1, order=3)
    np.testing.assert_allclose(step.coefficients, [1.36, -5.89, 5.57], atol=0.03)
    np.testing.assert_allclose(tc.ideal_low_pass(0.1, 0.5).coefficients, [1, 0, 0] + 0.5 * step.coefficients)


def test_a_polynomial_response_is_recovered_on_any_interval():
    fitted = tc.fit_polynomial(lambda frequency: 1 - frequency**2, order=2)
    np.testing.assert_allclose(rescaled(fitted, Spectrum(-1, 5)).coefficients, [2, -1])


def test_a_high_order_fit_is_accurate():
    def response(frequency):
        return (1 - frequency) * np.cos(40 * frequency)

    np.testing.assert_allclose(tc.fit_polynomial(response, order=60)(GRID), response(GRID), atol=1e-9)


@pytest.mark.parametrize("root", [math.sqrt, np.sqrt])
def test_a_response_need_not_be_defined_past_frequency_one(root):
    fitted = rescaled(tc.fit_polynomial(lambda frequency: root(1 - frequency), 12), Spectrum(-0.1, 1))
    assert fitted(0.36) == pytest.approx(0.8, abs=0.05)


def test_bad_fits_are_refused():
    with pytest.raises(ValueError, match="at frequency 0 it is inf"):
        tc.fit_polynomial(lambda frequency: 1 / frequency)
    with pytest.raises(ValueError, match="order"):
        tc.fit_polynomial(abs, order=0)
    with pytest.raises(TypeError, match="function"):
        tc.fit_polynomial([1, 2])
