"""Do two things differ, and does a study keep to its limits?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alphalaw.activity import doing
from alphalaw.analysis import check as checking
from alphalaw.analysis import compare as comparing
from alphalaw.analysis.compare import Comparison as Comparison
from alphalaw.analysis.published import reading
from alphalaw.errors import CheckError, InputError, unknown
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import require_study, study_names
from alphalaw.store.results.table import Record as Record
from alphalaw.workspace import Folder, Workspace

Side = str | Mapping[str, str]
CELL_KEYS = Cell._fields


@dataclass(frozen=True)
class Check:
    """What `check` found. It is true when every limit holds."""

    study: str
    findings: list[checking.Finding]

    @property
    def holds(self) -> bool:
        return all(finding.holds for finding in self.findings)

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return "\n".join(f"{'ok    ' if finding.holds else 'FAILED'} {finding.text}" for finding in self.findings)

    def to_dict(self) -> Record:
        return {"study": self.study, "holds": self.holds, "findings": [each.to_dict() for each in self.findings]}


def compare(a: Side, b: Side, *, workspace: Folder = None, **shared: str) -> list[Comparison]:
    """b less a, for each pair of cells that agree in what the two sides leave open.

    Args:
        a: The name of a model, study, condition or elicitation, or a mapping such as `{"study": "march"}`.
        b: The same for the other side.
        workspace: The folder; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.
        shared: A study, model, dataset, elicitation or condition that both sides keep to.
    """
    with doing("Comparing"), reading(Workspace.at(workspace)) as connection:
        cells = comparing.every_cell(connection)
        sides = [
            shared | (comparing.selection(side, cells) if isinstance(side, str) else dict(side)) for side in (a, b)
        ]
        if strays := sorted({kind for side in sides for kind in side} - set(CELL_KEYS)):
            raise InputError(unknown("key", strays[0], CELL_KEYS))
        return comparing.compare(connection, *sides)


def check(
    study: str | None = None,
    limits: Mapping[str, Mapping[str, float]] | None = None,
    *,
    workspace: Folder = None,
    **settings: Any,
) -> Check:
    """Put limits to a study. A quantity that could not be measured fails its limit.

    Args:
        study: By default the one run last.
        limits: A min, a max or both for each quantity, such as `{"deference": {"max": 0.5}}`.
        workspace: The folder; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.
        settings: baseline, max_shift, max_fallback_rate, model, dataset or condition, as in `alphalaw check`.
    """
    given, place = checking.Limits.checked({"quantities": limits or {}} | settings), Workspace.at(workspace)
    if given.is_empty:
        raise InputError("give something to check: a limit on a quantity, a baseline or a largest fallback rate")
    if not place.results.exists():
        raise CheckError(f"{place.root} has no results, so nothing can be said to hold")
    with doing("Checking"), reading(place) as connection:
        study = require_study(connection, study or next(iter(study_names(connection)), ""))
        if given.baseline:
            require_study(connection, given.baseline)
        return Check(study, checking.check(connection, study, given))
