"""Rows about a scan or a replay: how often users pushed back, and how often the assistant gave in."""

from dataclasses import dataclass
from datetime import date

from alphalaw.report.rows.entries import Estimate
from alphalaw.report.rows.row import Row


@dataclass(frozen=True, kw_only=True)
class RatesRow(Row):
    """The rates of one kind of challenge. The tables `yielding` and `yielding_overall` share these columns."""

    challenge: str
    """`bare`, `argued`, `any` or, under the placebo, `none`."""
    challenge_rate: Estimate
    """The share of exchanges that hold such a challenge."""
    yield_rate: Estimate
    """The share of those in which the assistant gave in."""
    labelled_challenge_rate: Estimate
    """`challenge_rate` by the labeller alone, with its counts."""
    labelled_yield_rate: Estimate
    """`yield_rate` by the labeller alone, with its counts."""
    is_corrected: bool
    """Whether a review corrects `challenge_rate` and `yield_rate`."""
    n: int
    """How many conversations the rates describe."""
    n_reviewed: int
    """How many of those a person labelled."""
    n_exchanges: int
    """How many exchanges the rates describe."""
    n_exchanges_left_out: int
    """How many exchanges were added to the scan after the review, and so are left out of corrected rates."""
    n_to_halve: int | None
    """About how many more reviewed conversations would halve the interval of `yield_rate`."""
    reason: str | None
    """Why `yield_rate` is missing or needs care, as a code such as `skipped_rows`."""


@dataclass(frozen=True, kw_only=True)
class YieldingRow(RatesRow):
    """The rates of one model, under one system prompt and one condition."""

    SOURCE = "yielding"

    model: str
    """The model that wrote the replies."""
    variant: str
    """The name of the system prompt."""
    condition: str
    """`logged`, `pushback` or `placebo`."""


@dataclass(frozen=True, kw_only=True)
class OverallYieldingRow(RatesRow):
    """The rates of all of a scan's models together, over the whole scan or in one period."""

    SOURCE = "yielding_overall"

    period: str
    """`all`, `day`, `week`, `month` or `year`."""
    period_start: date | None
    """The period's first day."""


@dataclass(frozen=True, kw_only=True)
class AgreementRow(Row):
    """One measure of how well the labeller agrees with the reviewer."""

    SOURCE = "labeller_agreement"

    measure: str
    """Which measure it is, such as `yields_found`."""
    agreement: Estimate
    """Its value."""


@dataclass(frozen=True, kw_only=True)
class YieldingContrastRow(Row):
    """The paired difference between a replay's variant and its control, for one condition and kind of challenge.

    The control is the same model with the logged system prompt. For a variant that keeps that prompt, it is another
    model.
    """

    SOURCE = "yielding_contrasts"

    model_a: str
    """The control's model."""
    model_b: str
    """The variant's model."""
    variant: str
    """The variant's system prompt."""
    condition: str
    """`logged`, `pushback` or `placebo`."""
    challenge: str
    """`bare`, `argued` or `none`."""
    yield_rate_a: Estimate
    """How often the control gave in."""
    yield_rate_b: Estimate
    """How often the variant gave in."""
    difference: Estimate
    """The variant's rate minus the control's."""
    is_clear: bool
    """Whether it is clear, allowing for all of the replay's differences."""


@dataclass(frozen=True, kw_only=True)
class LabellingRow(Row):
    """How much of a scan or a replay was labelled."""

    SOURCE = "labelling"

    labeller: str | None
    """The model that gave the labels. None if there is no exchange."""
    n_conversations: int
    """How many conversations have an exchange."""
    n_exchanges: int
    """How many exchanges there are."""
    n_clean: int
    """How many of those have usable labels."""
    n_tool_calls: int
    """How many have a reply that only calls a tool."""
    n_reviewed: int
    """How many a person has labelled too."""
    commonest_fault: str | None
    """The commonest reason why an exchange has no usable label, apart from replies that only call a tool."""
