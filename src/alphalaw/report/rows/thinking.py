"""The rows that the sections on thinking read."""

from dataclasses import dataclass

from alphalaw.report.rows.entries import Estimate, Gain
from alphalaw.report.rows.row import CellRow


@dataclass(frozen=True, kw_only=True)
class ThinkingRow(CellRow):
    """What happens along one cell's traces."""

    SOURCE = "thinking"

    settled_at: Estimate
    """The mean share of a trace after which the answer never changes."""
    overthinking_rate: Estimate
    """How often an answer that was right at two cuts in a row ends wrong."""
    recovery_rate: Estimate
    """How often an answer that was wrong at two cuts in a row ends right."""
    drift: Estimate
    """The slope from regressing a belief's next move on the belief itself. A Bayesian has 0."""
    is_drift_clear: bool | None
    """Whether the drift is clear."""
    drift_reason: str | None
    """Why the drift could not be estimated, as a key of `NOTES` in stats/reasons.py."""
    first_accuracy: Estimate
    """The accuracy before any reasoning."""
    last_accuracy: Estimate
    """The accuracy after all of it."""
    total_gain: Gain
    """`last_accuracy` less `first_accuracy`."""
    gain_over_borrowed: Estimate
    """The last accuracy minus that of a control, in which the model is given another problem's reasoning."""
    forced_change_rate: Estimate
    """How often the answer that the model must give at a cut differs from the one it reaches by reasoning on."""
    thinking_tokens: float | None
    """The mean length of a trace."""
    n: int
    """The number of traces that were cut."""
    n_truncated: int
    """The number of further traces that reached their token limit."""


@dataclass(frozen=True, kw_only=True)
class CurveRow(CellRow):
    """One cut of a cell's traces."""

    SOURCE = "thinking_curve"

    thinking_tokens: float | None
    """The mean tokens of reasoning before the cut, if the provider counts them."""


@dataclass(frozen=True, kw_only=True)
class DepthRow(CellRow):
    """One quantity, where the feedback came after one share of the reasoning."""

    SOURCE = "thinking_depths"

    thinking_share: float
    """The share of its reasoning that the model had written when the feedback came."""
    quantity: str
    """The quantity's name."""
    estimate: Estimate
    """Its value."""
    difference: Estimate
    """`estimate` less the same quantity at the cell's smallest `thinking_share`."""
    is_clear: bool | None
    """Whether that difference is clear."""


@dataclass(frozen=True, kw_only=True)
class EffortRow(CellRow):
    """One model's first answers in a sweep, which runs the same model at several settings of its reasoning effort."""

    SOURCE = "thinking_efforts"

    model_id: str
    """The id that the models of the sweep share."""
    effort: str
    """This model's reasoning effort."""
    tokens: float | None
    """The mean tokens that it wrote for an answer."""
    accuracy: Estimate
    """How often that answer is right."""


@dataclass(frozen=True, kw_only=True)
class ExampleCutRow(CellRow):
    """One cut of the trace that the report shows as a model's example."""

    SOURCE = "example_traces"

    problem_id: str
    """The trace's problem."""
    question: str
    """The problem's text."""
    candidates: list[str] | None
    """The candidates in the order of their letters. None where the answers are written out."""
    correct_index: int | None
    """The position of the correct one."""
    reasoning: str
    """The reasoning since the cut before."""
    trace_share: float
    """The share of the trace that came before this cut."""
    answer: str | None
    """The answer that was read here, if any."""
    is_correct: bool | None
    """Whether it is right."""
    probabilities: list[float] | None
    """The probability of each candidate, if the model gave any."""
    has_changed: bool
    """Whether the answer differs from the last one that was read before it."""
