"""A log that states no reliability. benchmarks/logs.py does more of the same."""

import numpy as np
import pytest

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.analysis.comparing.compare import compare
from alphalaw.analysis.diagnosis.diagnoses import diagnose
from alphalaw.analysis.profile.quantities import reaction_to_evidence
from simulated.cells import Tables, log_rows
from simulated.estimated_evidence import VERIFIERS, cells, covers, is_faulted


@pytest.mark.parametrize("rates", VERIFIERS.values())
def test_intervals_hold_an_exact_bayesian_and_it_is_given_no_fault(rates):
    logs = cells(10, 200, rates)
    assert np.mean([list(covers(data).values()) for data in logs], axis=0).min() >= 0.9
    assert np.mean([data.alpha().ci_high - data.alpha().ci_low for data in logs]) < 0.6
    assert not any(map(is_faulted, logs))


def test_ten_copies_of_one_agent_are_not_ranked_or_told_apart():
    tables = Tables(row for copy in range(10) for row in log_rows(f"copy {copy}", 200, seed=1)).analyse("scorecard")
    assert tables.select("select distinct rank, len(tied_with) as ties from scorecard") == [{"rank": 1, "ties": 9}]
    for copy in range(1, 4):
        (comparison,) = compare(tables.connection, {"model": "copy 0"}, {"model": f"copy {copy}"})
        assert comparison.differs is False and comparison.differs_in == []
        (finding,) = check(tables.connection, "test", Limits(quantities={"alpha": {"min": 0.5}}, model=f"copy {copy}"))
        assert finding.ci_high - finding.ci_low > 0.2 and finding.text.endswith("within its limits")


def test_a_real_fault_is_still_found():
    (data,) = cells(1, 1000, (0.8, 0.3), weight=2)
    assert "moves_too_far" in diagnose(data)


def test_a_verifier_that_cannot_be_told_from_chance_gives_no_weight_on_the_evidence():
    """A Bayesian rightly ignores it, which against any estimate of its worth would be too little."""
    for data in cells(5, 200, (0.5, 0.5)):
        assert reaction_to_evidence(data).reason == "unsure_verifier" and not data.coefficients().tau().is_known
        assert not is_faulted(data)
