import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alphalaw
from alphalaw import fixed_point, hilbert_distance, kl_divergence, regime, update

beliefs = st.lists(st.floats(0.001, 1), min_size=4, max_size=4)


def test_alpha_one_is_bayes():
    assert update([0.5, 0.3, 0.2], [0.1, 0.8, 0.1]) == pytest.approx(np.array([5, 24, 2]) / 31)
    assert update([0.5, 0.5, 0], [1, 3, 9], 2) == pytest.approx([0.1, 0.9, 0])


@given(beliefs, beliefs, beliefs, st.floats(-2, 2))
def test_one_step_multiplies_the_hilbert_distance_by_alpha(p, q, b, alpha):
    moved = hilbert_distance(update(p, b, alpha), update(q, b, alpha))
    assert moved == pytest.approx(abs(alpha) * hilbert_distance(p, q), abs=1e-9)


@given(beliefs, beliefs, beliefs, st.lists(st.floats(0.2, 1.3), max_size=5))
def test_varying_alphas_multiply(p, q, b, alphas):
    start = hilbert_distance(p, q)
    for alpha in alphas:
        p, q = update(p, b, alpha), update(q, b, alpha)
    assert hilbert_distance(p, q) == pytest.approx(np.prod(alphas) * start, abs=1e-8)


@given(beliefs, st.floats(0.05, 0.9) | st.floats(1.2, 3))
def test_the_fixed_point_stays(b, alpha):
    assert update(fixed_point(b, alpha), b, alpha) == pytest.approx(fixed_point(b, alpha))


def test_equation_4_is_false():
    b, q0 = [0.9, 0.1], [0.99, 0.01]
    target = fixed_point(b, 0.5)
    assert kl_divergence(update(q0, b, 0.5), target) == pytest.approx(0.0335, abs=5e-5)
    assert 0.5**2 * kl_divergence(q0, target) == pytest.approx(0.0178, abs=5e-5)


def test_regimes():
    found = [regime(0.7), regime(1), regime(1.2), regime(0.9, 1.1), regime(0.5, 0.9), regime(-1.5, -1.2)]
    assert found == ["contractive", "bayesian", "expansive", "undetermined", "contractive", "expansive"]


@pytest.mark.parametrize("prior", [[1], [0, 0], [-1, 2], [float("nan"), 1], [0.2, 0.3, 0.5], [0, 1]])
def test_bad_distributions_are_refused(prior):
    with pytest.raises(ValueError, match="prior"):
        update(prior, [1, 0])


def test_the_library_loads_nothing_heavy():
    code = "import alphalaw, sys; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"prefect", "litellm", "scipy", "duckdb", "pandas", "pydantic"}
    assert all(hasattr(alphalaw, name) for name in alphalaw.__all__)
