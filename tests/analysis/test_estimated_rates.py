"""A log that states no reliability. benchmarks/logs.py does more of the same."""

import numpy as np
import pytest

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.analysis.comparing.compare import compare
from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, diagnose
from alphalaw.analysis.profile.quantities import QUANTITIES, reaction_to_evidence
from simulated.cells import Tables, log_rows

VERIFIERS = {"pass or fail": (0.8, 0.3), "names one of four": (0.7,)}


def cells(count, n, rates, seed=0, **habits):
    data = Tables(row for copy in range(count) for row in log_rows(f"copy {copy}", n, seed, rates, **habits)).data
    return [data.first_step(cell) for cell in data.cells]


def covers(data):
    """For each quantity, whether its 95% interval holds what an exact Bayesian has."""
    truths = {
        "α": (data.with_known_evidence.alpha(), 1),
        "τ": (data.with_known_evidence.coefficients().tau(), 1),
        "`prior`": (QUANTITIES["prior"].measure(data), 1),
        "The whole move": (reaction_to_evidence(data), 1),
        "`commitment`": (QUANTITIES["commitment"].measure(data), 0),
        "Distance": (QUANTITIES["distance"].measure(data), 0),
    }
    return {
        name: each.is_known and each.interval()[0] <= true <= each.interval()[1]
        for name, (each, true) in truths.items()
    }


def is_faulted(data):
    return any(DIAGNOSES[code].is_fault for code in diagnose(data))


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
        (found,) = compare(tables.connection, {"model": "copy 0"}, {"model": f"copy {copy}"})
        assert found.differs is False and found.differs_in == []
        (finding,) = check(tables.connection, "test", Limits(quantities={"alpha": {"min": 0.5}}, model=f"copy {copy}"))
        assert finding.ci_high - finding.ci_low > 0.2 and finding.text.endswith("in range")


def test_a_real_fault_is_still_found():
    (data,) = cells(1, 1000, (0.8, 0.3), weight=2)
    assert "moves_too_far" in diagnose(data)


def test_a_verifier_that_cannot_be_told_from_chance_gives_no_weight_on_the_evidence():
    """A Bayesian rightly ignores it, which against any estimate of its worth would be too little."""
    for data in cells(5, 200, (0.5, 0.5)):
        assert reaction_to_evidence(data).reason == "unsure_verifier" and not data.coefficients().tau().is_known
        assert not is_faulted(data)
