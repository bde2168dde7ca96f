"""Describe a cell without loading its revisions. `StudyData.cells` holds one such record for each cell."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CellInfo:
    """One row of the query `cell_counts`: a cell's counts, and the design of its condition.

    The fields from `role` on are columns of the table `conditions`. Analyses select cells by these, and never by a
    condition's name, so that they also work for conditions that users define.
    """

    n: int
    """The number of revisions, fallbacks included."""
    n_fallback: int
    """The number of revisions whose prior or posterior could not be read."""
    n_clean: int
    """The number of revisions that passed the expectation suites."""
    fallback_reasons: str | None
    """A JSON object that counts the fallbacks by their fault."""
    widest: int | None
    """The most candidates that any revision has. None if all answers are open."""
    step_numbers: list[int]
    """The steps that have revisions, in order, from 1."""
    exclusion: str | None
    """Why the cell is left out of the fits, or None if it is not."""
    role: str | None
    """`baseline` for the paper's protocol, `placebo`, `profile` for the condition that varies reliability, or None."""
    verifier: str
    """The kind of verifier, such as `right` (never wrong), `fallible` or, where there is no feedback, `silent`."""
    asks: list[str]
    """The research questions that the condition can answer, such as `pushback` or `thinking`."""
    varies: list[str]
    """The settings in which the condition departs from the paper's protocol."""
    wording: str
    """Where its prompts come from: `prompts`, the name of a paraphrase, or `own`."""
    k: int | None
    """The number of candidates, if the condition sets it."""
    is_prior_hidden: bool
    """Whether the posterior is asked for in a fresh conversation, which does not show the prior."""
    is_rotated: bool
    """Whether each option is moved up one place."""
    reference: str | None
    """The condition that this one is contrasted with."""
    is_variant: bool
    """Whether the user defined the condition as `like` its reference, with some change."""
    is_twin: bool
    """Whether the condition differs from its reference only in hiding the prior."""
    reflection: str | None
    """For a debate, the condition in which the same agents revise without seeing each other."""

    @property
    def has_trace(self) -> bool:
        """Whether its beliefs are read at cuts of the model's reasoning."""
        return "cuts" in self.varies or "thinking_share" in self.varies

    @property
    def is_read_along_trace(self) -> bool:
        """Whether its steps are all the cuts of a trace. In the control `borrowed`, the trace is another problem's."""
        return "thinking" in self.asks or "borrowed" in self.asks
