"""List every analysis, in the order in which they run. A later one may select from the table of an earlier one."""

from alphalaw.analysis import sql_tables
from alphalaw.analysis.comparing import contrasts
from alphalaw.analysis.data_quality import quality, sent
from alphalaw.analysis.diagnosis import reliability_curve, scorecard
from alphalaw.analysis.groups import group_rounds, peer_effects
from alphalaw.analysis.paper import (
    calibration,
    controller_replay,
    estimates,
    identifiability,
    law_comparison,
    problem_alpha,
)
from alphalaw.analysis.profile import prediction, trust, wording_effects
from alphalaw.analysis.rounds import belief_rounds, rounds_table
from alphalaw.analysis.thinking import depths, efforts, trace_tables
from alphalaw.analysis.transcripts import agreement, variants, yielding

ANALYSES = [
    quality.ANALYSIS,
    sent.ANALYSIS,
    problem_alpha.ANALYSIS,
    estimates.ANALYSIS,
    contrasts.ANALYSIS,
    scorecard.ANALYSIS,
    *sql_tables.PROFILE,
    rounds_table.ANALYSIS,
    belief_rounds.ANALYSIS,
    trace_tables.SUMMARY_ANALYSIS,
    trace_tables.CURVE_ANALYSIS,
    depths.ANALYSIS,
    efforts.ANALYSIS,
    group_rounds.ANALYSIS,
    trust.ANALYSIS,
    peer_effects.ANALYSIS,
    reliability_curve.ANALYSIS,
    wording_effects.ANALYSIS,
    prediction.ANALYSIS,
    *sql_tables.PAPER,
    identifiability.ANALYSIS,
    calibration.ANALYSIS,
    law_comparison.ANALYSIS,
    controller_replay.ANALYSIS,
    yielding.BY_MODEL,
    yielding.OVERALL,
    agreement.ANALYSIS,
    variants.ANALYSIS,
]
