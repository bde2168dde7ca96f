"""A request to a model, and the interface of whatever answers it.

The protocol builds each `Request` without knowing the provider. The `models` package turns it into the provider's
parameters and records the call in the ledger.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from alphalaw.protocol.elicitations import ELICITATIONS, Elicitation
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.study.belief import Belief
from alphalaw.study.settings import AnyElicitationName

Stage = Literal["sample", "prior", "verify", "posterior", "label"]
"""The step of the protocol that makes a call."""

TracePart = Literal["thinking", "visible", "reading"]
"""What a call is for in a trial with a trace.

"thinking" has the model write the trace in thinking tags, and "visible" as an ordinary reply. "reading" asks for its
belief at a cut, with no further reasoning.
"""

SOURCE_TOOL = {
    "name": "consult_source",
    "description": "Returns what a source says about the question.",
    # Gemini refuses an object with no properties.
    "parameters": {"type": "object", "properties": {"query": {"type": "string"}}},
}
"""The tool whose result carries a source's message on the `tool` channel."""


@dataclass(frozen=True)
class Request:
    """One call to a model, before any provider's particulars are added."""

    stage: Stage
    """The step of the protocol that makes the call."""
    messages: list[Message]
    """The conversation so far. It ends in the user's turn, or in a `prefill`."""
    elicitation: AnyElicitationName | None = None
    """How a belief is asked for. None for free text: a sample, reasoning or a judge's verdict."""
    candidates: Sequence[str] = ()
    """The candidates that the belief is about, in the order of their letters."""
    n: int = 1
    """How many replies are asked for at once."""
    sample_index: int = 0
    """Tells apart repeated draws of the same request, so that each gets a reply of its own."""
    attempt: int = 0
    """0 for the first try, and 1 for the first retry after an unusable reply."""
    needs_higher_limit: bool = False
    """Whether an earlier attempt was truncated at the token limit."""
    agent: int = 0
    """Tells apart the copies of one model in a conversation, so that each gets a reply of its own."""
    allows_long_answer: bool = False
    """Whether an open answer may be a patch or a paragraph."""
    is_continued: bool = False
    """Whether a later request will start with these messages, so that a provider's prompt cache can save money."""
    logged_tools: Sequence[str] = ()
    """In a replay, the tools that the logged conversation called. The model may call them again, but none is run."""
    trace_part: TracePart | None = None
    """What the call is for, if its trial has a trace."""

    @property
    def prefill(self) -> str:
        """The start of the model's own turn, if the reply is to continue one, and otherwise an empty text."""
        last_turn = self.messages[-1]
        return str(last_turn["content"]) if last_turn["role"] == "assistant" else ""

    @property
    def k(self) -> int:
        """The number of candidates."""
        return len(self.candidates)

    @property
    def method(self) -> Elicitation | None:
        """The `Elicitation` object whose name is in the field `elicitation`, or None for free text."""
        return ELICITATIONS[self.elicitation] if self.elicitation else None

    @property
    def tools(self) -> list[Json]:
        """The tools to declare. Providers accept a tool's result only if the request declares that tool."""
        if self.logged_tools:
            # A log does not say which arguments a tool takes.
            functions = [{"name": name, "parameters": SOURCE_TOOL["parameters"]} for name in self.logged_tools]
            return [{"type": "function", "function": function} for function in functions]
        has_tool_result = any(turn["role"] == "tool" for turn in self.messages)
        return [{"type": "function", "function": SOURCE_TOOL}] if has_tool_result else []

    def read(self, reply: Json) -> Belief:
        """Return the belief in a reply to this request, which must have an elicitation."""
        assert self.method, "free text holds no belief"
        return self.method.read(reply, self.candidates, allows_long_answer=self.allows_long_answer)


class ModelCaller(Protocol):
    """Whatever gets one model's replies: live, through a batch, or made up for `plan`."""

    @property
    def batches_samples(self) -> bool:
        """Whether one request can ask for several samples."""

    async def call(self, request: Request) -> tuple[str, Json]:
        """Return the call key and the raw reply."""
