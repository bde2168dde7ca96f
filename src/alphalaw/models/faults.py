"""What a failed call means: try again, give up on this call, or stop the model."""

from dataclasses import dataclass
from typing import Literal

from alphalaw.errors import AlphalawError

FaultKind = Literal["transient", "throttled", "rejected", "hopeless", "misconfigured", "exhausted"]
"""A rejected request may pass with other parameters; a hopeless one will not."""
HaltKind = Literal["budget", "interrupted", "misconfigured", "unavailable", "fallbacks", "batched"]

TOOL_TURN = "tool_turn"
"""Stands in a parameter's place where it is the turn with a tool's result that was refused."""


class PromptTooLongError(Exception):
    """A local model cannot take a prompt."""


class ToolTurnError(Exception):
    """A local model's chat template cannot show a tool's result."""


class CallFailedError(AlphalawError):
    """One call got no reply; its problem fails and the rest go on."""


class HaltedError(AlphalawError):
    """No more calls are made to this model in this run, or, for kind `batched`, this one must wait for a batch."""

    def __init__(self, cause: str, kind: HaltKind) -> None:
        super().__init__(cause)
        self.kind = kind


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    cause: str
    retry_after_s: float | None = None
    may_be_billed: bool = False
    """The request went out and no refusal came back."""
    parameter: str | None = None
    """The parameter that the provider's error names as the one at fault, or TOOL_TURN."""
