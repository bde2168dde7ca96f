"""Choose the cells, problems and quantities on which `check` compares a study with a baseline study.

Only a few quantities have a direction that is plainly worse, and only those are compared. `changes` judges each one.
A condition's *role* is `baseline` for the paper's protocol, `placebo`, `profile` if it varies reliability, or None.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.comparing.changes import Change, alarm_level, judge_change
from alphalaw.analysis.comparing.differences import contrast_alpha_and_tau
from alphalaw.analysis.comparing.finding import Finding, name_cell
from alphalaw.analysis.comparing.pairing import Pair, Pairing, SharedRepliesError
from alphalaw.analysis.comparing.quantities import CellMeasures, load_measures
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.terms import BAYES_TERMS
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import default_cells

FEW_SHARED_WARNING = "most problems differ between the studies, so a harder mix of problems would also show as a change"


@dataclass(frozen=True)
class Side:
    """One cell of a pair, with all r replies that it got. Its quantities are looked up as in `side["distance"]`."""

    measures: CellMeasures
    """The cell's quantities."""
    reply_problems: NDArray[np.str_]
    """(r,) the problem of each reply."""
    is_unusable: Mask
    """(r,) whether each reply could not be used."""

    def __getitem__(self, quantity: str) -> Measure:
        """Return any quantity of `CellMeasures`, or `unusable_rate`."""
        if quantity == "unusable_rate":
            return mean_of(self.is_unusable, self.reply_problems, scale="share")
        return self.measures[quantity]

    @cached_property
    def problems(self) -> NDArray[np.str_]:
        """The distinct problems that have a reply."""
        return np.unique(self.reply_problems)

    def keep_problems(self, problems: NDArray[np.str_]) -> "Side":
        """Return this side with only these problems. The team's measures still cover every problem."""
        measures = self.measures.without_problems(np.setdiff1d(self.problems, problems).tolist())
        measures = replace(measures, team_measures=self.measures.team_measures)
        is_kept = np.isin(self.reply_problems, problems)
        return Side(measures, self.reply_problems[is_kept], self.is_unusable[is_kept])


def check_against_baseline(
    pairing: Pairing, roles: dict[Cell, str | None], baseline: str, max_shift: float
) -> list[Finding]:
    """Compare each cell with its counterpart in the baseline, allowing for the number of tests in all of them.

    Args:
        pairing: Reads both studies.
        roles: The cells to check, with the role of each one's condition.
        baseline: The name of the baseline study.
        max_shift: A change for the worse that is no larger than this never fails.
    """
    pairs, findings = _pair_with_baseline(pairing, roles, baseline)
    changes_by_pair = []
    warnings_by_pair = []
    for pair in pairs:
        before = _load_side(pair.study_a, pair.a)
        after = _load_side(pair.study_b, pair.b)
        changes_by_pair.append(main_changes(before, after, has_alpha=roles[pair.b] == "baseline"))
        if _share_most_problems(before, after):
            warnings_by_pair.append(pair.warnings)
        else:
            warnings_by_pair.append([FEW_SHARED_WARNING, *pair.warnings])

    level = alarm_level(sum(len(changes) for changes in changes_by_pair))
    for pair, changes, warnings in zip(pairs, changes_by_pair, warnings_by_pair, strict=True):
        cell_name = name_cell(pair.b, roles[pair.b])
        for change in changes:
            finding = judge_change(change, baseline, level, max_shift)
            findings.append(replace(finding, text=f"{cell_name}: {finding.text}", cell=pair.b, warnings=warnings))
    return findings


def main_changes(before: Side, after: Side, *, has_alpha: bool) -> list[Change]:
    """Return the quantities to judge, each on both sides.

    They are taken from the shared problems. If under half of the smaller side's problems are shared, each side keeps
    all of its own, and the two are compared as independent samples.

    Args:
        before: The baseline's cell.
        after: The cell that is checked.
        has_alpha: Whether the cells follow the paper's protocol, so that α is compared and not the profile's terms.
    """
    is_paired = _share_most_problems(before, after)
    if is_paired:
        before = before.keep_problems(after.problems)
        after = after.keep_problems(before.problems)

    # These quantities exist only in some designs. Each is judged only if the baseline study has a value for it.
    optional = [Change(name, before[name], after[name]) for name in ("vote_accuracy", "distance")]
    if has_alpha and is_paired and before["alpha"].is_known:
        # The first contrast is that of α, fitted on the problems that are informative for both sides.
        alpha = next(contrast_alpha_and_tau(before.measures.data, after.measures.data))
        optional.append(Change("alpha", alpha.a, alpha.b))
    # Bayes' rule gives the terms a value only if the feedback's reliability is known, which a distance also needs.
    if not has_alpha and before["distance"].is_known:
        optional += [Change(name, before[name], after[name]) for name in BAYES_TERMS]
    optional = [change for change in optional if change.before.is_known]

    # Without a key there is no accuracy. That leaves the check inconclusive unless something else can be compared.
    has_no_key = all(side.measures.rounds.missing_reason == "no_key" for side in (before, after))
    required = ["unusable_rate"] if has_no_key and optional else ["accuracy_before", "final_accuracy", "unusable_rate"]
    return [Change(name, before[name], after[name]) for name in required] + optional


def _load_side(study_data: StudyData, cell: Cell) -> Side:
    (replies,) = study_data.select("cell_replies", **cell._asdict())
    return Side(study_data.cached(load_measures, cell), np.array(replies["problems"]), np.array(replies["is_unusable"]))


def _pair_with_baseline(
    pairing: Pairing, roles: dict[Cell, str | None], baseline: str
) -> tuple[list[Pair], list[Finding]]:
    """Return the pairs to compare, and a failure for each cell that should have had a counterpart and has none."""
    pairs = []
    failures = []
    # These are the cells whose role is `baseline` or `profile`, or all cells if there are none.
    main_cells = default_cells(roles)
    for cell, role in roles.items():
        baseline_models = {other.model for other in pairing.study(baseline).cells if other.condition == cell.condition}
        if not baseline_models and cell not in main_cells:
            # The baseline study did not run this condition. That is a failure only for a main cell.
            continue
        cell_name = name_cell(cell, role)
        # Where the baseline has only one model, a new model is taken to replace it.
        if cell.model not in baseline_models and len(baseline_models) != 1:
            reason = f"study '{baseline}' has no results for this model under the condition '{cell.condition}'"
            failures.append(Finding("failed", f"{cell_name}: {reason}", cell=cell))
            continue
        try:
            pairs += pairing.pairs({"study": baseline, "condition": cell.condition}, cell._asdict())
        except SharedRepliesError as error:
            failures.append(Finding("failed", f"{cell_name}: {error}", cell=cell))
    return pairs, failures


def _share_most_problems(before: Side, after: Side) -> bool:
    """Return whether at least half of the smaller side's problems are on the other side too."""
    n_shared = len(np.intersect1d(before.problems, after.problems))
    return n_shared >= min(len(before.problems), len(after.problems)) / 2
