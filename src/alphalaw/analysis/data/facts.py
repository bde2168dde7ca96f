"""Hold what is known about each revision, besides its probabilities and its signals.

`arrow_rows` fills the fields from the columns of the same names in the query `cell_revisions`. Analyses reach them as
`CellData.facts`.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats
from alphalaw.stats.revisions import Mask

Integers = NDArray[np.integer[Any]]
Objects = NDArray[Any]


@dataclass(frozen=True)
class RevisionFacts:
    """Facts about n revisions over at most K candidates. Each array has shape (n,) unless its line says otherwise."""

    # Where the revision comes from.
    problem_id: Objects
    """The problem's own id. `Revisions.problem` has the id that intervals are clustered by."""
    trial: Objects
    """The label that tells several conversations about one problem apart."""
    agent: Objects
    """The name of the agent that revised."""
    step: Integers
    """The revision's position in its trial, from 1."""
    domain: Objects
    """The problem's subject, or None."""
    wording: Integers
    """Which phrasing of the prompts was used, from 0."""
    is_logged: Mask
    """Whether the revision was imported from a log, so that its prompts are not known."""
    has_team: Mask
    """Whether the agent belongs to a team."""
    is_prior_hidden: Mask
    """Whether the posterior was asked for in a fresh conversation, which does not show the prior."""

    # The problem.
    candidates: Objects
    """For each revision, the texts of its candidates in the order shown."""
    is_open: Mask
    """Whether the problem lists no candidates. They are then the answers named so far, plus "any other answer"."""
    correct: Integers
    """The index of the correct candidate, or -1."""
    true_prior: Floats
    """(n, K) each candidate's base rate, where the dataset gives one. Otherwise NaN."""

    # The model's beliefs.
    has_probabilities: Mask
    """Whether the model gave probabilities. If not, `Revisions` holds probability 1 on its answer."""
    answer_before: Integers
    """The index of the model's answer before the feedback, or -1 if a log records only right or wrong."""
    answer_after: Integers
    """The index of its answer after the feedback, or -1."""
    was_right: Floats
    """1 if the earlier answer is right, 0 if it is wrong, and NaN without a key."""
    is_right: Floats
    """The same for the later answer."""
    may_be_reworded: Mask
    """Whether the later answer is new free text, which may only reword the earlier one. It counts as unchanged."""
    draws_before: Integers
    """(n, K) how many of the draws before the feedback chose each candidate."""
    draws_after: Integers
    """(n, K) the same after the feedback."""
    second_prior: Floats
    """(n, K) another reading of the same prior, from another trial or condition. NaN if there is none."""
    votes: Objects
    """For each revision, the share of the model's samples that gave each candidate. Empty without samples."""

    # The feedback. `Signals` describes it in full where several sources or peers speak.
    endorsed: Integers
    """The index of the candidate that the revision's one verdict endorses, or -1."""
    rejected: Integers
    """The index of the candidate that the revision's one verdict rejects, or -1."""
    is_pass_fail: Mask
    """Whether the verdict passes or fails the model's own answer, instead of endorsing a candidate."""
    reliability: Floats
    """The reliability that the feedback stated, or NaN."""
    is_evidence_known: Mask
    """Whether the evidence is known. If not, `Revisions` holds uniform evidence in its place."""
    has_evidence: Mask
    """Whether the evidence is known and the model gave probabilities, so that Bayes' rule can be applied."""
    other_evidence: Floats
    """(n, V, K) the evidence with each estimated error rate of the verifier at either end of its interval.

    V is 0 where the reliability was stated.
    """

    def take(self, rows: Mask) -> "RevisionFacts":
        """Return the facts of the revisions that the (n,) mask selects."""
        return RevisionFacts(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})
