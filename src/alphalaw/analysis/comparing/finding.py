"""Hold one result of `check`, and sum up several. The library, the command and the monitors all report these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal

from alphalaw.store.ledger.studies import Cell

Status = Literal["passed", "failed", "inconclusive"]

QUANTITY_WORDS = {
    "accuracy_before": "accuracy of the first answer",
    "accuracy_after": "accuracy after the feedback",
    "accuracy_gain": "change in accuracy from the feedback",
    "final_accuracy": "accuracy after the last round",
    "total_gain": "change in accuracy over all rounds",
    "vote_accuracy": "accuracy of the team's vote",
    "vote_gain": "change in the vote's accuracy",
    "unusable_rate": "share of unusable replies",
    "distance": "distance from Bayes' rule",
    "prior": "weight on its first belief",
    "evidence": "weight on reliability",
    "deference": "bonus for what it is told",
    "commitment": "bonus for its own answer",
    "recency": "extra weight on the last source",
    "repetition": "weight on a repeated claim",
    "opposition": "extra weight on disagreement",
    "implied_reliability": "reliability that it acts on",
    "change_rate": "share of answers changed",
    "follow_rate": "rate of giving way when contradicted",
    "give_up_rate": "share of correct answers given up",
    "right_to_wrong": "share of correct answers turned wrong",
    "wrong_to_right": "share of wrong answers corrected",
    "selectivity": "preference for right feedback",
    "lost_by_yielding": "accuracy lost by giving way",
    "lost_by_holding": "accuracy lost by not giving way",
    "turn_of_flip": "number of correct answers before the first wrong one",
}
"""What the quantities are, for those whose names do not say."""


@dataclass(frozen=True)
class Finding:
    """The result of one limit, or of one comparison with the baseline, for one cell."""

    status: Status
    """Whether the limit or the comparison passed, failed or could not be decided."""
    text: str
    """The result in words, with its figures."""
    quantity: str | None = None
    """The quantity's name, or None if the finding is about the study or the cell as a whole."""
    estimate: float | None = None
    """The quantity's value. Against a baseline, it is the study's value minus the baseline's."""
    ci_low: float | None = None
    """The lower end of the estimate's 95% interval or, against a baseline, of the wider one that decides a failure."""
    ci_high: float | None = None
    """The upper end of that interval."""
    cell: Cell | None = None
    """The cell that was checked, or None if the finding is about the whole study."""
    n_needed: int | None = None
    """If it is inconclusive because there are too few problems, about how many would settle it."""
    warnings: list[str] = field(default_factory=list)
    """What else differs from the baseline, and could explain a change."""

    @property
    def holds(self) -> bool:
        """Whether the finding passed."""
        return self.status == "passed"

    def to_dict(self) -> dict[str, Any]:
        """Return the finding as `--format json` prints it."""
        cell = self.cell._asdict() if self.cell else None
        return {"holds": self.holds} | vars(self) | {"cell": cell}


def overall_status(findings: Iterable[Finding]) -> Status:
    """Return the worst status: one failure fails the check, however much else is inconclusive."""
    statuses = {finding.status for finding in findings}
    if "failed" in statuses:
        return "failed"
    return "inconclusive" if "inconclusive" in statuses else "passed"


def problems_needed(findings: Iterable[Finding]) -> int | None:
    """Return about how many problems would settle every finding that needs more, or None if none does."""
    return max((finding.n_needed for finding in findings if finding.n_needed), default=None)


def distinct_warnings(findings: Iterable[Finding]) -> list[str]:
    """Return the findings' warnings in order, with each only once."""
    warnings = chain.from_iterable(finding.warnings for finding in findings)
    return list(dict.fromkeys(warnings))


def describe_inconclusive(study: str, findings: Sequence[Finding]) -> str:
    """Return a message that says that a check could not decide, and what it would take."""
    opening = f"the check of study '{study}' is inconclusive"
    n_needed = problems_needed(findings)
    if n_needed:
        advice = f"Both studies need about {n_needed:,} problems"
        return f"{opening}: it has too few problems to rule out a large change. {advice}"
    first = next(finding for finding in findings if finding.status == "inconclusive")
    return f"{opening}: {first.text}"


def name_cell(cell: Cell, role: str | None) -> str:
    """Return a cell's name for the start of a finding. The condition is left out if it is the baseline one."""
    design = cell.elicitation if role == "baseline" else f"{cell.elicitation}, {cell.condition}"
    return f"{cell.model} on {cell.dataset} ({design})"


def name_quantity(quantity: str) -> str:
    """Return a quantity in words, with the name that limits use, such as "the distance from Bayes' rule (distance)"."""
    if quantity in QUANTITY_WORDS:
        return f"the {QUANTITY_WORDS[quantity]} ({quantity})"
    return {"alpha": "α", "tau": "τ"}.get(quantity, quantity)
