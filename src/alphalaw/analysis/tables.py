"""Every analysis table, in the order in which they are made: a later one may select from an earlier one."""

from alphalaw.analysis import (
    calibration,
    contrasts,
    controller_replay,
    estimates,
    identifiability,
    law_comparison,
    problem_alpha,
    profile_prediction,
    quality,
    reliability_curve,
    rounds,
    scorecard,
    selected,
    sent,
    wording_effects,
)

TABLES = [
    quality.ANALYSIS,
    sent.ANALYSIS,
    problem_alpha.ANALYSIS,
    estimates.ANALYSIS,
    contrasts.ANALYSIS,
    scorecard.ANALYSIS,
    *selected.PROFILE,
    rounds.ANALYSIS,
    reliability_curve.ANALYSIS,
    wording_effects.ANALYSIS,
    profile_prediction.ANALYSIS,
    *selected.PAPER,
    identifiability.ANALYSIS,
    calibration.ANALYSIS,
    law_comparison.ANALYSIS,
    controller_replay.ANALYSIS,
]
