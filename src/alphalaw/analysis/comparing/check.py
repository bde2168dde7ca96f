"""Check a study against fixed limits and against a baseline study. `alphalaw.check` and the monitors call this.

A check guards a release, so missing data never passes: an unfinished study fails, and so does a limit on a quantity
that could not be measured. The comparison with a baseline study is in `baseline`.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Annotated, Self

from duckdb import DuckDBPyConnection
from pydantic import Field, field_validator, model_validator

from alphalaw.analysis.comparing.baseline import check_against_baseline
from alphalaw.analysis.comparing.finding import Finding, Status, name_cell, name_quantity
from alphalaw.analysis.comparing.pairing import Pairing, Selection, is_selected
from alphalaw.analysis.comparing.quantities import cells_for_quantity, describe_unknown_quantity, load_measures
from alphalaw.analysis.comparing.yielding import (
    YIELDING_QUANTITIES,
    TranscriptCell,
    check_yielding_against_baseline,
    name_group,
    read_cells,
)
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.margins import BONUS_MARGIN
from alphalaw.analysis.profile.quantities import QUANTITIES, reaction_to_evidence
from alphalaw.analysis.transcripts.exchanges import Group, transcript_studies
from alphalaw.analysis.transcripts.rates import Rates
from alphalaw.errors import InputError
from alphalaw.stats.measure import CAUTIOUS_LEVEL, NOT_IN_DESIGN, Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import default_cells
from alphalaw.study.strict import StrictSettings


class Range(StrictSettings):
    """The values that a quantity may take."""

    min: float | None = None
    """The lowest value that passes."""
    max: float | None = None
    """The highest value that passes."""

    @model_validator(mode="after")
    def _require_valid_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a limit needs a min, a max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class Limits(StrictSettings):
    """The limits that a study must keep to.

    A fixed limit applies to the conditions baseline and varied, or to all conditions if the study has neither.
    """

    baseline: str | None = None
    """An earlier study. The check fails if accuracy, unusable replies or closeness to Bayes' rule got worse."""
    max_shift: Annotated[float, Field(ge=0)] = 0.05
    """The largest change for the worse that never fails. For unusable replies, the limit is a fifth of this."""
    max_fallback_rate: Annotated[float, Field(ge=0, le=1)] | None = None
    """The largest share of revisions that may be unusable, from 0 to 1."""
    model: str | None = None
    """Check only this model."""
    dataset: str | None = None
    """Check only this dataset."""
    condition: str | None = None
    """Check only this condition."""
    variant: str | None = None
    """In a replay, check only the system prompt of this name."""
    quantities: dict[str, Range] = Field(default_factory=dict)
    """A min, a max or both for any quantity, such as alpha, deference, lost_by_yielding, total_gain or vote_gain."""

    @field_validator("quantities")
    @classmethod
    def _require_known_quantities(cls, ranges: dict[str, Range]) -> dict[str, Range]:
        for name in ranges:
            error = describe_unknown_quantity(name)
            if error and name not in YIELDING_QUANTITIES:
                raise ValueError(error)
        return ranges

    @property
    def selection(self) -> Selection:
        """The model, dataset, condition and variant to check, as far as they are named."""
        names = {"model": self.model, "dataset": self.dataset, "condition": self.condition, "variant": self.variant}
        return {key: name for key, name in names.items() if name is not None}

    @property
    def is_empty(self) -> bool:
        """Whether there is no limit and no baseline."""
        return not self.quantities and self.baseline is None and self.max_fallback_rate is None


def check(connection: DuckDBPyConnection, study: str, limits: Limits) -> list[Finding]:
    """Return a finding for each limit in each cell that it applies to, and for each comparison with the baseline.

    Raises:
        InputError: The baseline is the study itself.
    """
    if limits.baseline == study:
        raise InputError(f"Study '{study}' cannot be its own baseline. Name an earlier study as the baseline.")
    pairing = Pairing(connection)
    study_data = pairing.study(study)
    if study in transcript_studies(connection):
        return [*_check_finished(study_data), *_check_transcripts(study_data, limits)]
    if limits.variant:
        raise InputError(f"Study '{study}' is not a replay, so it has no variants.")
    roles = {cell: info.role for cell, info in study_data.cells.items() if is_selected(cell, limits.selection)}

    findings = list(_check_finished(study_data))
    if not roles:
        selection = "".join(f" with {key} '{name}'" for key, name in limits.selection.items())
        return [*findings, Finding("failed", f"study '{study}' has no results{selection} to check")]
    for cell, role in roles.items():
        for finding in _check_fixed_limits(study_data, cell, roles, limits):
            findings.append(replace(finding, text=f"{name_cell(cell, role)}: {finding.text}", cell=cell))
    if limits.baseline:
        findings += check_against_baseline(pairing, roles, limits.baseline, limits.max_shift)
    return findings


def _check_finished(study_data: StudyData) -> Iterator[Finding]:
    """Yield a failure for each model that still has trials to run."""
    for row in study_data.select("unfinished_models"):
        cause = f": {row['cause']}" if row["cause"] else ""
        remaining = f"{row['n_left']} trials of {row['model']} are left{cause}"
        yield Finding("failed", f"study '{study_data.study}' is unfinished: {remaining}")


def _check_transcripts(study_data: StudyData, limits: Limits) -> list[Finding]:
    """Check a scan or a replay. Its placebo is left out unless it is asked for."""
    selection = limits.selection
    cells = [cell for cell in read_cells(study_data.connection, [study_data.study]) if cell.matches(selection)]
    cells = [cell for cell in cells if cell.group.condition != "placebo"] or cells
    if not cells:
        names = "".join(f" with {key} '{name}'" for key, name in selection.items())
        return [Finding("failed", f"study '{study_data.study}' has no usable labels{names} to check")]

    findings = []
    for name, allowed in limits.quantities.items():
        cells_with_quantity = [cell for cell in cells if name in cell.quantities]
        # If no cell can measure it, every cell fails the limit.
        for cell in cells_with_quantity or cells:
            findings.append(cell.attach_to(_check_transcript_rate(cell, name, allowed)))
    if limits.max_fallback_rate is not None:
        for row in study_data.select("unusable_exchanges"):
            # A filter on a column that the row lacks, such as the dataset, is ignored.
            if all(row.get(key, name) == name for key, name in selection.items()):
                finding = _check_unusable_share(row["rate"], "labels", limits.max_fallback_rate)
                cell_name = name_group(Group(row["model"], row["variant"], row["condition"]))
                findings.append(replace(finding, text=f"{cell_name}: {finding.text}"))
    if limits.baseline:
        findings += check_yielding_against_baseline(study_data.connection, cells, limits.baseline, limits.max_shift)
    return findings


def _check_transcript_rate(cell: TranscriptCell, name: str, allowed: Range) -> Finding:
    rate = Rates(cell.exchanges).estimate(cell.quantities[name]) if name in cell.quantities else NOT_IN_DESIGN
    finding = _check_range(name, rate, allowed)
    # A corrected rate leaves out the exchanges that came after the review, so it cannot vouch for them.
    if finding.holds and "grown_since_review" in rate.warnings:
        return replace(finding, status="inconclusive", text=f"{finding.text}; but {rate.note}")
    return replace(finding, warnings=[rate.note]) if rate.is_known and rate.note else finding


def _check_fixed_limits(
    study_data: StudyData, cell: Cell, roles: dict[Cell, str | None], limits: Limits
) -> Iterator[Finding]:
    """Check the fixed limits that apply to this cell, which is one of the cells in `roles`.

    `roles` gives the role of each cell's condition: `baseline` for the paper's protocol, `profile` for the one that
    varies reliability, `placebo` or None. `default_cells` keeps the cells with a preferred role, or all of them if none
    has one. By default it prefers `baseline` and `profile`.
    """
    main_roles = {other: roles[other] for other in default_cells(roles)}
    if cell in main_roles and limits.max_fallback_rate is not None:
        info = study_data.cells[cell]
        yield _check_unusable_share(info.n_fallback / info.n, "revisions", limits.max_fallback_rate)

    # If the study has both a `baseline` and a `profile` condition, α is checked only in the `baseline` one.
    if cell in default_cells(main_roles, ("baseline",)):
        data = study_data.first_step(cell)
        # With nothing else to check, the paper's protocol must at least give an α.
        has_answers_alone = data.with_probabilities.missing_reason == "answers_alone"
        needs_alpha = limits.is_empty and roles[cell] == "baseline" and not has_answers_alone
        if needs_alpha or "alpha" in limits.quantities:
            yield _check_alpha(data.with_known_evidence, limits.quantities.get("alpha"))

    for name, allowed in limits.quantities.items():
        if name != "alpha" and cell in cells_for_quantity(name, study_data, roles):
            yield _check_range(name, study_data.cached(load_measures, cell)[name], allowed)


def _check_unusable_share(rate: float, noun: str, limit: float) -> Finding:
    opening = f"{rate:.1%} of its {noun} are unusable"
    if rate <= limit:
        return Finding("passed", f"{opening}, within the limit of {limit:.1%}", "fallback_rate", rate)
    return Finding("failed", f"{opening}, above the limit of {limit:.1%}", "fallback_rate", rate)


def _check_alpha(data: CellData, allowed: Range | None) -> Finding:
    """Check α, and name any habit that a single α cannot show. α can be in range for a model far from Bayes' rule."""
    alpha = data.alpha()
    if not alpha.is_known:
        return Finding("failed", f"α could not be measured, because {alpha.note}", "alpha")
    finding = _check_range("alpha", alpha, allowed)
    departures = _departures_from_one_alpha(data)
    if departures:
        return replace(finding, text=f"{finding.text}. But no single α describes this model: {', '.join(departures)}")
    return finding


def _departures_from_one_alpha(data: CellData) -> list[str]:
    """Describe any clear deference or commitment or, failing that, clearly unequal weights on prior and evidence."""
    departures = []
    for name in ("deference", "commitment"):
        bonus = QUANTITIES[name].measure(data)
        if bonus.differs_from(0, BONUS_MARGIN):
            departures.append(_describe_measure(name, bonus))
    if departures:
        return departures
    prior_weight = QUANTITIES["prior"].measure(data).estimate
    evidence_weight = reaction_to_evidence(data).estimate
    if prior_weight is None or evidence_weight is None or not data.coefficients().are_unequal(CAUTIOUS_LEVEL):
        return []
    return [f"it has weights of {prior_weight:.2f} on the prior and {evidence_weight:.2f} on the evidence"]


def _check_range(name: str, measure: Measure, allowed: Range | None) -> Finding:
    """Compare the estimate with its limits.

    A measure with no estimate passes only if its whole interval is in range. "α is at least 2" passes a minimum of 1,
    but fails a maximum of 3.
    """
    if not measure.is_known:
        return Finding("failed", f"{name_quantity(name)} could not be measured, because {measure.note}", name)
    minimum = -inf if allowed is None or allowed.min is None else allowed.min
    maximum = inf if allowed is None or allowed.max is None else allowed.max
    ci_low, ci_high = measure.interval()
    lowest = ci_low if measure.estimate is None else measure.estimate
    highest = ci_high if measure.estimate is None else measure.estimate

    status: Status = "failed"
    if highest < minimum:
        conclusion = f"below the minimum of {minimum}"
    elif lowest > maximum:
        conclusion = f"above the maximum of {maximum}"
    elif minimum <= lowest and highest <= maximum:
        status = "passed"
        conclusion = "within its limits"
    else:
        conclusion = "which does not prove that it is within its limits"
    if measure.estimate is not None and (ci_low < minimum < ci_high or ci_low < maximum < ci_high):
        conclusion += ". The limit lies inside the 95% interval, so another run could end the other way"
    text = f"{_describe_measure(name, measure)}, {conclusion}"
    return Finding(status, text, name, measure.estimate, measure.ci_low, measure.ci_high)


def _describe_measure(quantity: str, measure: Measure) -> str:
    """Return text such as "α is 0.85 (95% interval: 0.78 to 0.94)" or "α is at least 2.10"."""
    name = name_quantity(quantity)
    if measure.estimate is not None:
        details = f"95% interval: {measure.ci_low:z.2f} to {measure.ci_high:z.2f}"
        if measure.counts:
            count, total = measure.counts
            details = f"{count} of {total}; {details}"
        return f"{name} is {measure.estimate:z.2f} ({details})"
    if measure.ci_low is None:
        return f"{name} is at most {measure.ci_high:.2f}"
    return f"{name} is at least {measure.ci_low:.2f}"
