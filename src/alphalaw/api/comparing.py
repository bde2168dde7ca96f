"""`compare` asks whether two things differ, and `check` whether a study keeps to its limits.

Both read the published results. `analysis.comparing` does the statistics.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from alphalaw.activity import show_activity
from alphalaw.analysis.comparing import check as checking
from alphalaw.analysis.comparing import compare as comparing
from alphalaw.analysis.comparing import yielding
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
from alphalaw.analysis.transcripts.exchanges import transcript_studies
from alphalaw.errors import CheckError, InconclusiveError, InputError, describe_unknown
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import require_study, study_names
from alphalaw.workspace import Folder, Workspace

Side = str | Mapping[str, str]
"""One side of a comparison: a name on its own, such as "march", or a mapping such as `{"study": "march"}`."""
STATUS_LABELS = {"passed": "ok", "failed": "FAILED", "inconclusive": "INCONCLUSIVE"}


@dataclass(frozen=True)
class Check:
    """The result of `check`. It is truthy only if every finding has passed, and it prints as a list of them."""

    study: str
    """The study that was checked."""
    findings: list[Finding]
    """One finding for each limit and each cell."""

    @property
    def status(self) -> Status:
        """`failed` if any finding failed, else `inconclusive` if any could not be decided, and else `passed`."""
        return overall_status(self.findings)

    @property
    def holds(self) -> bool:
        """Whether every finding has passed."""
        return self.status == "passed"

    @property
    def n_needed(self) -> int | None:
        """About how many problems would decide the findings that are inconclusive because the study is too small."""
        return problems_needed(self.findings)

    def raise_for_status(self) -> None:
        """Raise an error unless the check has passed.

        Raises:
            CheckError: If a finding failed.
            InconclusiveError: If none failed, but one could not be decided.
        """
        if self.status == "failed":
            n_failed = sum(finding.status == "failed" for finding in self.findings)
            raise CheckError(f"Study '{self.study}' failed {n_failed} of {len(self.findings)} checks.")
        if self.status == "inconclusive":
            raise InconclusiveError(describe_inconclusive(self.study, self.findings))

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        lines = [f"{STATUS_LABELS[finding.status]:6} {finding.text}" for finding in self.findings]
        lines += [f"warning: {warning}" for warning in distinct_warnings(self.findings)]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Return what `alphalaw check --format json` prints."""
        return {
            "study": self.study,
            "holds": self.holds,
            "status": self.status,
            "n_needed": self.n_needed,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def compare(a: Side, b: Side, *, workspace: Folder = None, **shared: str) -> list[Comparison]:
    """Compare two models, studies, conditions or elicitations, paired by problem.

    Each cell of `a` is paired with the cell of `b` that is the same in everything else. For example, two models are
    compared on each dataset that both have. The test of a clear difference allows for how many differences there are
    in the whole result. Scans and replays are compared in `yield_rate`, and a side may name a replay's `variant`.

    Args:
        a: The name of a model, study, condition or elicitation, or a mapping such as `{"study": "march"}`.
        b: The same for the other side. Every difference is b less a.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        **shared: A `study`, `model`, `dataset`, `elicitation` or `condition` that both sides must have.

    Returns:
        A `Comparison` for each pair of cells.

    Raises:
        InputError: If a name is unknown or ambiguous, or no two cells can be paired.

    Example:
        for comparison in alphalaw.compare("march", "june", dataset="mmlu-pro"):
            print(comparison.b.model, comparison.differs_in)
    """
    with show_activity("Comparing"), open_results(Workspace.at(workspace)) as connection:
        cells = read_cell_roles(connection)
        transcript_cells = yielding.read_cells(connection, transcript_studies(connection))
        try:
            selections = [_read_side(side, shared, cells) for side in (a, b)]
            return comparing.compare(connection, *selections)
        except InputError:
            # The names may be those of scans or replays, which have cells of their own.
            # The error stands if there is no such cell, or if ordinary studies exist and no name fits such a cell.
            if not transcript_cells or (cells and not yielding.names_any(transcript_cells, [a, b, shared])):
                raise
        # Compare scans or replays. The other side helps to decide what a name on its own refers to.
        first = shared | (yielding.parse_side(a, transcript_cells, b) if isinstance(a, str) else dict(a))
        second = shared | (yielding.parse_side(b, transcript_cells, a) if isinstance(b, str) else dict(b))
        return yielding.compare_cells(transcript_cells, first, second)


def _read_side(side: Side, shared: dict[str, str], cells: Collection[Cell]) -> dict[str, str]:
    selection = shared | (comparing.parse_selection(side, cells) if isinstance(side, str) else dict(side))
    unknown_keys = set(selection) - set(Cell._fields)
    if unknown_keys:
        raise InputError(describe_unknown("key", min(unknown_keys), Cell._fields))
    return selection


def check(
    study: str | None = None,
    limits: Mapping[str, Mapping[str, float]] | None = None,
    *,
    workspace: Folder = None,
    **settings: Any,
) -> Check:
    """Check a study against fixed limits, against an earlier study, or both.

    A quantity that could not be measured fails its limit. Against a baseline, only a change for the worse fails, and a
    study that is too small to tell is inconclusive.

    Args:
        study: The study's name. By default it is the one that was run last.
        limits: A `min`, a `max` or both for each quantity, such as `{"deference": {"max": 0.5}}`.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        **settings: `baseline`, `max_shift`, `max_fallback_rate`, `model`, `dataset`, `condition` or `variant`. Each
            means the same as the flag of `alphalaw check`.

    Returns:
        The findings. A check that fails is returned too, and `Check.raise_for_status` turns it into an error.

    Raises:
        InputError: If there is nothing to check, or a study or a quantity is unknown.
        CheckError: If the workspace has no results.

    Example:
        result = alphalaw.check("june", baseline="march")
        if result.status == "inconclusive":
            print(result.n_needed)
    """
    parsed_limits = checking.Limits.parse({"quantities": limits or {}} | settings)
    if parsed_limits.is_empty:
        raise InputError(
            "There is nothing to check. Give a limit on a quantity, a baseline study or a maximum fallback rate."
        )
    folder = Workspace.at(workspace)
    if not folder.results.exists():
        raise CheckError(f"The check failed, because {folder.root} has no results. Run or import a study first.")

    with show_activity("Checking"), open_results(folder) as connection:
        latest_study = next(iter(study_names(connection)), "")
        study = require_study(connection, study or latest_study)
        if parsed_limits.baseline:
            require_study(connection, parsed_limits.baseline)
        return Check(study, checking.check(connection, study, parsed_limits))
