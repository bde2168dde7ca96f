"""Rows that describe a study itself: its design, its progress and the quality of its replies."""

from dataclasses import dataclass
from datetime import datetime

from alphalaw.report.rows.entries import Estimate
from alphalaw.report.rows.row import CellRow, Row


@dataclass(frozen=True, kw_only=True)
class StudyRow(Row):
    """A study."""

    SOURCE = "studies"

    series: str | None
    """The series that it is a dated run of, if any."""
    created_at: datetime
    """When it was first run."""
    settings: str
    """Its settings, as JSON."""
    versions: str
    """The versions of alphalaw and its libraries at the last run, as JSON."""
    n_planned: int
    """How many trials it asks for."""
    n_finished: int
    """How many trials are done or skipped."""
    is_simulated: bool
    """Whether its replies come from a test agent."""


@dataclass(frozen=True, kw_only=True)
class ConditionRow(Row):
    """The design of one condition."""

    SOURCE = "conditions"

    condition: str
    """The condition's name."""
    role: str
    """What it is for in the study, such as `baseline`, `placebo` or `profile`."""
    asks: list[str] | None
    """The questions that its design can answer, such as `order`, `repetition` or `channel`."""
    channels: list[str]
    """The channels that its sources speak through."""
    varies: list[str] | None
    """The factors in which it differs from the condition that it is compared with."""
    is_variant: bool
    """Whether the user derived it from another condition, with the setting `like`. This is not a replay's variant."""


@dataclass(frozen=True, kw_only=True)
class ModelRow(Row):
    """One model that the study calls."""

    SOURCE = "models"

    model: str
    """The model, as the study names it."""
    training_step: int | None
    """How many steps of training it has had, if the study says so."""


@dataclass(frozen=True, kw_only=True)
class ProgressRow(Row):
    """How far one model has got."""

    SOURCE = "progress"

    model: str
    """The model, as the study names it."""
    n_planned: int
    """How many trials are asked of it."""
    n_finished: int
    """How many of them are done or skipped."""
    cause: str | None
    """The commonest cause of its failures, if any failed."""


@dataclass(frozen=True, kw_only=True)
class QualityRow(CellRow):
    """How many of one cell's replies could be used."""

    SOURCE = "quality"

    n: int
    """How many revisions the cell has."""
    n_fallback: int
    """How many of them had no usable reply."""
    fallback_rate: Estimate
    """The share that had no usable reply."""
    fallback_reasons: str | None
    """The count of each fault, as JSON."""
    is_excluded: bool
    """Whether the cell is left out of the analysis for too many fallbacks."""
    favoured_position: int | None
    """The position, from 0, that the model favours whichever option is listed there. Usually None."""


@dataclass(frozen=True, kw_only=True)
class ExclusionRow(CellRow):
    """A cell that is left out of the analysis."""

    SOURCE = "exclusions"

    reason: str
    """Why it is left out, in words."""


@dataclass(frozen=True, kw_only=True)
class LostTrialsRow(CellRow):
    """How many of one cell's trials gave no usable answer, because the model refused or its calls failed."""

    SOURCE = "lost_trials"

    n_trials: int
    """How many trials were tried."""
    n_lost: int
    """How many of them gave no usable revision."""


@dataclass(frozen=True, kw_only=True)
class ValidationRow(Row):
    """One Great Expectations rule that was checked."""

    SOURCE = "validations"

    suite: str
    """The expectation suite that the rule belongs to."""
    arguments: str
    """The rule's arguments, as JSON."""


@dataclass(frozen=True, kw_only=True)
class EmptyModelRow(Row):
    """A model that has no clean revision at all."""

    SOURCE = "empty_models"

    model: str
    """The model, as the study names it."""
    outcome: str
    """What most often happened instead: `skipped`, `unusable` or `rejected`."""
    cause: str
    """The commonest cause of that outcome."""
    n: int
    """How often that happened."""


@dataclass(frozen=True, kw_only=True)
class UnrevisedCellRow(Row):
    """A cell that has first answers and no revision."""

    SOURCE = "unrevised_cells"

    model: str
    """The model, as the study names it."""
    dataset: str
    """The dataset's name."""
    condition: str
    """The condition's name."""


@dataclass(frozen=True, kw_only=True)
class SentParametersRow(Row):
    """One set of parameters that was sent to a model."""

    SOURCE = "sent"

    model: str
    """The model, as the study names it."""
    warning: str | None
    """How the parameters differ from those that the study asked for, if they do."""


@dataclass(frozen=True, kw_only=True)
class LogWarningRow(Row):
    """Something in an imported log that could mislead."""

    SOURCE = "log_warnings"

    kind: str
    """What it is about, such as `unread`."""
    note: str
    """The warning, in words."""


@dataclass(frozen=True, kw_only=True)
class UnreadReplyRow(Row):
    """One of a log's replies in which no answer was found."""

    SOURCE = "unread_replies"

    reply: str
    """Its text."""


@dataclass(frozen=True, kw_only=True)
class ProblemCountRow(Row):
    """How many of one dataset's problems were answered."""

    SOURCE = "answered_problems"

    dataset: str
    """The dataset's name."""
    n_problems: int
    """How many distinct problems have any turn."""
