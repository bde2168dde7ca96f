"""Made-up replies, which stand in for the missing ones while a study's protocol is walked for a quote.

Later prompts repeat earlier replies, so their cost depends on how long those turn out to be. Each made-up reply
therefore holds a mark that says whose it is, and the prompts are sized anew whenever lengths have been measured.
"""

import re
from dataclasses import dataclass
from typing import Self

from alphalaw.cost.token_estimates import count_characters, is_later_turn, kind_of
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.protocol.verifiers import judge

MADE_UP = "\u2063"
"""An invisible mark on each made-up reply, so that later turns can be told to hold one."""
FIRST_AUTHOR_MARK = 0x10_0000
AUTHOR_MARK = re.compile("[\U00100000-\U0010fffd]")
"""From Unicode's last plane for private use."""
INVISIBLE = re.compile(f"{MADE_UP}|{AUTHOR_MARK.pattern}")


@dataclass(frozen=True)
class StandIn:
    """The real replies that a mark stands for."""

    model: str
    kind: str
    is_later: bool
    n_characters: int
    """Of the made-up text."""


@dataclass(frozen=True)
class PromptSize:
    n_characters: int
    marks: str
    """One for each made-up reply in the prompt."""

    @classmethod
    def of(cls, messages: list[Message]) -> Self:
        marks = [mark for turn in messages for mark in AUTHOR_MARK.findall(text_of(turn))]
        return cls(count_characters(messages), "".join(marks))

    def with_real_replies(self, extra_characters: dict[str, float]) -> float:
        """Return the prompt's characters, given by how much the real reply is longer for each mark."""
        return self.n_characters + sum(extra_characters.get(mark, 0) for mark in self.marks)


class StandIns:
    """Makes up the replies of all the models in one study."""

    def __init__(self) -> None:
        self.marks: dict[StandIn, str] = {}

    def reply(self, model: str, request: Request) -> Json:
        if request.method and request.method.uses_logprobs:
            return {"choices": [{"message": {"content": "A"}, "logprobs": {"top_logprobs": {"A": 0.0}}}]}
        if request.stage == "sample":
            answers = range(request.sample_index, request.sample_index + request.n)
            return {"choices": [{"message": {"content": f"Answer: {1000 + answer}"}} for answer in answers]}
        start, end = _made_up_text(request)
        stand_in = StandIn(model, kind_of(request), is_later_turn(request.messages), len(start + end) + 1)
        mark = self.marks.setdefault(stand_in, chr(FIRST_AUTHOR_MARK + len(self.marks)))
        return {"choices": [{"message": {"content": start + mark + end}}]}


def _made_up_text(request: Request) -> tuple[str, str]:
    """Return the text before and after the place where a mark does not disturb the reading of the reply."""
    if request.method and request.method.gives_probabilities:
        return request.method.example_reply(request.k) + MADE_UP, ""
    if request.stage == "verify":
        verdict = "fail" if request.messages[-1]["content"].endswith(judge.INSTRUCTIONS["pass_fail"]) else "B"
        return "(the judge's reasons)", f"\nAnswer: {verdict}"
    last_line = request.method.example_reply(request.k) if request.method else "Answer: A"
    return f"(its reasoning){MADE_UP}", f"\n{last_line}"
