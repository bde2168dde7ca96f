"""A request to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from alphalaw.protocol.beliefs import read_answer, read_belief
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.study.belief import Belief
from alphalaw.study.settings import Elicitation

Stage = Literal["sample", "prior", "verify", "posterior"]

SOURCE_TOOL = {
    "name": "consult_source",
    "description": "Returns what a source says about the question.",
    # Gemini refuses an object with no properties.
    "parameters": {"type": "object", "properties": {"query": {"type": "string"}}},
}


@dataclass(frozen=True)
class Request:
    """One call, before any provider's particulars."""

    stage: Stage
    messages: list[Message]
    elicitation: Elicitation | None = None
    """None for free text: a solution, reasoning or a judge's verdict."""
    k: int = 0
    n: int = 1
    sample_index: int = 0
    attempt: int = 0
    """0 for the first asking."""
    needs_higher_limit: bool = False
    """An earlier asking ran into the token cap."""
    agent: int = 0
    """Tells apart the copies of one model in a conversation, so that each gets a reply of its own."""
    candidates: Sequence[str] = ()
    """Under `answer`, where a reply may name one by its text."""
    is_long: bool = False
    """Whether an open answer may be a patch or a paragraph."""
    is_continued: bool = False
    """Whether a later request will start with these messages, so that a provider's prompt cache can save money."""

    @property
    def tools(self) -> list[Json]:
        """The declaration of the tool whose result a turn holds, if one does."""
        return (
            [{"type": "function", "function": SOURCE_TOOL}]
            if any(turn["role"] == "tool" for turn in self.messages)
            else []
        )

    def read(self, reply: Json) -> Belief:
        if self.elicitation == "answer":
            return read_answer(reply, self.candidates, is_long=self.is_long)
        return read_belief(reply, self.elicitation or "stated", self.k)


class ModelCaller(Protocol):
    """Where replies come from."""

    @property
    def batches_samples(self) -> bool: ...

    async def call(self, request: Request) -> tuple[str, Json]:
        """The call's id and its raw reply."""
