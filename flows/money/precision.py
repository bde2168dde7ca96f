"""Buying problems a block at a time, until each model's weights are as precise as asked.

Only the width of an interval decides, never its estimate. The decisions follow from the replies alone, so a study
that is run again takes the same steps and buys nothing.
"""

from __future__ import annotations

import logging
from dataclasses import dataclass
from math import ceil, inf, isfinite, sqrt
from typing import TYPE_CHECKING

from alphalaw.errors import InputError
from alphalaw.flows.outcome import Buy, Outcome
from alphalaw.flows.resolved import ResolvedStudy
from alphalaw.store.ledger import progress, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import factors

if TYPE_CHECKING:
    from alphalaw.analysis.precision import Precision

log = logging.getLogger("alphalaw")
BLOCK = 24
FIRST_BLOCKS = 2
ENOUGH_TO_GIVE_UP = 120
IRREDUCIBLE_SHARE = 0.6
"""The irreducible share of the squared width above which it is no chance, and more problems do little."""
GUESSED_SPREAD = 1.5
"""The half-width times the root of the number of problems, for a model that has no replies yet."""
MISJUDGED = 10
"""The problems that are needed may be overestimated by this share, divided by the root of those seen."""
MOST_FAILED = 0.1


@dataclass
class Target:
    """The cells of one model, dataset and elicitation. They grow together, until the headline cell is precise."""

    headline: Cell
    limits: dict[Cell, int]
    half_width: float
    block: int
    """A whole number of rounds of the headline's wordings."""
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
        return f"{self.headline.model} on {self.headline.dataset}"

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
                f"±{found.irreducible:.2f}, which the spread between wordings and the rounding of its probabilities "
                "set. A condition with more wordings, or --elicitation logprobs, would lower that"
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


def targets(resolved: ResolvedStudy, half_width: float) -> list[Target]:
    groups: dict[Cell, dict[Cell, int]] = {}
    for cell, size in resolved.sizes.items():
        groups.setdefault(cell._replace(condition=""), {})[cell] = size
    found = []
    for limits in groups.values():
        verified = [cell for cell in limits if not resolved.conditions[cell.condition].is_silent]
        if not verified:
            raise InputError("--precision needs a condition with a verifier, such as varied or baseline")
        roles = {name: each["role"] for name, each in factors(resolved.conditions, resolved.bound).items()}
        headline = max(verified, key=lambda cell: [roles[cell.condition] == role for role in ("profile", "baseline")])
        wordings = resolved.conditions[headline.condition].n_wordings
        found.append(Target(headline, limits, half_width, wordings * ceil(BLOCK / wordings)))
    return found


def sizes_of(every: list[Target]) -> dict[Cell, int]:
    return {cell: size for target in every for cell, size in target.sizes.items()}


async def buy_until_precise(resolved: ResolvedStudy, every: list[Target], ledger: Database, buy: Buy) -> Outcome:
    """`resolved.sizes` follows the targets as they grow."""
    outcome, growing, tried = Outcome(), list(every), dict.fromkeys(resolved.sizes, 0)
    while growing:
        resolved.sizes = sizes_of(every)
        planned = resolved.planned()
        with ledger.writing():
            studies.plan_cells(ledger, planned)
        block = {cell: ids[tried[cell] :] for cell, ids in planned.items()}
        tried = dict(resolved.sizes)
        outcome.add(await buy(progress.unfinished(ledger, block)))
        if not outcome.can_publish:
            break
        left = progress.unfinished(ledger, planned)
        for target in list(growing):
            judges = {judge for cell in target.limits for judge in resolved.conditions[cell.condition].judges}
            is_stuck = len(left.get(target.headline, ())) > MOST_FAILED * target.size
            if is_stuck or {target.headline.model, *judges} & set(outcome.halts):
                growing.remove(target)
                continue
            found = _precision(resolved, ledger, target.headline, planned[target.headline])
            if reason := target.reason_to_stop(found):
                log.info("%s: %s", target.label, reason)
                growing.remove(target)
            else:
                target.grow(found)
    return outcome


def _precision(resolved: ResolvedStudy, ledger: Database, cell: Cell, ids: list[str]) -> Precision | None:
    # These load the estimators, which a study of fixed size does not need until its replies are in.
    from alphalaw.analysis.precision import precision_by_cell
    from alphalaw.store.results.load import cell_revisions

    assert ledger.workspace
    return precision_by_cell(cell_revisions(ledger, cell, ids), ledger.workspace, resolved.bound).get(cell)


def expect(resolved: ResolvedStudy, target: Target, ledger: Database | None) -> str:
    """Set the target to the size at which a run is expected to stop, and say what that rests on."""
    best = """select study, count(*) as n from trials where model = ? and dataset = ? and elicitation = ?
        and condition = ? and outcome <> 'skipped' group by study order by study = ? desc, n desc limit 1"""
    for study, n in ledger.run(best, *target.headline[1:], resolved.name) if ledger else ():
        assert ledger
        cell = target.headline._replace(study=study)
        ids = studies.planned_problems(ledger, cell)
        # A run looks only at certain sizes, so its steps are retraced as far as there are replies.
        while target.size <= n:
            found = _precision(resolved, ledger, cell, ids[: target.size])
            if reason := target.reason_to_stop(found):
                return f"{target.label}: {reason}."
            target.grow(found)
        if (found := _precision(resolved, ledger, cell, ids)) and isfinite(found.half_width):
            target.size = target.whole_blocks(max(target.expected_stop(found, n), target.size))
            return f"{target.label}: about {target.size} problems, going by ±{found.half_width:.2f} from {n} so far."
    target.size = target.whole_blocks(max((GUESSED_SPREAD / target.half_width) ** 2, target.size))
    return f"{target.label}: {target.size} problems is a guess. Run with --limit 48 first, and it is measured."
