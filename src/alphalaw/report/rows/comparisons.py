"""Rows that compare one condition, or one wording, with another."""

from dataclasses import dataclass

from alphalaw.report.rows.entries import Estimate
from alphalaw.report.rows.row import CellRow


@dataclass(frozen=True, kw_only=True)
class ContrastRow(CellRow):
    """The difference in one quantity between a cell and another cell."""

    SOURCE = "contrasts"

    factor: str
    """What the two cells differ in, such as `condition`."""
    other: str
    """The other cell's value of that factor."""
    quantity: str
    """The quantity that is compared."""
    estimate_a: Estimate
    """Its value in the other cell."""
    estimate_b: Estimate
    """Its value in this cell."""
    difference: Estimate
    """This cell's value less the other's."""
    margin: float | None
    """How far from 0 a clear difference must lie."""
    is_clear: bool | None
    """Whether the difference is clear when it is looked at alone."""
    is_spread_clear: bool | None
    """Whether it is still clear under the stricter test that allows for the study's other comparisons."""


@dataclass(frozen=True, kw_only=True)
class OwnAnswerRow(CellRow):
    """What seeing its own first answer does to one quantity of one model."""

    SOURCE = "own_answer_effect"

    hidden_condition: str
    """The condition that gives the same feedback in a fresh conversation."""
    quantity: str
    """The quantity that is compared."""
    difference: Estimate
    """Its value with the first answer in view, less its value with that answer hidden."""
    is_clear: bool | None
    """Whether the difference is clear when it is looked at alone."""


@dataclass(frozen=True, kw_only=True)
class WordingRow(CellRow):
    """One quantity of one cell under one wording."""

    SOURCE = "wording_effects"

    wording: int
    """The wording's number."""
    quantity: str
    """`distance` or `follow_rate`."""
    estimate: Estimate
    """The quantity under this wording."""
    overall: float | None
    """The quantity over all wordings."""
    count: int | None
    """For a rate, its count: the 2 in `2 of 12`."""
    total: int | None
    """For a rate, its total: the 12 in `2 of 12`."""
    n: int
    """How many problems have this wording."""
    is_spread_clear: bool | None
    """Whether the wordings differ by more than chance."""


@dataclass(frozen=True, kw_only=True)
class RotationRow(CellRow):
    """What a model answers when the options are moved round by one place."""

    SOURCE = "rotation"

    n: int
    """How many problems were asked in both orders."""
    same_answer_rate: float
    """The share of those problems in which the model chose the same option both times."""
    same_position_rate: float
    """The share in which it chose the same letter, although another option now stood there."""


@dataclass(frozen=True, kw_only=True)
class SeriesRow(CellRow):
    """One cell in one dated run of a series. Its `study` is that run's name."""

    SOURCE = "series"
