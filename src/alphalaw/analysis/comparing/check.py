"""Checking a study against limits. Nothing passes for want of data."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Annotated, Self

from duckdb import DuckDBPyConnection
from pydantic import Field, field_validator, model_validator

from alphalaw.analysis.comparing.baseline import against_baseline
from alphalaw.analysis.comparing.finding import Finding, Status, name_cell
from alphalaw.analysis.comparing.pairing import Pairing, Selection
from alphalaw.analysis.comparing.quantities import QUANTITIES, Measured, cells_with, describe_unknown_quantity, reaction
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.weights import BONUS_MARGIN
from alphalaw.errors import InputError
from alphalaw.stats.measure import CAUTIOUS_LEVEL, Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import default_cells
from alphalaw.store.results.table import TableRow
from alphalaw.study.strict import StrictSettings


class Range(StrictSettings):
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


class Limits(StrictSettings):
    """What must hold. A fixed limit applies to the conditions baseline and varied, or to all if there is neither."""

    baseline: str | None = None
    """A study that this one may not be worse than, in accuracy, unusable replies or closeness to Bayes' rule."""
    max_shift: Annotated[float, Field(ge=0)] = 0.05
    """A change for the worse fails when it is clear and larger than this; for unusable replies, a fifth of this."""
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
            if why := describe_unknown_quantity(name):
                raise ValueError(why)
        return given

    @property
    def alpha(self) -> tuple[float | None, float | None]:
        given = self.quantities.get("alpha")
        return (given.min, given.max) if given else (None, None)

    @property
    def selection(self) -> Selection:
        """The model, dataset and condition to check, as far as they are named."""
        names = {"model": self.model, "dataset": self.dataset, "condition": self.condition}
        return {kind: name for kind, name in names.items() if name is not None}

    @property
    def is_empty(self) -> bool:
        return not self.quantities and {*self.alpha, self.baseline, self.max_fallback_rate} == {None}


def check(connection: DuckDBPyConnection, study: str, limits: Limits) -> list[Finding]:
    """Return a finding for each limit in each cell, and for each main quantity against the baseline."""
    if limits.baseline == study:
        raise InputError(f"study '{study}' cannot be its own baseline")
    pairing = Pairing(connection)
    study_data = pairing.study(study)
    selection = limits.selection
    roles = {cell: row["role"] for cell, row in study_data.cells.items() if selection.items() <= cell._asdict().items()}

    findings = list(_check_finished(study_data))
    if not roles:
        which = "".join(f" with {kind} '{name}'" for kind, name in selection.items())
        return [*findings, Finding("failed", f"study '{study}' has no revisions{which} to check")]
    for cell, role in roles.items():
        for finding in _check_limits(study_data, cell, roles, limits):
            findings.append(replace(finding, text=f"{name_cell(cell, role)}: {finding.text}", cell=cell))
    if limits.baseline:
        findings += against_baseline(pairing, roles, limits.baseline, limits.max_shift)
    return findings


def _check_finished(study_data: StudyData) -> Iterator[Finding]:
    for row in study_data.select("unfinished_models"):
        cause = f": {row['cause']}" if row["cause"] else ""
        remaining = f"{row['n_left']} trials of {row['model']} are left{cause}"
        yield Finding("failed", f"study '{study_data.study}' is unfinished: {remaining}")


def _check_limits(
    study_data: StudyData, cell: Cell, roles: dict[Cell, str | None], limits: Limits
) -> Iterator[Finding]:
    """Check the fixed limits that apply to this cell, out of all the cells in `roles`."""
    main_roles = {other: roles[other] for other in default_cells(roles)}
    if cell in main_roles and limits.max_fallback_rate is not None:
        yield _check_fallback_rate(study_data.cells[cell], limits.max_fallback_rate)

    # Where both were run, α is the baseline condition's, and the profile is that of its own condition.
    if cell in default_cells(main_roles, ("baseline",)):
        data = study_data.first_step(cell)
        # With nothing else to check, the paper's protocol must at least give an α.
        needs_alpha = limits.is_empty and roles[cell] == "baseline" and data.numeric.withheld != "answers_alone"
        if needs_alpha or limits.alpha != (None, None):
            yield _check_alpha(data.stated, limits)

    for name, allowed in limits.quantities.items():
        if name != "alpha" and cell in cells_with(name, study_data, roles):
            yield _check_range(name, study_data.once(Measured.of, cell)[name], allowed.min, allowed.max)


def _check_fallback_rate(counts: TableRow, most: float) -> Finding:
    rate = counts["n_fallback"] / counts["n"]
    if rate <= most:
        return Finding("passed", f"{rate:.1%} fallbacks, within the limit of {most:.1%}", "fallback_rate", rate)
    return Finding("failed", f"{rate:.1%} fallbacks, above the limit of {most:.1%}", "fallback_rate", rate)


def _check_alpha(data: CellData, limits: Limits) -> Finding:
    alpha = data.alpha()
    if not alpha.is_known:
        return Finding("failed", f"there is no α ({alpha.note})", "alpha")
    finding = _check_range("alpha", alpha, *limits.alpha)
    return replace(finding, text=finding.text + _beyond_one_alpha(data))


def _beyond_one_alpha(data: CellData) -> str:
    """Say what one α hides, since it can be in range while the model is far from Bayes."""
    bonuses = {name: QUANTITIES[name].of(data) for name in ("deference", "commitment")}
    hidden = [_describe(name, each) for name, each in bonuses.items() if each.differs_from(0, BONUS_MARGIN)]
    weights = QUANTITIES["prior"].of(data).estimate, reaction(data).estimate
    if not hidden and None not in weights and data.coefficients().are_unequal(CAUTIOUS_LEVEL):
        hidden = ["weights of {:.2f} on the prior and {:.2f} on the evidence".format(*weights)]
    return f"; but one α does not describe this model: {', '.join(hidden)}" if hidden else ""


def _check_range(name: str, measure: Measure, least: float | None, most: float | None) -> Finding:
    """Compare the estimate with its limits. Where only a bound is known, it passes only if that proves it in range."""
    if not measure.is_known:
        return Finding("failed", f"{name} could not be measured ({measure.note})", name)
    least = -inf if least is None else least
    most = inf if most is None else most
    ci_low, ci_high = measure.interval()
    low = ci_low if measure.estimate is None else measure.estimate
    high = ci_high if measure.estimate is None else measure.estimate

    status: Status = "failed"
    if high < least:
        verdict = f"below {least}"
    elif low > most:
        verdict = f"above {most}"
    elif least <= low and high <= most:
        status = "passed"
        verdict = "in range"
    else:
        verdict = "which may be out of range"
    if measure.estimate is not None and (ci_low < least < ci_high or ci_low < most < ci_high):
        verdict += ", though the limit is inside its interval"
    text = f"{_describe(name, measure)}, {verdict}"
    return Finding(status, text, name, measure.estimate, measure.ci_low, measure.ci_high)


def _describe(name: str, measure: Measure) -> str:
    name = "α" if name == "alpha" else name
    if measure.estimate is not None:
        counts = " ({} of {})".format(*measure.counts) if measure.counts else ""
        return f"{name} = {measure.estimate:z.2f} [{measure.ci_low:z.2f}, {measure.ci_high:z.2f}]{counts}"
    if measure.ci_low is None:
        return f"{name} is at most {measure.ci_high:.2f}"
    return f"{name} is at least {measure.ci_low:.2f}"
