"""The ways in which a call can fail.

A `Fault` describes one failed attempt. The gateway reads it and then retries the call, gives the call up with
`CallFailedError`, or stops the whole model with `HaltedError`. `fault_classifier.py` makes faults out of errors.
"""

import re
from dataclasses import dataclass
from typing import Literal

from alphalaw.errors import AlphalawError

FaultKind = Literal["transient", "throttled", "rejected", "hopeless", "misconfigured", "exhausted"]
"""What can be done about a failed attempt.

transient      The same request may succeed later, as after a timeout or a server error.
throttled      The provider's rate limit was reached. The same request may succeed at a slower pace.
rejected       The provider refused the request. It may succeed with other parameters.
hopeless       This request cannot succeed, but the model's other requests can.
misconfigured  No request can succeed until the user corrects a setting, such as the API key.
exhausted      No request can succeed because the account's quota or credit is used up.
"""

HaltKind = Literal["budget", "interrupted", "misconfigured", "unavailable", "fallbacks", "batched"]
"""Why a model was stopped.

budget         The study's budget is spent.
interrupted    The user stopped the run.
misconfigured  The user must correct a setting.
unavailable    The provider is down or the account has no credit. A later run may succeed.
fallbacks      Most of the model's first replies could not be read.
batched        Replies are waiting in a batch.
"""

TOOL_TURN = "tool_turn"
"""The value of `Fault.parameter` when the provider refused the message that holds a tool's result."""


CONTEXT_EXCEEDED = re.compile(
    r"""
    (prompt|input) \ (is\ )? (too\ long|longer)       # the prompt is too long
    | context [\ _] (length|window|size|limit)         # This model's maximum context length is 4096 tokens
    | (maximum|model's) \ (context|model\ length)      # longer than the maximum model length
    | too\ many\ (input\ )?tokens
    | request\ (entity\ )?too\ large
    """,
    re.IGNORECASE | re.VERBOSE,
)
START_OF_QUOTE = re.compile(r": | raised | returned ")
"""Matches where our summary in a `Fault.cause` ends, and the words of a provider or a user's function begin."""


def summarise_cause(cause: str) -> str:
    """Return our own summary of why a call failed, without the quoted error, which may repeat part of the prompt."""
    summary = START_OF_QUOTE.split(cause, maxsplit=1)[0]
    return cause if summary == cause else f"{summary} (details withheld)"


class PromptTooLongError(Exception):
    """A prompt does not fit in a local model's context."""


class ToolTurnError(Exception):
    """A local model's chat template cannot show a tool's result."""


class CallFailedError(AlphalawError):
    """One call got no reply. Its problem fails, and the other problems go on."""


class HaltedError(AlphalawError):
    """No more calls are made to this model in this run.

    With the kind `batched` it is also raised for a single call, whose trial must wait for a batch to end.
    """

    def __init__(self, cause: str, kind: HaltKind) -> None:
        super().__init__(cause)
        self.kind = kind


@dataclass(frozen=True)
class Fault:
    """Why one attempt at a call failed."""

    kind: FaultKind
    """What can be done about it."""
    cause: str
    """For the user: our summary and then, after a colon, any message from the provider."""
    retry_after_s: float | None = None
    """How long the provider asked us to wait."""
    may_be_billed: bool = False
    """Whether the request went out and no refusal came back, so that the provider may charge for it."""
    parameter: str | None = None
    """The parameter that the provider named as the one at fault, or `TOOL_TURN`."""

    @property
    def exceeds_context(self) -> bool:
        """Whether the request failed because it is too long, so that a shorter one may succeed."""
        return self.kind in ("rejected", "hopeless") and CONTEXT_EXCEEDED.search(self.cause) is not None

    @property
    def is_temporary(self) -> bool:
        """Whether the same request may succeed if it is sent again."""
        return self.kind in ("transient", "throttled")
