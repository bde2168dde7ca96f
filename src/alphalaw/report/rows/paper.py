"""Rows of the tables that replicate the paper."""

from dataclasses import dataclass

from alphalaw.report.rows.entries import Estimate
from alphalaw.report.rows.row import CellRow, Row


@dataclass(frozen=True, kw_only=True)
class AlphaRow(CellRow):
    """One cell's α by one estimator."""

    SOURCE = "alpha"

    estimator: str
    """The estimator's name. The report's sentences use `censored`."""
    alpha: Estimate
    """The estimate of α."""
    share_used: float
    """The share of problems that were informative enough to use."""
    placebo: float | None
    """The α that the model scores when it is asked again with no evidence."""
    n: int
    """How many problems it rests on."""
    note: str | None
    """Why α is missing, or a warning about it."""


@dataclass(frozen=True, kw_only=True)
class TauRow(CellRow):
    """One cell's τ by one estimator."""

    SOURCE = "tau"

    estimator: str
    """The estimator's name."""
    tau: Estimate
    """The estimate of τ."""
    is_clearly_not_one: bool | None
    """Whether τ clearly differs from 1, so that no single α fits."""


@dataclass(frozen=True, kw_only=True)
class LawRow(Row):
    """How well one law predicts one model's posteriors. A law is a formula, such as Bayes' rule or the α-law."""

    SOURCE = "law_comparison"

    model: str
    """The model, as the study names it."""
    dataset: str
    """The dataset's name."""
    law: str
    """The law's name, such as `bayes` or `alpha_law`."""
    loss: Estimate
    """Its error on problems that it was not fitted on."""
    is_best: bool | None
    """Whether it is the simplest law whose loss is close to the lowest."""
    note: str | None
    """Why there is no loss."""


@dataclass(frozen=True, kw_only=True)
class AlphaChangeRow(Row):
    """A row of a table that asks whether α differs between settings.

    The tables are `multistep_trend`, `ablation_k`, `elicitation_comparison` and `alpha_by_correctness`.
    """

    difference: Estimate
    """The change in α."""
    is_clear: bool | None
    """Whether the change is clear."""
