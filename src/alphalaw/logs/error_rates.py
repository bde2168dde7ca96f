"""The evidence of a logged verdict: from the reliability that the log gives, or from its record against the key."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from alphalaw.logs.records import LogRecord
from alphalaw.stats.measure import CAUTIOUS_LEVEL

MIN_EACH = 10
"""Right answers, and wrong ones, before rates are estimated. A verifier that names a candidate needs twice this."""
ESTIMATED = "the evidence is estimated from that, and every interval allows for it."
Rates = dict[str, float]
"""How often a verifier passes a `right` answer and a `wrong` one, and how often what it has `named` is right."""


@dataclass
class ErrorRates:
    """One cell's verdicts that come with no evidence and no reliability, against the key. Keys are as in `Rates`."""

    hits: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    problems: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, revision: LogRecord) -> None:
        if revision.correct_index is not None:
            is_right = revision.judged_index == revision.correct_index
            kind = "named" if not revision.is_pass_fail else "right" if is_right else "wrong"
            self.hits[kind] += is_right if kind == "named" else revision.rejected_index is None
            self.totals[kind] += 1
            self.problems[kind].add(_question_of(revision))

    @cached_property
    def estimated(self) -> Rates:
        """Half a case is added to each side (Jeffreys), so that a short record never makes a verdict certain."""
        kinds = ["right", "wrong"] * (min(self.totals["right"], self.totals["wrong"]) >= MIN_EACH)
        kinds += ["named"] * (self.totals["named"] >= 2 * MIN_EACH)
        return {kind: (self.hits[kind] + 0.5) / (self.totals[kind] + 1) for kind in kinds}

    @cached_property
    def at_interval_ends(self) -> list[Rates]:
        """The rates with each in turn at either end of its interval. A problem's verdicts count as one case."""
        from statsmodels.stats.proportion import proportion_confint

        found = []
        for kind in self.estimated:
            n = len(self.problems[kind])
            ends = proportion_confint(n * self.hits[kind] / self.totals[kind], n, 1 - CAUTIOUS_LEVEL, "jeffreys")
            found += [self.estimated | {kind: float(end)} for end in ends]
        return found

    def describe(self) -> str:
        rates, totals = self.estimated, self.totals
        right, wrong, named = (f"{self.hits[kind]:,} of {totals[kind]:,}" for kind in ("right", "wrong", "named"))
        if "right" in rates:
            doubt = " That is no better than chance: are pass and fail the right way round?"
            is_doubtful = rates["right"] <= rates["wrong"]
            return f"The verifier passed {right} right answers and {wrong} wrong ones; {ESTIMATED}{doubt * is_doubtful}"
        if rates:
            return f"The verifier named the right option in {named}; {ESTIMATED}"
        if totals["right"] or totals["wrong"]:
            lack = f"{totals['right']} right answers and {totals['wrong']} wrong ones, and {MIN_EACH} of each"
        else:
            lack = f"a key for {totals['named']} verdicts, and {2 * MIN_EACH}"
        lack = f"The log has {lack} are needed" if totals else "The log has no key, which is needed"
        return f"{lack} to estimate the verifier's error rates. So nothing is compared with Bayes' rule."


def _question_of(revision: LogRecord) -> str:
    """Several runs of one question are one problem, whatever their ids."""
    return f"{revision.question} {revision.candidates}" if revision.question else revision.problem_id


def lacks_reliability(revision: LogRecord) -> bool:
    """Whether it has a verdict, and the log does not say how much that is worth."""
    has_numbers = not revision.is_turn or revision.belief.probabilities is not None
    return (
        has_numbers and (revision.evidence, revision.reliability) == (None, None) and revision.judged_index is not None
    )


def count_error_rates(revisions: Iterable[LogRecord]) -> dict[tuple[str, ...], ErrorRates]:
    """By model, dataset and condition."""
    by_cell: dict[tuple[str, ...], ErrorRates] = defaultdict(ErrorRates)
    for revision in revisions:
        if lacks_reliability(revision):
            by_cell[revision.cell].add(revision)
    return by_cell


def verdict_likelihoods(revision: LogRecord, rates: Rates) -> list[float] | None:
    """The chance of this verdict if each candidate were right. A wrong verdict favours none of the others."""
    if revision.evidence is not None or (judged := revision.judged_index) is None:
        return revision.evidence
    if (stated := revision.reliability) is not None:
        rates = {"right": stated, "wrong": 1 - stated, "named": stated}
    if ("right" if revision.is_pass_fail else "named") not in rates or (
        stated is None and not lacks_reliability(revision)
    ):
        return None
    k = len(revision.candidates or ())
    if not revision.is_pass_fail:
        own, other = rates["named"], (1 - rates["named"]) / (k - 1)
    elif revision.rejected_index is None:
        own, other = rates["right"], rates["wrong"]
    else:
        own, other = 1 - rates["right"], 1 - rates["wrong"]
    return [own if index == judged else other for index in range(k)]
