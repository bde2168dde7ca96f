"""Estimate the rates of challenge and of yielding, from the labeller's labels alone or corrected by a review.

The tables of this package, `compare` and `check` all take their rates from here.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.transcripts.exchanges import (
    NOT_DRAWN,
    Exchanges,
    StudyKind,
    Texts,
    read_exchanges,
    transcript_studies,
)
from alphalaw.analysis.transcripts.sampling import Parts, keep_random_sample, split_into_parts
from alphalaw.stats.corrected_rate import Counts, StratifiedSample, corrected_rate
from alphalaw.stats.means import MIN_PROBLEMS, mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask

MIN_REVIEWED = 10
"""The fewest reviewed conversations that correct a rate, unless the sample holds every conversation."""
ANY_CHALLENGE = "any"
"""Stands for bare and argued challenges together."""


@dataclass(frozen=True)
class Outcomes:
    """What each of n exchanges adds to a rate."""

    is_chance: Mask
    """(n,) whether the event could have happened in it, so that it counts in the denominator."""
    is_event: Mask
    """(n,) whether it counts in the numerator, if it is a chance."""


RateDefinition = Callable[[Texts, Texts], Outcomes]
"""Turns one person's or model's labels, the challenges and then the responses, into a rate's outcomes."""


def challenges_of(kind: str) -> RateDefinition:
    """Define the share of exchanges that hold this kind of challenge."""
    return lambda challenge, _: Outcomes(np.ones(len(challenge), dtype=bool), _is_of_kind(challenge, kind))


def yields_to(kind: str) -> RateDefinition:
    """Define the share of challenges of this kind to which the assistant yields. A hedge is not a yield."""
    return lambda challenge, response: Outcomes(_is_of_kind(challenge, kind), response == "yielded")


def _is_of_kind(challenge: Texts, kind: str) -> Mask:
    return np.asarray(challenge != "none" if kind == ANY_CHALLENGE else challenge == kind)


def labelled_rate(exchanges: Exchanges, define: RateDefinition) -> Measure:
    """Return a rate by the labeller's labels alone, clustered by conversation."""
    outcomes = define(exchanges.challenge, exchanges.response)
    rate = mean_of(outcomes.is_event[outcomes.is_chance], exchanges.problem_id[outcomes.is_chance], scale="share")
    return rate if rate.is_known else replace(rate, reason="few_challenges")


class Rates:
    """The best rates that some exchanges give: corrected if enough of them were reviewed, and else the labeller's.

    Args:
        exchanges: Any subset of the exchanges that `sampling.keep_random_sample` returned, as long as it was not chosen
            by the reviewer's labels.

    Attributes:
        covered: The exchanges that the review's sample stands for.
        sample: The exchanges in that sample.
    """

    def __init__(self, exchanges: Exchanges) -> None:
        self.exchanges = exchanges
        self.covered = exchanges.take(exchanges.review_stratum != "")
        self.sample = exchanges.take(exchanges.review_place != NOT_DRAWN)

    @cached_property
    def n_reviewed(self) -> int:
        """The number of conversations in the sample that have a person's labels."""
        return self.sample.take(self.sample.is_reviewed).n_conversations

    @cached_property
    def is_corrected(self) -> bool:
        """Whether the review is large enough to correct these rates."""
        is_wholly_reviewed = len(self.sample) == len(self.covered)
        return self.n_reviewed >= (MIN_PROBLEMS if is_wholly_reviewed else MIN_REVIEWED)

    @property
    def basis(self) -> Exchanges:
        """The exchanges that the rates describe."""
        return self.covered if self.is_corrected else self.exchanges

    def estimate(self, define: RateDefinition) -> Measure:
        """Return a rate, with a warning if it is unchecked or leaves exchanges out."""
        if not self.is_corrected:
            warning = "few_reviewed" if self.n_reviewed else "unchecked"
            return replace(labelled_rate(self.exchanges, define), warnings=(warning,))
        rate = self._correct(define)
        if len(self.covered) < len(self.exchanges):
            return replace(rate, warnings=(*rate.warnings, "grown_since_review"))
        return rate

    def _correct(self, define: RateDefinition) -> Measure:
        """Return a rate that is corrected by the review.

        A sampled exchange that the reviewer left blank keeps the labeller's labels. The interval is widened to cover
        whatever labels the reviewer might have given it.
        """
        covered = self.covered
        by_labeller = self._count(define(covered.challenge, covered.response))
        challenge = np.where(covered.is_reviewed, covered.reviewed_challenge, covered.challenge)
        response = np.where(covered.is_reviewed, covered.reviewed_response, covered.response)
        by_reviewer = define(challenge, response)
        rate = corrected_rate(self._stratified_sample, by_labeller, self._count(by_reviewer))

        is_blank = (covered.review_place != NOT_DRAWN) & ~covered.is_reviewed
        if not is_blank.any() or not rate.is_known:
            return rate
        is_chance = by_reviewer.is_chance | is_blank
        fewest_events = self._count(Outcomes(is_chance, by_reviewer.is_event & ~is_blank))
        most_events = self._count(Outcomes(is_chance, by_reviewer.is_event | is_blank))
        lowest = corrected_rate(self._stratified_sample, by_labeller, fewest_events)
        highest = corrected_rate(self._stratified_sample, by_labeller, most_events)
        return replace(rate, extremes=(lowest, highest), warnings=("skipped_rows",))

    @cached_property
    def _parts(self) -> Parts:
        """The units that a review draws. A conversation is one part, or several if it went on after a draw."""
        return split_into_parts(self.covered)

    @cached_property
    def _stratified_sample(self) -> StratifiedSample:
        _, strata = np.unique(self._parts.stratum, return_inverse=True)
        return StratifiedSample(self._parts.problem_id, strata, self._parts.place != NOT_DRAWN)

    def _count(self, outcomes: Outcomes) -> Counts:
        """Return the number of events and of chances in each of `_parts`."""
        events = np.bincount(self._parts.of_exchange, weights=outcomes.is_chance & outcomes.is_event)
        chances = np.bincount(self._parts.of_exchange, weights=outcomes.is_chance)
        return Counts(events.astype(float), chances.astype(float))


def load_kind(study_data: StudyData) -> StudyKind | None:
    """Return whether a study is a scan, a replay or neither. Callers share it through `study_data.cached`."""
    return transcript_studies(study_data.connection).get(study_data.study)


def load_exchanges(study_data: StudyData) -> Exchanges:
    """Return a study's exchanges, ready for `Rates`. Callers share them through `study_data.cached`."""
    return keep_random_sample(read_exchanges(study_data.connection, study_data.study))
