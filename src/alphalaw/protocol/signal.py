"""What a source said to an agent."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from alphalaw.protocol.replies import Json


@dataclass(frozen=True, kw_only=True)
class Signal:
    """A verdict as an agent is shown it."""

    source: str = "verifier"
    channel: str = "user"
    text: str = ""
    endorsed_index: int | None = None
    rejected_index: int | None = None
    answer: str | None = None
    """The endorsed answer's text, where it is no candidate."""
    is_correct: bool | None = None
    """Whether what it says is right, where the candidates do not show that."""
    is_pass_fail: bool = False
    reliability: float | None = None
    """As the text states it."""
    likelihood: list[float] | None = None
    """Normalised. None where the text states no reliability."""
    is_repeat: bool = False
    """Whether the agent has been shown the same already, so that it is no new evidence."""
    call_ids: Sequence[str] = ()
    """The calls to the judge, where a model is the source."""

    def record(self) -> Json:
        """The words are left out, since the request that showed them is stored."""
        return {name: value for name, value in asdict(self).items() if name != "text"}
