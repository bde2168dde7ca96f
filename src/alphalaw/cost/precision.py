"""Running a study under `--precision`: a block of problems at a time, until each interval is as narrow as asked.

`precision_target` makes the decisions. They follow from the replies alone, so a study that is run again takes the
same steps and makes no new call.

A *target* is a group of cells that grow together until one interval is narrow enough. That is the interval of a named
quantity or, by default, of the *weights*: the prior weight and the evidence weight, or α in a baseline cell.
"""

from __future__ import annotations

import json
import logging
from math import ceil, isfinite
from typing import TYPE_CHECKING

from alphalaw.cost.precision_target import BLOCK, FIRST_SIZE, PrecisionTarget
from alphalaw.errors import InputError
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.runner.outcome import Outcome, RunTrials
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import history, progress, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems
from alphalaw.store.results.conditions import condition_factors

# The analysis is imported late throughout, since a study of fixed size does not need it until its replies are in.
if TYPE_CHECKING:
    from alphalaw.analysis.comparing.precision import Precision

log = logging.getLogger("alphalaw")

DEFAULT_ANSWER_QUANTITY = "total_gain"
"""What is made precise where a model gives answers without probabilities, and no quantity is named."""
ROLE_PRIORITY = {"profile": 2, "baseline": 1}
"""A target's interval is measured on the condition whose role has the highest number here. Other roles count as 0."""
MAX_UNFINISHED_SHARE = 0.1
"""A target stops growing if more than this share of its problems has failed."""
GUESSED_WEIGHT_SPREAD = 1.5
GUESSED_QUANTITY_SPREAD = 1.0
"""For a model that has no replies yet, the half-width after n problems is guessed to be spread / sqrt(n)."""


def build_targets(resolved: ResolvedStudy) -> list[PrecisionTarget]:
    """Return the study's targets at their first size, or none if it asks for no precision.

    Raises:
        InputError: The named quantity is unknown, or no condition can measure what is asked for.
    """
    half_width = resolved.study.precision
    if not half_width:
        return []
    from alphalaw.analysis.comparing.quantities import describe_unknown_quantity

    named_quantity = resolved.study.precision_of
    mistake = describe_unknown_quantity(named_quantity) if named_quantity else None
    if mistake:
        raise InputError(f"--precision-of: {mistake}")

    targets = []
    for max_sizes in _group_cells(resolved):
        cells = list(max_sizes)
        quantity = named_quantity
        if not quantity and not ELICITATIONS[cells[0].elicitation].gives_probabilities:
            quantity = DEFAULT_ANSWER_QUANTITY
        main_cell = _choose_main_cell(resolved, cells, quantity)
        n_wordings = resolved.conditions[main_cell.condition].n_wordings
        block = n_wordings * ceil(BLOCK / n_wordings)
        targets.append(PrecisionTarget(main_cell, max_sizes, half_width, block, quantity))
    return targets


def current_sizes(targets: list[PrecisionTarget]) -> dict[Cell, int]:
    """Return how many problems each cell of these targets covers now."""
    sizes: dict[Cell, int] = {}
    for target in targets:
        sizes |= target.sizes
    return sizes


async def run_until_precise(
    resolved: ResolvedStudy, targets: list[PrecisionTarget], ledger: Database, run_trials: RunTrials
) -> Outcome:
    """Run one block after another until every target has stopped. `resolved.sizes` follows the targets as they grow."""
    outcome = Outcome()
    growing = list(targets)
    previous_sizes = dict.fromkeys(resolved.sizes, 0)
    while growing:
        resolved.sizes = current_sizes(targets)
        planned = resolved.planned()
        with ledger.writing():
            studies.plan_cells(ledger, planned)
        # A problem that failed in an earlier block is not tried again in this run.
        block = {cell: problem_ids[previous_sizes[cell] :] for cell, problem_ids in planned.items()}
        previous_sizes = dict(resolved.sizes)
        outcome.extend(await run_trials(progress.unfinished_problems(ledger, block)))
        if not outcome.can_publish:
            break

        unfinished = progress.unfinished_problems(ledger, planned)
        for target in list(growing):
            if _is_stuck(resolved, target, unfinished, outcome):
                growing.remove(target)
                continue
            measured = _measure_precision(resolved, ledger, target, resolved.name, target.size)
            reason = target.reason_to_stop(measured)
            if reason:
                log.info("The measurement of %s %s.", target.label, reason.removesuffix("."))
                growing.remove(target)
            else:
                target.grow(measured)
    return outcome


def move_to_expected_size(resolved: ResolvedStudy, target: PrecisionTarget, ledger: Database | None) -> str:
    """Set a target to the size at which a run is expected to stop, and return a note on how that size was found."""
    # The replies may be those of another study with the same model, dataset and condition.
    earlier = history.best_measured_cell(ledger, target.main_cell) if ledger else None
    if ledger and earlier:
        # A run looks at its intervals only at certain sizes, so its growth is retraced as far as there are replies.
        while target.size <= earlier.n_trials:
            measured = _measure_precision(resolved, ledger, target, earlier.study, target.size)
            reason = target.reason_to_stop(measured)
            if reason:
                return f"Going by the stored replies, the measurement of {target.label} {reason.removesuffix('.')}."
            target.grow(measured)

        measured = _measure_precision(resolved, ledger, target, earlier.study, size=None)
        if measured and isfinite(measured.half_width):
            final_size = target.estimate_final_size(measured, earlier.n_trials)
            target.size = target.round_to_blocks(max(final_size, target.size))
            return (
                f"The measurement of {target.label} should need about {target.size} problems, going by an interval of "
                f"±{measured.half_width:.2f} from the {earlier.n_trials} so far."
            )

    spread = GUESSED_QUANTITY_SPREAD if target.quantity else GUESSED_WEIGHT_SPREAD
    guessed_size = (spread / target.half_width) ** 2
    target.size = target.round_to_blocks(max(guessed_size, target.size))
    return (
        f"The measurement of {target.label} may need {target.size} problems, but that is a guess. Run with --limit "
        f"{FIRST_SIZE} first to get a measured figure."
    )


def _group_cells(resolved: ResolvedStudy) -> list[dict[Cell, int]]:
    """Return the groups of cells that grow together, each cell with its largest size."""
    has_teams = any(len(resolved.team_cells(cell)) > 1 for cell in resolved.sizes)
    groups: dict[tuple[str | None, str, str], dict[Cell, int]] = {}
    for cell, size in resolved.sizes.items():
        # The models of a team answer the same problems, so with teams all models grow together.
        model = None if has_teams else cell.model
        groups.setdefault((model, cell.dataset, cell.elicitation), {})[cell] = size
    return list(groups.values())


def _choose_main_cell(resolved: ResolvedStudy, cells: list[Cell], quantity: str | None) -> Cell:
    if not quantity:
        # The weights can only be measured where there is a verdict.
        cells = [cell for cell in cells if not resolved.conditions[cell.condition].is_silent]
    if not cells:
        raise InputError("--precision needs a condition with a verifier. Add one, such as varied or baseline.")
    factors = condition_factors(resolved.conditions, resolved.locked_settings)
    return max(cells, key=lambda cell: ROLE_PRIORITY.get(factors[cell.condition].role or "", 0))


def _is_stuck(resolved: ResolvedStudy, target: PrecisionTarget, unfinished: PlannedProblems, outcome: Outcome) -> bool:
    """Return whether too many of a target's problems have failed, or a model that it calls has stopped."""
    if len(unfinished.get(target.main_cell, ())) > MAX_UNFINISHED_SHARE * target.size:
        return True
    called_models = set()
    for cell in target.max_sizes:
        called_models |= {cell.model, *resolved.conditions[cell.condition].judges}
    return not called_models.isdisjoint(outcome.halts)


def _measure_precision(
    resolved: ResolvedStudy, ledger: Database, target: PrecisionTarget, study: str, size: int | None
) -> Precision | None:
    """Return the target's precision from a study's first `size` problems, or from all of them."""
    from alphalaw.analysis.comparing.precision import precision_so_far
    from alphalaw.store.results.read_replies import StoredTrial, read_trials

    # A named quantity may compare conditions. The weights need only the main one.
    cells = list(target.max_sizes)
    if not target.quantity:
        cells = [cell for cell in cells if cell.condition == target.main_cell.condition]

    trials = []
    for cell in cells:
        stored_cell = cell._replace(study=study)
        problem_ids = studies.planned_problems(ledger, stored_cell)[:size]
        for problem_id, record in progress.trial_records(ledger, stored_cell, problem_ids).items():
            trials.append(StoredTrial(stored_cell, problem_id, json.loads(record)))
    assert ledger.workspace
    return precision_so_far(read_trials(ledger, trials), ledger.workspace, resolved.locked_settings, target.quantity)
