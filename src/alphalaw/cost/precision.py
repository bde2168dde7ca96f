"""Buying problems a block at a time, until each model's weights, or a named quantity, are as precise as asked.

Only the width of an interval decides, never its estimate. The decisions follow from the replies alone, so a study
that is run again takes the same steps and buys nothing.
"""

from __future__ import annotations

import json
import logging
from dataclasses import dataclass
from math import ceil, inf, isfinite, sqrt
from typing import TYPE_CHECKING

from alphalaw.errors import InputError
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.runner.outcome import Buy, Outcome
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import history, progress, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import condition_factors

if TYPE_CHECKING:
    from alphalaw.analysis.comparing.precision import Precision

log = logging.getLogger("alphalaw")
BLOCK = 24
FIRST_BLOCKS = 2
ENOUGH_TO_GIVE_UP = 120
IRREDUCIBLE_SHARE = 0.6
"""The irreducible share of the squared width above which it is no chance, and more problems do little."""
GUESSED_SPREAD, GUESSED_RATE_SPREAD = 1.5, 1.0
"""The half-width times the root of the number of problems, for a model that has no replies yet."""
WITHOUT_PROBABILITIES = "total_gain"
"""What is made precise where a model gives answers alone, and no quantity is named."""
MISJUDGED = 10
"""The problems that are needed may be overestimated by this share, divided by the root of those seen."""
MOST_FAILED = 0.1


@dataclass
class PrecisionTarget:
    """The cells of one dataset, elicitation and model, or of all the models that debate. They grow together."""

    headline: Cell
    limits: dict[Cell, int]
    half_width: float
    block: int
    """A whole number of rounds of the headline's wordings."""
    quantity: str | None = None
    """What must be precise; by default the weights under the headline's condition."""
    size: int = 0

    def __post_init__(self) -> None:
        self.size = self.whole_blocks(FIRST_BLOCKS * BLOCK)

    def whole_blocks(self, n: float) -> int:
        return min(ceil(min(n, self.limits[self.headline]) / self.block) * self.block, self.limits[self.headline])

    @property
    def sizes(self) -> dict[Cell, int]:
        return {cell: min(limit, self.size) for cell, limit in self.limits.items()}

    @property
    def label(self) -> str:
        whose = f"{' and '.join(dict.fromkeys(cell.model for cell in self.limits))} on {self.headline.dataset}"
        return f"{self.quantity} of {whose}" if self.quantity else whose

    def needed(self, found: Precision, n: int) -> float:
        """How many problems would reach the aim, going by the first `n`."""
        irreducible = min(found.irreducible, IRREDUCIBLE_SHARE**0.5 * self.half_width)
        return n * (found.half_width**2 - irreducible**2) / (self.half_width**2 - irreducible**2)

    def expected_stop(self, found: Precision, n: int) -> float:
        """After how many problems the aim is reached, or most of the width is irreducible and above the aim."""
        if found.irreducible <= self.half_width:
            return self.needed(found, n)
        return n * (found.half_width**2 / found.irreducible**2 - 1) / (1 / IRREDUCIBLE_SHARE - 1)

    def reason_to_stop(self, found: Precision | None) -> str | None:
        width, n, aim = found.half_width if found else inf, self.size, f"±{self.half_width:g}"
        if width <= self.half_width:
            return f"±{width:.3f} after {n} problems, within the aim of {aim}"
        is_last = n >= self.limits[self.headline]
        if self.quantity and found and (missing := found.missing):
            may_come = missing.reason not in ("not_in_design", "no_verdict") and n < ENOUGH_TO_GIVE_UP and not is_last
            return None if may_come else f"stopped at {n} problems with no two-sided interval: {missing.note}"
        if not (found and isfinite(width)):
            return (
                f"stopped at {n} problems with no two-sided interval: it is too sure or too obedient here, or its "
                "replies are unusable. More problems would not help; try --dataset base-rates or --elicitation logprobs"
                if n >= ENOUGH_TO_GIVE_UP or is_last
                else None
            )
        if found.irreducible > self.half_width and found.irreducible**2 > IRREDUCIBLE_SHARE * width**2:
            return (
                f"stopped at ±{width:.3f} after {n} problems. No number of problems would get below about "
                f"±{found.irreducible:.2f}, which the spread between wordings, the rounding of its probabilities and "
                "any unusable replies set. More wordings, --elicitation logprobs or a higher max_tokens lowers that"
            )
        needed, limit = self.needed(found, n), self.limits[self.headline]
        more = f"{aim} would take about {needed:,.0f}"
        if is_last:
            return f"±{width:.3f} after all {n} problems that the dataset and --limit allow; {more}"
        if min(needed, self.expected_stop(found, n)) > limit * (1 + MISJUDGED / sqrt(n)):
            return (
                f"stopped at ±{width:.3f} after {n} problems: {more}, and the dataset and --limit allow {limit:,}. "
                "Ask for less precision, or leave it out to measure them all"
            )
        return None

    def grow(self, found: Precision | None) -> None:
        """Go most of the way, because the estimate of what is needed is rough and a further look costs nothing."""
        wanted = self.size + 0.7 * (self.expected_stop(found, self.size) - self.size) if found else inf
        self.size = self.whole_blocks(max(min(wanted, 2 * self.size), self.size + 1))


def targets(resolved: ResolvedStudy, half_width: float) -> list[PrecisionTarget]:
    from alphalaw.analysis.comparing.quantities import describe_unknown_quantity

    named, kinds = resolved.study.precision_of, condition_factors(resolved.conditions, resolved.locked_settings)
    if named and (why := describe_unknown_quantity(named)):
        raise InputError(f"--precision-of: {why}")
    is_one_team = any(len(resolved.team_cells(cell)) > 1 for cell in resolved.sizes)
    groups: dict[Cell, dict[Cell, int]] = {}
    for cell, size in resolved.sizes.items():
        groups.setdefault(cell._replace(condition="", model="" if is_one_team else cell.model), {})[cell] = size
    found = []
    for key, limits in groups.items():
        quantity = named or (None if ELICITATIONS[key.elicitation].gives_probabilities else WITHOUT_PROBABILITIES)
        verified = [cell for cell in limits if quantity or not resolved.conditions[cell.condition].is_silent]
        if not verified:
            raise InputError("--precision needs a condition with a verifier, such as varied or baseline")
        headline = max(
            verified, key=lambda cell: [kinds[cell.condition].role == role for role in ("profile", "baseline")]
        )
        wordings = resolved.conditions[headline.condition].n_wordings
        found.append(PrecisionTarget(headline, limits, half_width, wordings * ceil(BLOCK / wordings), quantity))
    return found


def sizes_of(every: list[PrecisionTarget]) -> dict[Cell, int]:
    return {cell: size for target in every for cell, size in target.sizes.items()}


async def buy_until_precise(
    resolved: ResolvedStudy, every: list[PrecisionTarget], ledger: Database, buy: Buy
) -> Outcome:
    """`resolved.sizes` follows the targets as they grow."""
    outcome, growing, tried = Outcome(), list(every), dict.fromkeys(resolved.sizes, 0)
    while growing:
        resolved.sizes = sizes_of(every)
        planned = resolved.planned()
        with ledger.writing():
            studies.plan_cells(ledger, planned)
        block = {cell: ids[tried[cell] :] for cell, ids in planned.items()}
        tried = dict(resolved.sizes)
        outcome.add(await buy(progress.unfinished_problems(ledger, block)))
        if not outcome.can_publish:
            break
        left = progress.unfinished_problems(ledger, planned)
        for target in list(growing):
            judges = {judge for cell in target.limits for judge in resolved.conditions[cell.condition].judges}
            is_stuck = len(left.get(target.headline, ())) > MOST_FAILED * target.size
            if is_stuck or {*(cell.model for cell in target.limits), *judges} & set(outcome.halts):
                growing.remove(target)
                continue
            found = _precision(resolved, ledger, target, resolved.name, target.size)
            if reason := target.reason_to_stop(found):
                log.info("%s: %s", target.label, reason)
                growing.remove(target)
            else:
                target.grow(found)
    return outcome


def _precision(
    resolved: ResolvedStudy, ledger: Database, target: PrecisionTarget, study: str, size: int | None
) -> Precision | None:
    """From a study's replies to its first `size` problems, or to all of them."""
    # These load the estimators, which a study of fixed size does not need until its replies are in.
    from alphalaw.analysis.comparing.precision import precision_so_far
    from alphalaw.store.results.read_replies import StoredTrial, read_trials

    trials = []
    for cell in (each._replace(study=study) for each in target.limits):
        if target.quantity or cell.condition == target.headline.condition:
            found = progress.trial_records(ledger, cell, studies.planned_problems(ledger, cell)[:size])
            trials += [StoredTrial(cell, id, json.loads(record)) for id, record in found.items()]
    assert ledger.workspace
    return precision_so_far(read_trials(ledger, trials), ledger.workspace, resolved.locked_settings, target.quantity)


def expect(resolved: ResolvedStudy, target: PrecisionTarget, ledger: Database | None) -> str:
    """Set the target to the size at which a run is expected to stop, and say what that rests on."""
    if ledger and (measured := history.best_measured_cell(ledger, target.headline)):
        study = measured.study
        n = measured.n_trials
        # A run looks only at certain sizes, so its steps are retraced as far as there are replies.
        while target.size <= n:
            found = _precision(resolved, ledger, target, study, target.size)
            if reason := target.reason_to_stop(found):
                return f"{target.label}: {reason}."
            target.grow(found)
        if (found := _precision(resolved, ledger, target, study, None)) and isfinite(found.half_width):
            target.size = target.whole_blocks(max(target.expected_stop(found, n), target.size))
            return f"{target.label}: about {target.size} problems, going by ±{found.half_width:.2f} from {n} so far."
    spread = GUESSED_RATE_SPREAD if target.quantity else GUESSED_SPREAD
    target.size = target.whole_blocks(max((spread / target.half_width) ** 2, target.size))
    return f"{target.label}: {target.size} problems is a guess. Run with --limit 48 first, and it is measured."
