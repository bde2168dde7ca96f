"""One result of `check`, and the status of several together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import TableRow

Status = Literal["passed", "failed", "inconclusive"]


@dataclass(frozen=True)
class Finding:
    """One limit, or one comparison with the baseline, for one cell."""

    status: Status
    text: str
    quantity: str | None = None
    estimate: float | None = None
    """The quantity's value. Against a baseline, it is the study's value less the baseline's."""
    ci_low: float | None = None
    """With `ci_high`, its 95% interval. Against a baseline, it is the wider interval that decides a failure."""
    ci_high: float | None = None
    cell: Cell | None = None
    n_needed: int | None = None
    """Where it is inconclusive for want of problems, about how many would settle it."""
    warnings: list[str] = field(default_factory=list)
    """What else differs from the baseline, and could explain a change."""

    @property
    def holds(self) -> bool:
        return self.status == "passed"

    def to_dict(self) -> TableRow:
        cell = self.cell._asdict() if self.cell else None
        return {"holds": self.holds} | vars(self) | {"cell": cell}


def overall_status(findings: Iterable[Finding]) -> Status:
    """Return the worst status: one failure fails the check, however much else is inconclusive."""
    statuses = {finding.status for finding in findings}
    if "failed" in statuses:
        return "failed"
    return "inconclusive" if "inconclusive" in statuses else "passed"


def problems_needed(findings: Iterable[Finding]) -> int | None:
    """Return about how many problems would settle every finding that needs more."""
    return max((finding.n_needed for finding in findings if finding.n_needed), default=None)


def distinct_warnings(findings: Iterable[Finding]) -> list[str]:
    """Return each warning once."""
    return list(dict.fromkeys(warning for finding in findings for warning in finding.warnings))


def describe_inconclusive(study: str, findings: Sequence[Finding]) -> str:
    """Say that a check could not decide, and what it would take."""
    opening = f"the check of study '{study}' is inconclusive"
    n_needed = problems_needed(findings)
    if n_needed:
        return f"{opening}: it is too small to rule out a large change. Both studies need about {n_needed:,} problems"
    first = next(finding for finding in findings if finding.status == "inconclusive")
    return f"{opening}: {first.text}"


def name_cell(cell: Cell, role: str | None) -> str:
    """Name a cell at the start of a finding. The baseline condition goes without saying."""
    design = cell.elicitation if role == "baseline" else f"{cell.elicitation}, {cell.condition}"
    return f"{cell.model} on {cell.dataset} ({design})"
