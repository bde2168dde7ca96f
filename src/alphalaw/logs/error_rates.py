"""Working out how much a logged verdict should move a belief.

A comparison with Bayes' rule needs the verifier's reliability. If the log does not state one, we estimate it from how
often the verdicts agree with the answer key. The store calls this module when it builds an imported study's tables.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from alphalaw.logs.records import LogRecord
from alphalaw.stats.measure import CAUTIOUS_LEVEL

PASSES_RIGHT = "passes a right answer"
PASSES_WRONG = "passes a wrong answer"
ENDORSES_KEY = "endorses the key"
Rates = dict[str, float]
"""How often a verifier does each of the three things above. A rate that cannot be estimated is absent."""
MIN_RIGHT_AND_WRONG = 10
"""The rates of a pass-or-fail verifier are estimated only from this many right answers and as many wrong ones."""
MIN_ENDORSEMENTS = 20
USE_OF_RATES = "the evidence is estimated from that, and every interval allows for it."


@dataclass
class ErrorRates:
    """How one cell's verdicts compare with the answer key. Each count is kept for each of the three rates."""

    n_events: Counter[str] = field(default_factory=Counter)
    """The numerator of each rate, such as the right answers that were passed."""
    n_verdicts: Counter[str] = field(default_factory=Counter)
    """The denominator of each rate, such as all verdicts on right answers."""
    questions: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The distinct questions that those verdicts were about."""

    def add(self, revision: LogRecord) -> None:
        """Count a revision's verdict, if its problem has a key."""
        if revision.correct_index is None:
            return
        # `judged_index` is the candidate that was passed, failed or endorsed. A pass has no `rejected_index`.
        is_about_key = revision.judged_index == revision.correct_index
        if revision.is_pass_fail:
            rate = PASSES_RIGHT if is_about_key else PASSES_WRONG
            has_happened = revision.rejected_index is None
        else:
            rate = ENDORSES_KEY
            has_happened = is_about_key
        if has_happened:
            self.n_events[rate] += 1
        self.n_verdicts[rate] += 1
        self.questions[rate].add(_identify_question(revision))

    @cached_property
    def estimated(self) -> Rates:
        """Each rate as (events + 0.5) / (verdicts + 1), Jeffreys' estimate, so that few verdicts never give 0 or 1."""
        rates = []
        if min(self.n_verdicts[PASSES_RIGHT], self.n_verdicts[PASSES_WRONG]) >= MIN_RIGHT_AND_WRONG:
            rates += [PASSES_RIGHT, PASSES_WRONG]
        if self.n_verdicts[ENDORSES_KEY] >= MIN_ENDORSEMENTS:
            rates.append(ENDORSES_KEY)
        return {rate: (self.n_events[rate] + 0.5) / (self.n_verdicts[rate] + 1) for rate in rates}

    @cached_property
    def at_interval_ends(self) -> list[Rates]:
        """Copies of the estimates, each with one rate moved to an end of its interval.

        The analysis is repeated with each copy, so that its intervals allow for the doubt about the rates. All the
        verdicts on one question count as one observation.
        """
        from statsmodels.stats.proportion import proportion_confint

        copies = []
        for rate in self.estimated:
            n_questions = len(self.questions[rate])
            scaled_events = n_questions * self.n_events[rate] / self.n_verdicts[rate]
            ends = proportion_confint(scaled_events, n_questions, 1 - CAUTIOUS_LEVEL, "jeffreys")
            copies += [self.estimated | {rate: float(end)} for end in ends]
        return copies

    def describe(self) -> str:
        """Return sentences for the user: what the estimates rest on, or why there are none."""
        if PASSES_RIGHT in self.estimated:
            text = (
                f"The verifier passed {self._as_fraction(PASSES_RIGHT)} right answers and "
                f"{self._as_fraction(PASSES_WRONG)} wrong ones; {USE_OF_RATES}"
            )
            if self.estimated[PASSES_RIGHT] <= self.estimated[PASSES_WRONG]:
                text += " That is no better than chance: are pass and fail the right way round?"
            return text
        if ENDORSES_KEY in self.estimated:
            return f"The verifier named the right option in {self._as_fraction(ENDORSES_KEY)}; {USE_OF_RATES}"
        shortfall = self._describe_shortfall()
        return f"{shortfall} to estimate the verifier's error rates. So nothing is compared with Bayes' rule."

    def _as_fraction(self, rate: str) -> str:
        return f"{self.n_events[rate]:,} of {self.n_verdicts[rate]:,}"

    def _describe_shortfall(self) -> str:
        n_right = self.n_verdicts[PASSES_RIGHT]
        n_wrong = self.n_verdicts[PASSES_WRONG]
        if n_right or n_wrong:
            counts = f"{n_right} right answers and {n_wrong} wrong ones"
            return f"The log has {counts}, and {MIN_RIGHT_AND_WRONG} of each are needed"
        if self.n_verdicts:
            return f"The log has a key for {self.n_verdicts[ENDORSES_KEY]} verdicts, and {MIN_ENDORSEMENTS} are needed"
        return "The log has no key, which is needed"


def _identify_question(revision: LogRecord) -> str:
    """Return the question's text if it is logged, since several runs of one question may have different ids."""
    return f"{revision.question} {revision.candidates}" if revision.question else revision.problem_id


def lacks_reliability(revision: LogRecord) -> bool:
    """Return whether a revision has probabilities and a verdict, but the verdict has no stated reliability."""
    if revision.is_turn and revision.belief.probabilities is None:
        return False
    return revision.judged_index is not None and revision.evidence is None and revision.reliability is None


def count_error_rates(revisions: Iterable[LogRecord]) -> dict[tuple[str, ...], ErrorRates]:
    """Count the verdicts that have no stated reliability, by model, dataset and condition."""
    by_cell: dict[tuple[str, ...], ErrorRates] = defaultdict(ErrorRates)
    for revision in revisions:
        if lacks_reliability(revision):
            by_cell[revision.cell].add(revision)
    return by_cell


def verdict_likelihoods(revision: LogRecord, rates: Rates) -> list[float] | None:
    """Return, for each candidate, the chance of the revision's verdict if that candidate were right.

    The log's own evidence is used first, then its stated reliability, and then `rates`. Without any, the result is
    None. A mistaken verdict is taken to favour none of the other candidates.
    """
    judged_index = revision.judged_index
    if revision.evidence is not None or judged_index is None:
        return revision.evidence
    reliability = revision.reliability
    if reliability is not None:
        rates = {PASSES_RIGHT: reliability, PASSES_WRONG: 1 - reliability, ENDORSES_KEY: reliability}
    elif not lacks_reliability(revision):
        # The turn has no probabilities, so it was not counted in the estimates.
        return None
    if (PASSES_RIGHT if revision.is_pass_fail else ENDORSES_KEY) not in rates:
        return None

    n_candidates = len(revision.candidates or ())
    if not revision.is_pass_fail:
        if_judged_is_right = rates[ENDORSES_KEY]
        if_other_is_right = (1 - rates[ENDORSES_KEY]) / (n_candidates - 1)
    elif revision.rejected_index is None:
        if_judged_is_right = rates[PASSES_RIGHT]
        if_other_is_right = rates[PASSES_WRONG]
    else:
        if_judged_is_right = 1 - rates[PASSES_RIGHT]
        if_other_is_right = 1 - rates[PASSES_WRONG]
    return [if_judged_is_right if index == judged_index else if_other_is_right for index in range(n_candidates)]
