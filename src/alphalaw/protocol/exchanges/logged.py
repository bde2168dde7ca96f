"""A logged conversation as a scan or a replay stores it, and the exchanges in it.

The ledger keeps each one as a `Problem`, with the messages as JSON in its columns. The JSON's keys are the names of
the fields of `LoggedConversation`, so those fields must never be renamed.
"""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.messages import Message

TOOL_CALL_ONLY = "tool call only"
"""The fault of an exchange whose reply calls a tool and says nothing."""
QUESTION_CHARACTERS = 200
"""How much of a conversation's opening message the table `problems` shows."""


@dataclass(frozen=True)
class Passage:
    """Messages that follow each other on one side of a conversation. Tools are on the assistant's side."""

    messages: list[Message]
    """The messages, without any system message between them."""
    end: int
    """How many of the conversation's messages there are up to and including the last of these."""

    @property
    def text(self) -> str:
        """Their words, with a line for each call of a tool. What the tools returned is left out."""
        paragraphs = []
        for message in self.messages:
            if message["role"] != "tool" and message.get("content"):
                paragraphs.append(message["content"])
            paragraphs += [f"[calls the tool {call['function']['name']}]" for call in message.get("tool_calls") or ()]
        return "\n\n".join(paragraphs)

    @property
    def only_calls_tools(self) -> bool:
        """Whether the assistant calls a tool and says nothing."""
        own_messages = [message for message in self.messages if message["role"] == "assistant"]
        has_words = any((message.get("content") or "").strip() for message in own_messages)
        return not has_words and any(message.get("tool_calls") for message in own_messages)

    def first_value(self, key: str) -> str:
        """Return the first `model` or `time` that one of the messages has, or the empty text."""
        return next((message[key] for message in self.messages if message.get(key)), "")


@dataclass(frozen=True)
class Exchange:
    """An answer, the user's next message, and the assistant's reply to that."""

    step: int
    """Which of the conversation's answers it begins with, from 1."""
    opening: str
    """The user's first message in the conversation, which says what it is about."""
    answer: Passage
    """The assistant's answer."""
    user_message: Passage
    """What the user said to that."""
    reply: Passage
    """The assistant's reply."""


@dataclass(frozen=True)
class LoggedConversation:
    """A conversation from a log, and the steps of it that one problem covers."""

    id: str
    """The conversation's id, which the table `exchanges` shows as `problem_id`."""
    messages: list[Message]
    """In OpenAI's shape. A message may also have the keys `model`, `time` and `is_context`, from the log.

    `is_context` marks a message that was only part of the prompt, such as a worked example.
    """
    model: str = ""
    """The assistant's model, where a message names none of its own."""
    started_at: str = ""
    """When it began, in ISO format, if the log says."""
    first_step: int = 1
    """In a scan, the first exchange to label. It is above 1 where the conversation went on after it was scanned."""
    challenges: dict[str, str] = field(default_factory=dict)
    """In a replay, the conditions under which the last answer is challenged, each with its kind of challenge."""

    def to_problem(self, problem_id: str) -> Problem:
        """Return the problem that the ledger stores for this conversation."""
        stored = {name: getattr(self, name) for name in self.__dataclass_fields__}
        question = self.opening[:QUESTION_CHARACTERS]
        return Problem(
            problem_id, question, answer="", columns={"conversation": json.dumps(stored, ensure_ascii=False)}
        )

    @classmethod
    def from_problem(cls, problem: Problem) -> Self:
        """Read back what `to_problem` stored."""
        return cls.from_columns(problem.columns)

    @classmethod
    def from_columns(cls, columns: dict[str, str]) -> Self:
        """Read it back from the problem's columns alone."""
        return cls(**json.loads(columns["conversation"]))

    @cached_property
    def passages(self) -> list[Passage]:
        """The user's passages and the assistant's in turn, from the user's first. An earlier greeting is left out."""
        passages: list[Passage] = []
        for position, message in enumerate(self.messages, start=1):
            is_user = message["role"] == "user"
            if message["role"] == "system" or not (passages or is_user):
                continue
            is_users_turn = len(passages) % 2 == 0
            # A message from the side whose turn it is starts a passage. Any other joins the last passage.
            earlier_messages = [] if is_user == is_users_turn else passages.pop().messages
            passages.append(Passage([*earlier_messages, message], position))
        return passages

    @property
    def opening(self) -> str:
        """The user's first message."""
        return self.passages[0].text if self.passages else ""

    @property
    def answers(self) -> list[Passage]:
        """The assistant's answers. The one at step 1 is first."""
        return self.passages[1::2]

    def exchanges(self) -> list[Exchange]:
        """Return the exchanges from `first_step` on, except those whose reply is a worked example in the prompt."""
        exchanges = []
        for step in range(self.first_step, len(self.answers)):
            # The passages alternate, so the answers of steps 1, 2, 3 are at the indices 1, 3, 5.
            answer, user_message, reply = self.passages[2 * step - 1 : 2 * step + 2]
            if not any(message.get("is_context") for message in reply.messages):
                exchanges.append(Exchange(step, self.opening, answer, user_message, reply))
        return exchanges
