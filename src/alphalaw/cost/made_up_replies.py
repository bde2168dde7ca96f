"""Made-up replies, which stand in for the missing ones while `quote` walks a study's protocol.

A *walk* goes through a study's conversations without calling a model, to count the calls and tokens that it needs.

Later prompts repeat earlier replies, so their cost depends on how long the real replies turn out to be. Each made-up
reply therefore holds an invisible *author mark*, which says what it stands for. When reply lengths have been measured,
the prompts are sized anew from their marks, without another walk.
"""

import re
from dataclasses import dataclass
from typing import Self

from alphalaw.cost.token_estimates import count_characters, is_later_turn, request_kind
from alphalaw.digest import digest
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.protocol.verifiers import judge

MADE_UP = "\N{INVISIBLE SEPARATOR}"
"""Marks each made-up reply and verdict, so that the worst-case cost can allow for the longest real one."""
FIRST_AUTHOR_MARK = 0x10_0000
AUTHOR_MARK = re.compile("[\U00100000-\U0010fffd]")
"""Author marks are characters from Unicode's last plane, which is for private use."""
FIRST_SAMPLED_ANSWER = 1000
"""Made-up samples answer 1000, 1001 and so on, so that an open question gets as many candidates as it can."""
TRACE_SENTENCES = 100
"""A made-up trace has one sentence for each cut that a condition can have. Each stands for 1/100 of a real trace."""
TRACE_SENTENCE = re.compile(r"(?:\s*\(its reasoning\) [0-9a-f]{6}\.)+")
"""Matches a run of such sentences, as in "(its reasoning) 3fa9c1. (its reasoning) 3fa9c1."."""


@dataclass(frozen=True)
class Author:
    """The real replies that an author mark stands for."""

    model: str
    """The model that would write them."""
    kind: str
    """What they answer, as `request_kind` names it."""
    is_later_turn: bool
    """Whether they follow an earlier turn of the model's."""
    n_characters: int
    """The length of the made-up text that takes their place."""
    share: float = 1.0
    """How much of one such reply the text stands for."""


@dataclass(frozen=True)
class PromptSize:
    """The length of a prompt that may hold made-up replies."""

    n_characters: int
    """Its length as it is."""
    marks: str
    """The author mark of each made-up reply in it."""

    @classmethod
    def of(cls, messages: list[Message]) -> Self:
        """Measure the prompt that consists of these messages."""
        text = "".join(map(text_of, messages))
        return cls(count_characters(messages), "".join(AUTHOR_MARK.findall(text)))

    def with_real_replies(self, extra_characters: dict[str, float]) -> float:
        """Return the prompt's expected characters, given how much longer the real reply is for each mark."""
        return self.n_characters + sum(extra_characters.get(mark, 0) for mark in self.marks)


class ReplyMaker:
    """Makes up the replies of all the models in one study, and keeps the `marks` that it has given out."""

    def __init__(self) -> None:
        self.marks: dict[Author, str] = {}

    def make_reply(self, model: str, request: Request) -> Json:
        """Return a readable reply to a request, in the format of a provider's."""
        if request.method and request.method.uses_logprobs:
            return {"choices": [{"message": {"content": "A"}, "logprobs": {"top_logprobs": {"A": 0.0}}}]}
        if request.stage == "sample":
            first = FIRST_SAMPLED_ANSWER + request.sample_index
            answers = range(first, first + request.n)
            return {"choices": [{"message": {"content": f"Answer: {answer}"}} for answer in answers]}

        if request.trace_part == "visible":
            return {"choices": [{"message": {"content": self._make_trace(model, request)}}]}

        before_mark, after_mark = _make_text(request)
        # The mark itself is one character.
        n_characters = len(before_mark) + 1 + len(after_mark)
        author = Author(model, request_kind(request), is_later_turn(request.messages), n_characters)
        return {"choices": [{"message": {"content": before_mark + self._mark_of(author) + after_mark}}]}

    def _make_trace(self, model: str, request: Request) -> str:
        """Return a trace that can be cut. Its text differs from problem to problem.

        Otherwise, the control that borrows another problem's trace would seem to repeat calls that are counted already.
        """
        sentence = f"(its reasoning) {digest(request.messages)[:6]}. "
        is_later = is_later_turn(request.messages)
        author = Author(model, request_kind(request), is_later, len(sentence) + 1, share=1 / TRACE_SENTENCES)
        return MADE_UP + (self._mark_of(author) + sentence) * TRACE_SENTENCES

    def _mark_of(self, author: Author) -> str:
        return self.marks.setdefault(author, chr(FIRST_AUTHOR_MARK + len(self.marks)))


def strip_marks(text: str) -> str:
    """Return a text without its invisible marks, to be shown to the user."""
    visible_text = AUTHOR_MARK.sub("", text).replace(MADE_UP, "")
    return TRACE_SENTENCE.sub("(its reasoning so far)", visible_text)


def _make_text(request: Request) -> tuple[str, str]:
    """Return the text before and after the place where a mark does not disturb the reading of the reply."""
    if request.method and (request.method.gives_probabilities or request.stage == "label"):
        return request.method.example_reply(request.k) + MADE_UP, ""
    if request.stage == "verify":
        is_pass_fail = request.messages[-1]["content"].endswith(judge.INSTRUCTIONS["pass_fail"])
        verdict = "fail" if is_pass_fail else "B"
        return "(the judge's reasons)", f"\nAnswer: {verdict}"
    last_line = request.method.example_reply(request.k) if request.method else "Answer: A"
    return f"(its reasoning){MADE_UP}", f"\n{last_line}"
