"""Do two things differ, and does a study keep to its limits?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alphalaw.activity import show_activity
from alphalaw.analysis.comparing import check as checking
from alphalaw.analysis.comparing import compare as comparing
from alphalaw.analysis.comparing.compare import Comparison as Comparison
from alphalaw.analysis.comparing.finding import (
    Finding,
    Status,
    describe_inconclusive,
    distinct_warnings,
    overall_status,
    problems_needed,
)
from alphalaw.analysis.comparing.pairing import read_cell_roles
from alphalaw.analysis.published import open_results
from alphalaw.errors import CheckError, InconclusiveError, InputError, describe_unknown
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import require_study, study_names
from alphalaw.store.results.table import TableRow as TableRow
from alphalaw.workspace import Folder, Workspace

Side = str | Mapping[str, str]
CELL_KEYS = Cell._fields
LABELS = {"passed": "ok", "failed": "FAILED", "inconclusive": "INCONCLUSIVE"}


@dataclass(frozen=True)
class Check:
    """What `check` found. It is true only when every finding has passed."""

    study: str
    findings: list[Finding]

    @property
    def status(self) -> Status:
        """`failed` if any finding failed; else `inconclusive` if any could not be decided; else `passed`."""
        return overall_status(self.findings)

    @property
    def holds(self) -> bool:
        return self.status == "passed"

    @property
    def n_needed(self) -> int | None:
        """About how many problems would settle the findings that are inconclusive for want of them."""
        return problems_needed(self.findings)

    def raise_for_status(self) -> None:
        """Raise an error that says why the check did not pass, if it did not."""
        if self.status == "failed":
            n_failed = sum(finding.status == "failed" for finding in self.findings)
            raise CheckError(f"{n_failed} of {len(self.findings)} checks of study '{self.study}' do not hold")
        if self.status == "inconclusive":
            raise InconclusiveError(describe_inconclusive(self.study, self.findings))

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        lines = [f"{LABELS[finding.status]:6} {finding.text}" for finding in self.findings]
        lines += [f"warning: {warning}" for warning in distinct_warnings(self.findings)]
        return "\n".join(lines)

    def to_dict(self) -> TableRow:
        outcome = {"study": self.study, "holds": self.holds, "status": self.status, "n_needed": self.n_needed}
        return outcome | {"findings": [finding.to_dict() for finding in self.findings]}


def compare(a: Side, b: Side, *, workspace: Folder = None, **shared: str) -> list[Comparison]:
    """Return b less a, for each pair of cells that agree in what the two sides leave open.

    What counts as clear allows for the number of differences in the whole result.

    Args:
        a: The name of a model, study, condition or elicitation, or a mapping such as `{"study": "march"}`.
        b: The same for the other side.
        workspace: The folder; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.
        shared: A study, model, dataset, elicitation or condition that both sides keep to.
    """
    with show_activity("Comparing"), open_results(Workspace.at(workspace)) as connection:
        cells = read_cell_roles(connection)
        sides = [
            shared | (comparing.parse_selection(side, cells) if isinstance(side, str) else dict(side))
            for side in (a, b)
        ]
        if strays := sorted({kind for side in sides for kind in side} - set(CELL_KEYS)):
            raise InputError(describe_unknown("key", strays[0], CELL_KEYS))
        return comparing.compare(connection, *sides)


def check(
    study: str | None = None,
    limits: Mapping[str, Mapping[str, float]] | None = None,
    *,
    workspace: Folder = None,
    **settings: Any,
) -> Check:
    """Check a study against fixed limits, a baseline study, or both.

    A quantity that could not be measured fails its limit. Against a baseline only a change for the worse fails, and a
    study that is too small to tell is inconclusive.

    Args:
        study: By default the one run last.
        limits: A min, a max or both for each quantity, such as `{"deference": {"max": 0.5}}`.
        workspace: The folder; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.
        settings: baseline, max_shift, max_fallback_rate, model, dataset or condition, as in `alphalaw check`.

    Example:
        result = alphalaw.check("june", baseline="march")
        if result.status == "inconclusive":
            print(result.n_needed)
    """
    given, place = checking.Limits.parse({"quantities": limits or {}} | settings), Workspace.at(workspace)
    if given.is_empty:
        raise InputError("give something to check: a limit on a quantity, a baseline or a largest fallback rate")
    if not place.results.exists():
        raise CheckError(f"{place.root} has no results, so nothing can be said to hold")
    with show_activity("Checking"), open_results(place) as connection:
        study = require_study(connection, study or next(iter(study_names(connection)), ""))
        if given.baseline:
            require_study(connection, given.baseline)
        return Check(study, checking.check(connection, study, given))
