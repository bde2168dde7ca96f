"""Chat messages."""

import json
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Any

from alphalaw.datasets.problem import Problem

Message = dict[str, Any]
"""A message in OpenAI's shape. One that only calls a tool has `tool_calls` and no content."""


def problem_values(problem: Problem, candidates: Sequence[str]) -> dict[str, str]:
    """What fills {question} and {options}."""
    lines = (f"{letter}. {' '.join(text.splitlines())}" for letter, text in zip(LETTERS, candidates, strict=False))
    return {"question": problem.question, "options": "\n".join(lines)}


def system_turn(text: str) -> list[Message]:
    return [{"role": "system", "content": text}] if text else []


def user_turn(*paragraphs: str) -> Message:
    return {"role": "user", "content": "\n\n".join(paragraphs)}


def model_turn(text: str) -> Message:
    # Some providers reject an empty turn, or put words of their own in it.
    return {"role": "assistant", "content": text or "(no reply)"}


def text_of(turn: Message) -> str:
    """All that a model reads of a turn: its words, and its tool calls as JSON."""
    return str(turn.get("content") or "") + (json.dumps(turn["tool_calls"]) if turn.get("tool_calls") else "")
