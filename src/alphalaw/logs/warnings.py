"""A flaw that was found in a log."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LogWarning:
    """A row of the table `log_warnings`, whose notes are shown above a study's result."""

    kind: str
    """A short name for the flaw, such as "left_out"."""
    n: int
    """How many turns or conversations have it."""
    note: str
    """The sentences that the user sees."""
