"""Look up any of a cell's quantities by the name that `compare`, `check` and `--precision` accept.

The quantities themselves are defined in `profile.quantities`, `rounds.quantities`, `groups.group_rounds` and
`thinking.cuts`.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.groups.group_rounds import TEAM_QUANTITIES, final_team_measures
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.analysis.rounds.accuracy import Rounds, load_rounds
from alphalaw.analysis.rounds.quantities import FIRST_ROUND_QUANTITIES, LAST_ROUND_QUANTITIES
from alphalaw.analysis.thinking.cuts import TRACE_QUANTITIES, trace_measures
from alphalaw.errors import describe_unknown
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import default_cells

ROUND_QUANTITIES = FIRST_ROUND_QUANTITIES | LAST_ROUND_QUANTITIES
QUANTITY_NAMES = ["alpha", *QUANTITIES, *ROUND_QUANTITIES, *TEAM_QUANTITIES, *TRACE_QUANTITIES]
GAIN_OF_ROUND = re.compile(r"gain_([1-9]\d*)")
"""Matches the name of one round's gain in accuracy, such as `gain_2`."""


@dataclass(frozen=True)
class CellMeasures:
    """All of a cell's quantities, which are computed when they are looked up, as in `measures["deference"]`."""

    data: CellData
    """The cell's first revisions."""
    rounds: Rounds
    """The outcomes of its conversations."""
    team_measures: dict[str, Measure] = field(default_factory=dict)
    """The quantities of its team after the last round."""
    trace_measures: dict[str, Measure] = field(default_factory=dict)
    """The quantities of its traces, if its steps are cuts."""

    def __getitem__(self, name: str) -> Measure:
        """Return a quantity. One that the cell's design lacks has the reason `not_in_design`."""
        if name == "alpha":
            return self.data.with_known_evidence.alpha()
        if name in QUANTITIES:
            return QUANTITIES[name].measure(self.data)
        if name in ROUND_QUANTITIES:
            return ROUND_QUANTITIES[name](self.rounds)
        match = GAIN_OF_ROUND.fullmatch(name)
        if match and int(match[1]) in self.rounds.steps:
            index = self.rounds.steps.index(int(match[1]))
            return self.rounds.gain(index - 1, index)
        return (self.team_measures | self.trace_measures).get(name, NOT_IN_DESIGN)

    @property
    def comparable_names(self) -> list[str]:
        """The quantities that are worth comparing, other than α. None of them merely repeats another."""
        names = [*QUANTITIES, *FIRST_ROUND_QUANTITIES]
        later_steps = self.rounds.steps[2:]
        if later_steps:
            # `gain` is that of the last round, which is listed next under its number.
            names += [name for name in LAST_ROUND_QUANTITIES if name != "gain"]
            names += [f"gain_{step}" for step in later_steps]
        return [*names, *self.team_measures, *self.trace_measures]

    def without_problems(self, problems: list[str]) -> "CellMeasures":
        """Return the measures without these problems. If any is named, the team and trace measures are dropped."""
        if not problems:
            return self
        data = self.data.take(~np.isin(self.data.revisions.problem, problems))
        rounds = self.rounds.take(~np.isin(self.rounds.problems, problems))
        return CellMeasures(data, rounds)


def load_measures(study_data: StudyData, cell: Cell) -> CellMeasures:
    """Return a cell's measures. Callers share them, as `study_data.cached(load_measures, cell)`."""
    rounds = study_data.cached(load_rounds, cell)
    team_measures = final_team_measures(study_data, cell)
    return CellMeasures(study_data.first_step(cell), rounds, team_measures, trace_measures(study_data, cell))


def describe_unknown_quantity(name: str) -> str | None:
    """Return an error message if there is no quantity of this name, and otherwise None."""
    if name in QUANTITY_NAMES or GAIN_OF_ROUND.fullmatch(name):
        return None
    return describe_unknown("quantity", name, [*QUANTITY_NAMES, "gain_2"])


def cells_for_quantity(name: str, study_data: StudyData, roles: dict[Cell, str | None]) -> list[Cell]:
    """Return the cells in which a quantity is checked. `roles` has the cells to choose from, with `CellInfo.role`.

    Conditions whose design has the quantity come first. Among those, α is taken from the baseline condition, and any
    other quantity from the profile's condition or else the baseline. If neither was run, all of them are used.
    """
    conditions = {cell.condition for cell in roles if _has_quantity(study_data.cached(load_measures, cell), name)}
    candidates = {cell: role for cell, role in roles.items() if cell.condition in conditions} or roles
    main_cells = {cell: candidates[cell] for cell in default_cells(candidates)}
    preferred_role = "baseline" if name == "alpha" else "profile"
    return default_cells(main_cells, (preferred_role,))


def _has_quantity(measures: CellMeasures, name: str) -> bool:
    """Return whether a cell's design can measure a quantity. Last-round quantities need over one revision."""
    if name in LAST_ROUND_QUANTITIES and measures.rounds.steps == [0, 1]:
        return False
    return measures[name].reason not in ("not_in_design", "no_verdict")
