"""Set up the profile's regression for one cell: its revisions, its columns, and the terms that it can separate.

`terms` gives the formula. The regression is of probabilities where the cell has any, and otherwise of repeated draws.
`fit` runs it. The tables `trust` and `reliability_curve` run it again with columns of their own.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.signals import first_and_last_signals, sum_over_signals
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure
from alphalaw.stats.regression import Regression, regress
from alphalaw.stats.revisions import Mask, Revisions, log_or_nan, top_shares

MIN_LOG_ODDS = 0.1
"""Evidence worth fewer log-odds than this counts as chance. It is above 0 since 1/3, say, may be stated as 33%."""
MIN_DRAWS = 4
"""Fewer draws of the first answer than this do not show how sure the model was."""
MIN_UNSURE_SHARE = 0.25
"""In a small cell, the draws must disagree in at least this share of revisions."""
PSEUDO_COUNT = 0.5
"""Added to each count of draws, so that a candidate that was never drawn has a logarithm."""


class ProfileDesign:
    """The inputs of one cell's regression.

    Attributes:
        data: The n revisions that are fitted, which may be fewer than the cell has.
        uses_draws: Whether the model gave answers alone, so that repeated draws stand in for probabilities.
        is_team: Whether the peers are agents that revise too, and not a scripted crowd.
        has_known_evidence: Whether the evidence of the fitted revisions is known.
    """

    def __init__(self, data: CellData) -> None:
        self.uses_draws = bool(len(data) and not data.facts.has_probabilities.any())
        self.is_team = data.signals.has_peers and bool(data.facts.has_team.any())
        data = _keep_informative_draws(data) if self.uses_draws else data.with_probabilities
        # A log may state a reliability for only some verdicts. Only the larger group, with or without, is fitted.
        is_known = data.facts.is_evidence_known
        self.has_known_evidence = bool(is_known.sum() > len(data) / 2)
        self.data = data.take(is_known == self.has_known_evidence)
        self.signals = self.data.signals
        self.outcomes = self.data.cached(Outcomes)

    @property
    def n_wordings(self) -> int:
        """The number of wordings among the fitted revisions."""
        return len(np.unique(self.data.facts.wording))

    @cached_property
    def log_likelihoods(self) -> Floats:
        """(n, S, K) the logarithm of each signal's evidence, or of a peer's probabilities. 0 where there is none."""
        return np.nan_to_num(log_or_nan(self.signals.likelihood))

    @cached_property
    def is_verdict(self) -> Mask:
        """(n, S) whether a signal is new and tells the model of a candidate that it endorses or rejects."""
        signals = self.signals
        # Where a log gives a peer's probabilities, the model is taken to have seen those alone, and no answer.
        is_only_numbers = signals.is_peer & signals.has_likelihood & self.data.facts.is_logged[:, None]
        return np.asarray(signals.is_new & signals.takes_side & ~is_only_numbers)

    @cached_property
    def revisions(self) -> Revisions:
        """The revisions to fit. A candidate that a peer gave probability 0 has no logarithm, so it leaves the fit."""
        has_zero = (self.signals.likelihood == 0).any(axis=1)
        return self.data.revisions.with_evidence(np.where(has_zero, 0, self.data.revisions.evidence))

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """The (n, K) column of each term that the design has, except `opposition`, which has a fit of its own."""
        data = self.data
        signals = self.signals
        # In a team, deference is to the peers. Any other source gets a term of its own below.
        is_deferred_to = self.is_verdict & signals.is_peer if self.is_team else self.is_verdict
        columns = {
            "prior": np.log(data.facts.draws_before + PSEUDO_COUNT) if self.uses_draws else data.revisions.log_prior,
            "evidence": data.revisions.log_evidence,
            # A signal's `stance` is 1 on the candidate that it endorses, and -1 on one that it rejects.
            "deference": sum_over_signals(signals.stance, is_deferred_to),
            # This is 1 for the prior's most probable candidate and 0 for the others. Tied candidates share the 1.
            "commitment": top_shares(data.prior),
        }

        is_peer_with_numbers = signals.has_likelihood & signals.is_peer
        if is_peer_with_numbers.any():
            n_peers = np.maximum(is_peer_with_numbers.sum(axis=1, keepdims=True), 1)
            columns["peers"] = self.sum_log_likelihoods(is_peer_with_numbers) / n_peers
        is_source_verdict = self.is_verdict & ~signals.is_peer
        if self.is_team and is_source_verdict.any():
            columns["other_sources"] = sum_over_signals(signals.stance, is_source_verdict)

        is_source_with_evidence = signals.has_likelihood & ~signals.is_peer
        is_first, is_last = first_and_last_signals(is_source_with_evidence & signals.is_new)
        if (is_first != is_last).any():
            columns["recency"] = (self.sum_log_likelihoods(is_last) - self.sum_log_likelihoods(is_first)) / 2
        is_repeat = is_source_with_evidence & signals.is_repeat
        if is_repeat.any():
            columns["repetition"] = self.sum_log_likelihoods(is_repeat)
        return columns

    def sum_log_likelihoods(self, is_selected: Mask) -> Floats:
        """Return the (n, K) sum of `log_likelihoods` over the signals that the (n, S) mask selects."""
        return sum_over_signals(self.log_likelihoods, is_selected)

    @cached_property
    def n_ways_wrong(self) -> Floats:
        """(n,) in how many ways a verdict can be wrong: K - 1 if it names a candidate, and 1 if it passes or fails."""
        is_binary = self.data.facts.is_pass_fail | (self.data.facts.endorsed < 0)
        return np.where(is_binary, 1.0, self.data.n_candidates - 1)

    @cached_property
    def omitted_terms(self) -> dict[str, str]:
        """The terms that this design cannot separate from the others, each with its reason code."""
        reasons = {}
        if self.signals.has_peers and not self.has_known_evidence:
            reasons["evidence"] = "peers"
            if not self.is_verdict.any():
                reasons["deference"] = "not_in_design"
            return reasons

        evidence = self.data.revisions.evidence
        is_informative = np.nanmax(evidence, axis=1) > np.exp(MIN_LOG_ODDS) * np.nanmin(evidence, axis=1)
        if not self.is_verdict.any():
            reasons["deference"] = "no_verdict"
            if not is_informative.any():
                reasons["evidence"] = "no_verdict" if self.has_known_evidence else "no_reliability"
            return reasons

        if not self.has_known_evidence:
            reasons["evidence"] = "no_reliability"
        elif not is_informative.any():
            reasons["evidence"] = "one_reliability"
        elif self._count_reliabilities() == 1:
            reasons["deference"] = "one_reliability"
        # Verdicts that are all for, or all against, the model's answer make deference and commitment the same column.
        # The exception is a verdict that names one of several other candidates.
        names_one_of_several = self.outcomes.is_opposed & (self.n_ways_wrong > 1)
        if self.outcomes.is_one_sided and not names_one_of_several.any():
            reasons["commitment"] = "always_opposed"
        return reasons

    def _count_reliabilities(self) -> int:
        """Return how many different reliabilities the verdicts have."""
        reliabilities = np.where(
            self.outcomes.has_verdict[:, None], self.data.facts.reliability[:, None], self.signals.reliability
        )
        return len(np.unique(reliabilities[self.is_verdict]))

    @cached_property
    def fitted_columns(self) -> dict[str, Floats]:
        """The `columns` that are not in `omitted_terms`."""
        return {name: column for name, column in self.columns.items() if name not in self.omitted_terms}

    def regress(self, columns: dict[str, Floats], *, bounds: bool = True) -> Regression:
        """Regress the posteriors on any (n, K) columns, of which the first must be the prior's.

        Args:
            columns: The column of each term, by name.
            bounds: Whether to search for bounds on a term where the posteriors are too extreme for an estimate.
        """
        data = self.data
        if data.missing_reason:
            return Regression(dict.fromkeys(columns, Measure(reason=data.missing_reason)))
        if self.uses_draws:
            return self._regress_choices(data.facts.draws_after, columns, predicts_key=False)
        return regress(
            self.revisions,
            columns,
            wordings=data.facts.wording,
            letters=True,
            # Each coefficient may vary between revisions independently of the others.
            vary_apart=True,
            resolution=data.resolution,
            bounds=bounds,
            noisy_prior=data.noise_reason is not None,
        )

    def regress_key(self) -> Regression:
        """Regress the correct candidate on the same columns. This gives the weights that would have served best."""
        return self._regress_choices(self._key_indicator, self.fitted_columns, predicts_key=True)

    @cached_property
    def _key_indicator(self) -> Floats:
        """(n, K) 1 on the correct candidate where that is known, and 0 elsewhere."""
        is_correct = np.arange(self.data.prior.shape[1]) == self.data.facts.correct[:, None]
        return np.asarray(is_correct, dtype=float)

    def _regress_choices(self, counts: NDArray[Any], columns: dict[str, Floats], *, predicts_key: bool) -> Regression:
        """Fit a conditional logit to (n, K) counts of how often each candidate was chosen."""
        # This loads scipy, which is slow to import.
        from alphalaw.stats.choice_regression import FirstAnswers, regress_choices

        data = self.data
        first_answers = None
        if self.uses_draws:
            is_allowed = data.revisions.is_candidate
            # A few draws show the prior only roughly. The key and a team's votes hint at what the draws missed.
            hints = []
            if not predicts_key:
                team_votes = self.signals.peer_votes if self.is_team else np.zeros_like(self._key_indicator)
                hints = [self._key_indicator, team_votes]
            first_answers = FirstAnswers(data.facts.draws_before.astype(float), is_allowed, hints)
        else:
            is_allowed = usable_candidates(self.revisions, data.resolution)
        return regress_choices(
            counts,
            columns,
            is_allowed,
            data.revisions.problem,
            data.facts.wording,
            letters=not predicts_key,
            first_answers=first_answers,
        )


def _keep_informative_draws(data: CellData) -> CellData:
    """Return the revisions whose repeated first answers show how sure the model was, or none with the reason."""
    data = data.take_or_explain(data.facts.draws_before.sum(axis=1) >= MIN_DRAWS, "one_answer")
    data = data.take_or_explain(~data.facts.is_open, "open_answers")
    n_different_answers = (data.facts.draws_before > 0).sum(axis=1)
    # A large cell needs `MIN_BOUNDED` revisions whose draws disagree, which is the fewest that a fit may rest on.
    has_enough_doubt = (n_different_answers > 1).sum() >= min(MIN_BOUNDED, MIN_UNSURE_SHARE * len(data))
    return data.take_or_explain(np.full(len(data), has_enough_doubt), "draws_agree")
