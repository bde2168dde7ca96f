"""Simulate logs that state no reliability, so that the evidence is estimated from the verifier's record."""

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, diagnose
from alphalaw.analysis.profile.quantities import QUANTITIES, reaction_to_evidence
from simulated.cells import Tables, log_rows

VERIFIERS = {"pass or fail": (0.8, 0.3), "names one of four": (0.7,)}


def cells(count, n, rates, seed=0, **habits):
    """Return the cells of `count` copies of one agent, each with a log of its own."""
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
        name: measure.is_known and measure.interval()[0] <= true <= measure.interval()[1]
        for name, (measure, true) in truths.items()
    }


def is_faulted(data):
    return any(DIAGNOSES[code].is_fault for code in diagnose(data))
