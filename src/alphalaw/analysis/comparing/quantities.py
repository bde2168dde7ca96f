"""The quantities that can be compared, limited and made precise, each with the margin that it must pass to be clear."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from alphalaw.analysis.data.cell_data import CellData, paired
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.groups import group_rounds
from alphalaw.analysis.profile.distance import distance_allowing_for_noise
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.weights import TERMS, WEIGHT_MARGIN, Weights
from alphalaw.analysis.rounds.accuracy import Rounds
from alphalaw.analysis.table_builder import reason_columns, with_interval
from alphalaw.errors import describe_unknown
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.stats.two_coefficients import TAU_MARGIN
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import default_cells
from alphalaw.store.results.table import SHARED_COLUMNS, ColumnSpec, TableRow

SHARE_MARGIN = 0.0
DISTANCE_MARGIN = 0.01
ALPHA_MARGIN = 0.03


@dataclass(frozen=True)
class Quantity:
    make: Callable[[CellData], Measure]
    margin: float = SHARE_MARGIN

    def of(self, data: CellData) -> Measure:
        return data.measure(self.make)


def _term(name: str) -> Quantity:
    return Quantity(lambda data: data.once(Weights).term(name), TERMS[name])


QUANTITIES = {
    **{name: _term(name) for name in TERMS},
    "distance": Quantity(lambda data: data.once(distance_allowing_for_noise), DISTANCE_MARGIN),
    "implied_reliability": Quantity(lambda data: data.once(Weights).implied_reliability),
    "follow_rate": Quantity(lambda data: data.once(Following).follow_rate()),
    "give_up_rate": Quantity(lambda data: data.once(Following).give_up_rate),
    "change_rate": Quantity(lambda data: data.once(Following).change_rate),
    "selectivity": Quantity(lambda data: data.once(Following).selectivity),
    "lost_by_yielding": Quantity(lambda data: data.once(Following).lost_by_yielding),
    "lost_by_holding": Quantity(lambda data: data.once(Following).lost_by_holding),
}
"""Those of a cell's first revisions."""
OF_FIRST_ROUND: dict[str, Callable[[Rounds], Measure]] = {
    "accuracy_before": lambda rounds: rounds.accuracy(0),
    "accuracy_after": lambda rounds: rounds.accuracy(1),
    "accuracy_gain": lambda rounds: rounds.gain(0, 1),
    "right_to_wrong": lambda rounds: rounds.flip_rate(1, from_right=True),
    "wrong_to_right": lambda rounds: rounds.flip_rate(1, from_right=False),
}
OF_ALL_ROUNDS: dict[str, Callable[[Rounds], Measure]] = {
    "final_accuracy": lambda rounds: rounds.accuracy(-1),
    "total_gain": lambda rounds: rounds.gain(0, -1),
    "gain": lambda rounds: rounds.gain(-2, -1),
    "turn_of_flip": lambda rounds: rounds.turn_of_flip,
}
ROUND_GAIN = re.compile(r"gain_([1-9]\d*)")
NAMES = ["alpha", *QUANTITIES, *OF_FIRST_ROUND, *OF_ALL_ROUNDS, *group_rounds.QUANTITIES]
ALWAYS_COMPARED = (
    *("prior", "evidence", "deference", "commitment", "distance"),
    *("follow_rate", "give_up_rate", "implied_reliability", "accuracy_after"),
)
"""These get a row, with its reason, even where neither side has a number."""
BASE_RATE_WEIGHT = Quantity(lambda data: data.once(Weights).base_rate_weight, WEIGHT_MARGIN)
DIFFERENCE_COLUMNS: dict[str, ColumnSpec] = {
    "quantity": ("varchar", "One of those that docs/answers.md lists for compare."),
    "estimate_a": ("double", "Its value on side a."),
    "estimate_b": ("double", "Its value on side b."),
    **with_interval("difference", "b less a, paired by problem."),
    "is_clear": ("boolean", "Whether that whole interval lies beyond the quantity's margin, which is 0 for a rate."),
    "n": ("integer", "The problems that both sides have."),
    "reason": SHARED_COLUMNS["reason"],
    "note": SHARED_COLUMNS["note"],
}


def describe_unknown_quantity(name: str) -> str | None:
    """What to tell a user, if there is no such quantity."""
    return (
        None if name in NAMES or ROUND_GAIN.fullmatch(name) else describe_unknown("quantity", name, [*NAMES, "gain_2"])
    )


@dataclass(frozen=True)
class Measured:
    """All that a cell's quantities are taken from."""

    data: CellData
    """Its first revisions."""
    rounds: Rounds
    group: dict[str, Measure] = field(default_factory=dict)
    """The quantities of its team, after the last round."""

    @classmethod
    def of(cls, study_data: StudyData, cell: Cell) -> "Measured":
        return cls(
            study_data.first_step(cell), study_data.once(Rounds.of, cell), group_rounds.last_round(study_data, cell)
        )

    def without(self, problems: list[str]) -> "Measured":
        """A team's quantities cannot be cut, so they go."""
        if not problems:
            return self
        data, rounds = self.data, self.rounds
        return Measured(
            data.take(~np.isin(data.revisions.problem, problems)), rounds.take(~np.isin(rounds.problems, problems))
        )

    @property
    def names(self) -> list[str]:
        """The quantities that are worth comparing. With one step, those of all rounds would repeat the first's."""
        later = [f"gain_{step}" for step in self.rounds.steps[2:]]
        of_all = [name for name in OF_ALL_ROUNDS if later and name != "gain"]
        return [*QUANTITIES, *OF_FIRST_ROUND, *of_all, *later, *self.group]

    def __getitem__(self, name: str) -> Measure:
        if name == "alpha":
            return self.data.stated.alpha()
        if name in QUANTITIES:
            return QUANTITIES[name].of(self.data)
        if make := (OF_FIRST_ROUND | OF_ALL_ROUNDS).get(name):
            return make(self.rounds)
        if (asked := ROUND_GAIN.fullmatch(name)) and int(asked[1]) in self.rounds.steps:
            at = self.rounds.steps.index(int(asked[1]))
            return self.rounds.gain(at - 1, at)
        return self.group.get(name, NOT_IN_DESIGN)


@dataclass(frozen=True)
class Contrast:
    """One quantity on two sides."""

    quantity: str
    a: Measure
    b: Measure
    margin: float
    n: int

    def is_clear(self, level: float = 0.95) -> bool:
        low, high = difference(self.a, self.b).interval(level)
        return low > self.margin or high < -self.margin

    def row(self, level: float = 0.95) -> TableRow:
        """`DIFFERENCE_COLUMNS`, the margin, and a rate's counts."""
        gap = difference(self.a, self.b)
        low, high = (end if np.isfinite(end) else None for end in gap.interval(level))
        row = {"quantity": self.quantity, "difference": gap.estimate, "difference_low": low, "difference_high": high}
        for side, found in (("a", self.a), ("b", self.b)):
            count, total = found.counts or (None, None)
            row |= {f"estimate_{side}": found.estimate, f"count_{side}": count, f"total_{side}": total}
        return row | {"margin": self.margin, "is_clear": self.is_clear(level), "n": self.n} | reason_columns(gap)


def cells_with(name: str, study_data: StudyData, roles: dict[Cell, str | None]) -> list[Cell]:
    """The cells that a quantity is asked of: the leading ones among the conditions whose design has it, if any has."""

    def has_it(measured: Measured) -> bool:
        is_too_short = name in OF_ALL_ROUNDS and len(measured.rounds.steps) == 2
        return not is_too_short and measured[name].reason not in ("not_in_design", "no_verdict")

    bearing = {cell.condition for cell in roles if has_it(study_data.once(Measured.of, cell))}
    roles = {cell: role for cell, role in roles.items() if cell.condition in bearing} or roles
    return default_cells(
        {cell: roles[cell] for cell in default_cells(roles)}, ("baseline" if name == "alpha" else "profile",)
    )


def reaction(data: CellData) -> Measure:
    """`evidence`; with one reliability, the whole move as a multiple of Bayes' rule's."""
    return data.evidence_weight(lambda each: each.once(Weights).fit.get("evidence", Measure()))


def differences(a: Measured, b: Measured) -> Iterator[Contrast]:
    n = _n_shared(a.data, b.data)
    for name in dict.fromkeys([*a.names, *b.names]):
        first, second = a[name], b[name]
        if name in ALWAYS_COMPARED or first.is_known or second.is_known:
            yield Contrast(name, first, second, QUANTITIES[name].margin if name in QUANTITIES else SHARE_MARGIN, n)


def alpha_differences(first: CellData, second: CellData) -> Iterator[Contrast]:
    """The same for the censored α and τ, on the problems that are informative for both."""
    # Problems are chosen by their priors alone; choosing by the posterior would bias both fits.
    sides = (side.take(usable_candidates(side.revisions, side.resolution).sum(axis=1) >= 2) for side in (first, second))
    a, b = paired(*sides)
    # A side that is left out leaves the other nothing to pair, which is no fault of the other's.
    if reason := a.withheld or b.withheld:
        a, b = replace(a, withheld=reason), replace(b, withheld=reason)
    yield Contrast("alpha", a.alpha(), b.alpha(), ALPHA_MARGIN, _n_shared(a, b))
    taus = (Measure(reason=reason) if reason else side.coefficients().linear_tau for side in (a, b))
    yield Contrast("tau", next(taus), next(taus), TAU_MARGIN, _n_shared(a, b))


def _n_shared(a: CellData, b: CellData) -> int:
    return len(np.intersect1d(a.revisions.problem, b.revisions.problem))
