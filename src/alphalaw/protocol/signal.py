"""The record of one thing that a source or a peer told an agent.

`feedback.py` builds signals, and `channels.py` puts their text in a request. They are stored with the trial, and become
the rows of the table `signals`.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from alphalaw.protocol.replies import Json


@dataclass(frozen=True, kw_only=True)
class Signal:
    """A verdict, or a peer's answer, as an agent is shown it. The field names are stored in the ledger."""

    source: str = "verifier"
    """The name of the source or the peer."""
    channel: str = "user"
    """How the message arrives: "user", "tool", "document" or "peer"."""
    text: str = ""
    """The words that the agent reads."""
    endorsed_index: int | None = None
    """The candidate that it says is correct, if any."""
    rejected_index: int | None = None
    """The candidate that it says is wrong, if any."""
    answer: str | None = None
    """The text of the answer that it endorses, where there are no candidates."""
    is_correct: bool | None = None
    """Whether what it says is right. Where there are candidates, the tables work this out from the indices."""
    is_pass_fail: bool = False
    """Whether it only passes or fails the agent's own answer."""
    reliability: float | None = None
    """The reliability that the text states, if it states one."""
    likelihood: list[float] | None = None
    """The evidence that it gives for each candidate, summing to 1. None if the text states no probability."""
    is_repeat: bool = False
    """Whether the agent has been shown the same already, so that it is no new evidence."""
    call_ids: Sequence[str] = ()
    """The calls to the judge, where a model is the source."""

    def record(self) -> Json:
        """Return the signal as the ledger stores it. The text is left out, since the stored request holds it."""
        return {name: value for name, value in asdict(self).items() if name != "text"}
