"""Rank measures so that only clear differences separate them. `trust` and `peer_effects` rank sources this way."""

from math import comb

from alphalaw.stats.combining import difference
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE


def rank_highest_first(scores: dict[str, Measure], margin: float, level: float | None = None) -> dict[str, int]:
    """Return the rank of each known score, which is 1 plus the number of scores that are clearly higher.

    Args:
        scores: The measures, by name.
        margin: How much higher another score must be.
        level: The confidence level of each comparison. By default it allows for all the pairs, by Bonferroni's rule.
    """
    known_scores = {name: score for name, score in scores.items() if score.is_known}
    n_pairs = comb(len(known_scores), 2)
    level = level or 1 - FALSE_CLAIM_RATE / max(n_pairs, 1)
    ranks = {}
    for name, score in known_scores.items():
        # Each is the lower end of the interval of another score minus this one.
        least_leads = [difference(score, other).interval(level)[0] for other in known_scores.values()]
        ranks[name] = 1 + sum(lead > margin for lead in least_leads)
    return ranks
