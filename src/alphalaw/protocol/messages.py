"""Building the chat messages of a request, in OpenAI's shape.

Messages are part of a call key, so changing their form makes every study call its models again.
"""

import json
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Any

from alphalaw.datasets.problem import Problem

Message = dict[str, Any]
"""A `role` and a `content`. A message that only calls a tool has `tool_calls` and no content."""


def problem_values(problem: Problem, candidates: Sequence[str]) -> dict[str, str]:
    """Return the texts that fill {question} and {options} in a prompt. Each option is one line, as in "B. Paris"."""
    lines = [f"{letter}. {' '.join(text.splitlines())}" for letter, text in zip(LETTERS, candidates, strict=False)]
    return {"question": problem.question, "options": "\n".join(lines)}


def system_turn(text: str) -> list[Message]:
    """Return a list with the system message, or an empty list if there is no text."""
    return [{"role": "system", "content": text}] if text else []


def user_turn(*paragraphs: str) -> Message:
    """Return a user's message with these paragraphs."""
    return {"role": "user", "content": "\n\n".join(paragraphs)}


def model_turn(text: str) -> Message:
    """Return the message in which a later request repeats the model's reply."""
    # Some providers reject an empty turn, or put words of their own in it.
    return {"role": "assistant", "content": text or "(no reply)"}


def text_of(turn: Message) -> str:
    """Return all that a model reads of a message: its content, and any tool calls as JSON."""
    text = str(turn.get("content") or "")
    if turn.get("tool_calls"):
        text += json.dumps(turn["tool_calls"])
    return text
