"""A raw reply in litellm's shape, read as text and token probabilities."""

import re
from dataclasses import dataclass
from math import inf, log
from typing import Any

Json = dict[str, Any]
MAX_CHARACTERS = 1_000_000
"""Longer replies are stored whole, but not read."""


@dataclass(frozen=True)
class Position:
    """One generated token, with the log-probabilities listed at its place."""

    token: str
    alternatives: list[tuple[str, float]]


@dataclass(frozen=True)
class Choice:
    text: str
    finish_reason: str | None
    raw: Json

    @property
    def is_truncated(self) -> bool:
        return self.finish_reason == "length"

    @property
    def is_refused(self) -> bool:
        message = self.raw.get("message") or {}
        refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
        return self.finish_reason == "content_filter" or bool(refusal)

    @property
    def has_separate_thinking(self) -> bool:
        return bool((self.raw.get("message") or {}).get("reasoning_content"))

    @property
    def conclusion(self) -> str:
        """The text after a `<think>` block. It is the model's turn in later calls, and so part of their keys."""
        if len(self.text) > MAX_CHARACTERS:
            return ""
        return self.text.rpartition("</think>")[2].partition("<think>")[0].strip()

    def positions(self) -> list[Position]:
        """From OpenAI's shape, or from any of the parallel lists and maps that Together and llama.cpp use."""
        logprobs = self.raw.get("logprobs") or {}
        if content := logprobs.get("content"):
            return [
                Position(str(entry.get("token")), _pairs(entry.get("top_logprobs") or entry.get("top_probs")))
                for entry in content
            ]
        extra = self.raw.get("provider_specific_fields") or {}
        listed = logprobs.get("top_logprobs") or extra.get("top_logprobs") or self.raw.get("top_logprobs") or []
        tops = [listed] if isinstance(listed, dict) else listed
        tokens = logprobs.get("tokens") or [self.text]
        return [Position(str(token), _pairs(top)) for token, top in zip(tokens, tops, strict=False)]


def _pairs(listed: Any) -> list[tuple[str, float]]:
    if isinstance(listed, dict):
        listed = [{"token": token, "logprob": value} for token, value in listed.items()]
    pairs = []
    for entry in listed or ():
        value, chance = entry.get("logprob"), entry.get("prob")
        if value is None and isinstance(chance, int | float):
            value = log(chance) if chance > 0 else -inf
        if isinstance(value, int | float):
            pairs.append((str(entry.get("token")), float(value)))
    return pairs


def choices(reply: Json) -> list[Choice]:
    """Each choice of a reply; one that has none reads as a single empty choice."""
    return [
        Choice(to_storable_text((choice.get("message") or {}).get("content")), choice.get("finish_reason"), choice)
        for choice in reply.get("choices") or [{}]
    ]


def is_blank(reply: Json) -> bool:
    """Whether a server answered with no reply of the model's: no choices, or no content and no usage."""
    has_usage = any((reply.get("usage") or {}).get(f"{part}_tokens") for part in ("prompt", "completion"))
    has_content = any(
        choice.text or choice.is_refused or choice.is_truncated or choice.has_separate_thinking or choice.positions()
        for choice in choices(reply)
    )
    return not reply.get("choices") or not (has_usage or has_content)


def token_limit_of(sent: Json) -> int:
    """The token cap on each choice of a request."""
    return int(sent.get("max_tokens") or sent["max_completion_tokens"])


def mark_if_truncated(reply: Json, sent: Json) -> bool:
    """Give a reply that used its whole cap the finish reason `length`, whatever the server said. True if it did.

    A count above the cap shows that the server did not hold the reply to it. A local model's own word is exact.
    """
    usage, listed = reply.get("usage") or {}, choices(reply)
    prompt, completion, total = (usage.get(f"{part}_tokens") or 0 for part in ("prompt", "completion", "total"))
    if "weights" in sent or token_limit_of(sent) * len(listed) not in (completion, total - prompt):
        return False
    # Under logprobs the cap is small on purpose, since only the letter is needed.
    cut = [choice for choice in listed if not choice.is_refused and not (sent.get("logprobs") and choice.conclusion)]
    for choice in cut:
        choice.raw["finish_reason"] = "length"
    return bool(cut)


def to_storable_text(text: object) -> str:
    """Text that UTF-8 and PostgreSQL can hold: no NUL, no half of a surrogate pair."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text) if isinstance(text, str) else ""
