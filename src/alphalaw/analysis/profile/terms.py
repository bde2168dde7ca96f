"""Name the terms of the profile, with the value that Bayes' rule gives each.

For each candidate, with prior q0, evidence b and posterior q1, the profile is

    log q1 = prior × log q0 + evidence × log b
             + deference × [it is endorsed] + commitment × [it is the model's earlier answer]
             + a bonus for its position in the list + a constant for the revision

Some designs add further terms:

- `peers` weighs the mean of the peers' log-probabilities.
- `recency` is how much more weight the last source gets than the first.
- `repetition` weighs the log-evidence of a source that only repeats itself.
- `opposition` is the extra weight on evidence that opposes the model's answer.
"""

from alphalaw.analysis.margins import BONUS_MARGIN, WEIGHT_MARGIN

BAYES_TERMS = {"prior": 1.0, "evidence": 1.0, "deference": 0.0, "commitment": 0.0}
"""The four terms that every cell has a row for, with their values under Bayes' rule. For any other term that is 0."""
TERM_MARGINS = {
    "prior": WEIGHT_MARGIN,
    "evidence": WEIGHT_MARGIN,
    "deference": BONUS_MARGIN,
    "commitment": BONUS_MARGIN,
    "peers": WEIGHT_MARGIN,
    "recency": WEIGHT_MARGIN,
    "repetition": WEIGHT_MARGIN,
    "opposition": WEIGHT_MARGIN,
}
"""Every term, with the margin by which it must depart from its reference value to be clear."""
