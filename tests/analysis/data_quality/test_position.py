"""A favoured position in the list of options is found only where there is one."""

import numpy as np
import pytest

from alphalaw import Revisions
from alphalaw.analysis.data_quality.position import favoured_position
from simulated.cells import cell_of


@pytest.mark.parametrize(("leaning", "pull", "expected"), [(0.2, 1, None), (1, 3, 0), (1, 1, None)])
def test_a_shunned_position_that_recovers_is_not_called_favoured(leaning, pull, expected):
    generator = np.random.default_rng(0)
    correct = generator.integers(4, size=400)
    evidence = np.where(np.arange(4) == correct[:, None], 0.9, 0.1 / 3)
    prior = generator.dirichlet([2] * 4, size=400) * evidence**0.6 * [leaning, 1, 1, 1]
    posterior = (prior * evidence) ** 0.2 * [pull, 1, 1, 1]
    prior, posterior = (beliefs / beliefs.sum(axis=1, keepdims=True) for beliefs in (prior, posterior))
    revisions = Revisions.of(prior, evidence, posterior)
    facts = {"correct": correct, "endorsed": correct, "rejected": np.full(400, -1)}
    observed = cell_of(revisions, **facts)
    assert favoured_position(observed) == expected
