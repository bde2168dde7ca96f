"""Checking a study against limits. Nothing passes for want of data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Annotated, Self

from duckdb import DuckDBPyConnection
from pydantic import Field, field_validator, model_validator

from alphalaw.analysis.cell_data import CellData
from alphalaw.analysis.compare import Comparison, SharedRepliesError, compare, every_cell
from alphalaw.analysis.quantities import QUANTITIES, Measured, cells_with, reaction, unknown_quantity
from alphalaw.analysis.study_data import StudyData
from alphalaw.analysis.weights import BONUS_MARGIN
from alphalaw.errors import InputError
from alphalaw.stats.fit import MIN_BOUNDED
from alphalaw.stats.measure import CAUTIOUS_LEVEL, Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import leading
from alphalaw.store.results.table import Record
from alphalaw.study.strict import Strict


class Range(Strict):
    """The values that a quantity may take."""

    min: float | None = None
    """The least that it may be."""
    max: float | None = None
    """The most that it may be."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class Limits(Strict):
    """What must hold for a study's baseline and varied cells, or for all where it has neither."""

    alpha_min: float | None = None
    """The least that the censored α may be."""
    alpha_max: float | None = None
    """The most that it may be."""
    baseline: str | None = None
    """A study that this one may not have moved from: in α for the baseline condition, else in any quantity."""
    max_shift: Annotated[float, Field(ge=0)] = 0.05
    """A quantity has moved when the difference is clear and larger than this."""
    max_fallback_rate: Annotated[float, Field(ge=0, le=1)] | None = None
    """The largest share of fallbacks."""
    model: str | None = None
    """Check only this model."""
    dataset: str | None = None
    """Check only this dataset."""
    condition: str | None = None
    """Check this condition."""
    quantities: dict[str, Range] = Field(default_factory=dict)
    """A min, a max or both for any quantity, such as alpha, deference, lost_by_yielding, total_gain or vote_gain."""

    @field_validator("quantities")
    @classmethod
    def _known_quantities(cls, given: dict[str, Range]) -> dict[str, Range]:
        for name in given:
            if why := unknown_quantity(name):
                raise ValueError(why)
        return given

    @model_validator(mode="after")
    def _one_range_for_alpha(self) -> Self:
        if "alpha" in self.quantities and (self.alpha_min, self.alpha_max) != (None, None):
            raise ValueError("the limits on α are given twice")
        return self

    @property
    def alpha(self) -> tuple[float | None, float | None]:
        given = self.quantities.get("alpha")
        return (given.min, given.max) if given else (self.alpha_min, self.alpha_max)

    @property
    def is_empty(self) -> bool:
        return not self.quantities and {*self.alpha, self.baseline, self.max_fallback_rate} == {None}


@dataclass(frozen=True)
class Finding:
    """One limit, put to one cell. Against a baseline, the figures are those of the difference, at 99%."""

    holds: bool
    text: str
    quantity: str | None = None
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    cell: Cell | None = None

    def to_dict(self) -> Record:
        return vars(self) | {"cell": self.cell and self.cell._asdict()}


def check(connection: DuckDBPyConnection, study: str, limits: Limits) -> list[Finding]:
    if limits.baseline == study:
        raise InputError(f"study '{study}' cannot be its own baseline")
    study_data = StudyData(connection, study)
    wanted = {kind: name for kind in ("model", "dataset", "condition") if (name := getattr(limits, kind)) is not None}
    roles = {cell: row["role"] for cell, row in study_data.cells.items() if wanted.items() <= cell._asdict().items()}
    cells = {cell: roles[cell] for cell in leading(roles)}
    findings = list(_unfinished(study_data))
    if not cells:
        which = "".join(f" with {kind} '{name}'" for kind, name in wanted.items())
        return [*findings, Finding(False, f"study '{study}' has no revisions{which} to check")]
    # Where both were run, α is the baseline's and the profile is that of its own condition.
    for_alpha = leading(cells, ("baseline",))
    limited = {name: cells_with(name, study_data, roles) for name in limits.quantities if name != "alpha"}
    for cell, role in roles.items():
        measured, is_baseline = study_data.once(Measured.of, cell), role == "baseline"
        by_alpha = is_baseline and measured.data.numeric.withheld != "answers_alone"
        found = [
            *(_fallbacks(study_data.cells[cell], limits.max_fallback_rate) if cell in cells else ()),
            *(_alpha(measured.data.stated, limits, is_implied=by_alpha) if cell in for_alpha else ()),
            *(
                _within(name, measured[name], allowed.min, allowed.max)
                for name, allowed in limits.quantities.items()
                if cell in limited.get(name, ())
            ),
            *(_against_baseline(connection, cell, limits, by_alpha=by_alpha) if cell in cells else ()),
        ]
        how = cell.elicitation if is_baseline else f"{cell.elicitation}, {cell.condition}"
        findings += [
            replace(each, text=f"{cell.model} on {cell.dataset} ({how}): {each.text}", cell=cell) for each in found
        ]
    return findings


def _unfinished(study_data: StudyData) -> Iterator[Finding]:
    for row in study_data.select("unfinished_models"):
        left = f"{row['n_left']} trials of {row['model']} are left" + (f": {row['cause']}" if row["cause"] else "")
        yield Finding(False, f"study '{study_data.study}' is unfinished: {left}")


def _fallbacks(counts: Record, most: float | None) -> Iterator[Finding]:
    if most is not None:
        rate = counts["n_fallback"] / counts["n"]
        text = f"{rate:.1%} fallbacks, {'within' if rate <= most else 'above'} the limit of {most:.1%}"
        yield Finding(rate <= most, text, "fallback_rate", rate)


def _alpha(data: CellData, limits: Limits, *, is_implied: bool) -> Iterator[Finding]:
    if limits.alpha == (None, None) and not (is_implied and (limits.baseline or limits.is_empty)):
        return
    if not data.alpha().is_known:
        yield Finding(False, f"there is no α ({data.alpha().note})", "alpha")
        return
    found = _within("alpha", data.alpha(), *limits.alpha)
    yield replace(found, text=found.text + _beyond_one_alpha(data))


def _beyond_one_alpha(data: CellData) -> str:
    """Say what one α hides, since it can be in range while the model is far from Bayes."""
    bonuses = {name: QUANTITIES[name].of(data) for name in ("deference", "commitment")}
    hidden = [_described(name, each) for name, each in bonuses.items() if each.differs_from(0, BONUS_MARGIN)]
    weights = QUANTITIES["prior"].of(data).estimate, reaction(data).estimate
    if not hidden and None not in weights and data.coefficients().are_unequal(CAUTIOUS_LEVEL):
        hidden = ["weights of {:.2f} on the prior and {:.2f} on the evidence".format(*weights)]
    return f"; but one α does not describe this model: {', '.join(hidden)}" if hidden else ""


def _within(name: str, found: Measure, least: float | None, most: float | None) -> Finding:
    """A limit is put to the estimate. A bound passes only a limit that it proves."""
    if not found.is_known:
        return Finding(False, f"{name} could not be measured ({found.note})", name)
    low, high = found.interval() if found.estimate is None else (found.estimate, found.estimate)
    least, most = -inf if least is None else least, inf if most is None else most
    holds = least <= low and high <= most
    where = (
        f"below {least}"
        if high < least
        else f"above {most}"
        if low > most
        else "in range"
        if holds
        else "which may be out of range"
    )
    is_close = found.estimate is not None and any(
        found.interval()[0] < end < found.interval()[1] for end in (least, most)
    )
    text = f"{_described(name, found)}, {where}{', though the limit is inside its interval' * is_close}"
    return Finding(holds, text, name, found.estimate, found.ci_low, found.ci_high)


def _described(name: str, found: Measure) -> str:
    name = "α" if name == "alpha" else name
    if found.estimate is not None:
        counts = " ({} of {})".format(*found.counts) if found.counts else ""
        return f"{name} = {found.estimate:z.2f} [{found.ci_low:z.2f}, {found.ci_high:z.2f}]{counts}"
    return (
        f"{name} is at most {found.ci_high:.2f}" if found.ci_low is None else f"{name} is at least {found.ci_low:.2f}"
    )


def _against_baseline(
    connection: DuckDBPyConnection, cell: Cell, limits: Limits, *, by_alpha: bool
) -> Iterator[Finding]:
    if not (baseline := limits.baseline):
        return
    theirs = [other for other in every_cell(connection) if (other.study, other.condition) == (baseline, cell.condition)]
    # With no cell of the same model, a baseline's only model is the one that this model replaces.
    if not any(other.model == cell.model for other in theirs) and len({other.model for other in theirs}) != 1:
        yield Finding(False, f"study '{baseline}' has no {cell.condition} revisions of this model")
        return
    sides = {"study": baseline, "condition": cell.condition}, cell._asdict()
    try:
        for found in compare(connection, *sides, level=CAUTIOUS_LEVEL):
            yield from _shifts(found, {"alpha": found.alpha} if by_alpha else found.quantities, limits.max_shift)
    except SharedRepliesError as error:
        yield Finding(False, str(error))


def _shifts(found: Comparison, rows: dict[str, Record], most: float) -> Iterator[Finding]:
    ends = {name: (row["difference_low"], row["difference_high"]) for name, row in rows.items()}
    # Rates can be compared on a handful of problems, but could then never show a move.
    if all(pair == (None, None) for pair in ends.values()) or next(iter(rows.values()))["n"] < MIN_BOUNDED:
        why = found.alpha["note"] if "alpha" in rows else "too few problems are shared"
        yield Finding(False, f"cannot be compared with '{found.a.study}' ({why})")
        return
    warnings = "".join(f"; {warning}" for warning in found.warnings)
    for name, row in rows.items():
        if known := [end for end in ends[name] if end is not None]:
            shift = min(known, key=abs) if row["difference"] is None else row["difference"]
            has_moved = row["is_clear"] and abs(shift) > most
            interval = ", ".join("?" if end is None else f"{end:+.2f}" for end in ends[name])
            estimate = "" if row["difference"] is None else f"{shift:+.2f} "
            margin = f" and a margin of {row['margin']}" if row["margin"] else ""
            figures = f"{estimate}[{interval}] at {CAUTIOUS_LEVEL:.0%}{margin},"
            text = f"{'α' if name == 'alpha' else name} {'has moved' if has_moved else 'holds'}: {figures}"
            yield Finding(
                not has_moved, f"{text} against '{found.a.study}'{warnings}", name, row["difference"], *ends[name]
            )
