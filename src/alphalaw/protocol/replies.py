"""A raw reply in litellm's shape, which is also the shape that the ledger stores.

`choices` gives typed access to its text and token probabilities. What the text means is decided in `reading/`.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
"""A JSON object, as a provider sends it or the ledger stores it."""

MAX_REPLY_CHARACTERS = 1_000_000
"""Longer replies are stored whole, but not read."""
UNSTORABLE_CHARACTER = re.compile("[\0\ud800-\udfff]")
"""NUL, which PostgreSQL refuses, and half of a surrogate pair, which UTF-8 cannot hold."""


@dataclass(frozen=True)
class Position:
    """One place in a reply's sequence of tokens."""

    token: str
    """The token that was generated there."""
    alternatives: list[tuple[str, float]]
    """The likeliest tokens at that place, each with its log-probability."""


@dataclass(frozen=True)
class Choice:
    """One completion in a reply. A request for `n` samples gets `n` of them."""

    text: str
    """The message's content."""
    finish_reason: str | None
    """Why the model stopped, in OpenAI's words, such as "stop" or "length"."""
    raw: Json
    """The choice as it stands in the reply."""

    @property
    def is_truncated(self) -> bool:
        """Whether the reply reached the token limit."""
        return self.finish_reason == "length"

    @property
    def is_refused(self) -> bool:
        """Whether the provider marked the reply as filtered or refused. The text itself is not looked at."""
        message = self.raw.get("message") or {}
        refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
        return self.finish_reason == "content_filter" or bool(refusal)

    @property
    def has_separate_thinking(self) -> bool:
        """Whether the provider returned the model's thinking in a field of its own."""
        return bool((self.raw.get("message") or {}).get("reasoning_content"))

    @property
    def conclusion(self) -> str:
        """The text after any `<think>` block.

        This is the model's turn in later requests, so changing it would change their call keys. The readers remove
        other kinds of thinking themselves, with `without_thinking`.
        """
        if len(self.text) > MAX_REPLY_CHARACTERS:
            return ""
        after_thinking = self.text.rpartition("</think>")[2]
        before_unclosed_thinking = after_thinking.partition("<think>")[0]
        return before_unclosed_thinking.strip()

    def positions(self) -> list[Position]:
        """Return each token for which the provider listed probabilities, in order."""
        logprobs = self.raw.get("logprobs") or {}
        if logprobs.get("content"):
            # OpenAI's shape has one entry for each token.
            return [
                Position(str(entry.get("token")), _alternatives(entry.get("top_logprobs") or entry.get("top_probs")))
                for entry in logprobs["content"]
            ]

        # Together and llama.cpp give parallel lists, or a single map for the first token, in one of three places.
        provider_fields = self.raw.get("provider_specific_fields") or {}
        listings = logprobs.get("top_logprobs") or provider_fields.get("top_logprobs") or self.raw.get("top_logprobs")
        if listings and isinstance(listings, dict):
            listings = [listings]
        tokens = logprobs.get("tokens") or [self.text]
        return [Position(str(token), _alternatives(top)) for token, top in zip(tokens, listings or [], strict=False)]


def _alternatives(listing: Any) -> list[tuple[str, float]]:
    """Return tokens with their log-probabilities, from a map of them or from entries with `logprob` or `prob`."""
    if isinstance(listing, dict):
        listing = [{"token": token, "logprob": logprob} for token, logprob in listing.items()]
    alternatives = []
    for entry in listing or ():
        logprob = entry.get("logprob")
        probability = entry.get("prob")
        if logprob is None and isinstance(probability, int | float):
            logprob = math.log(probability) if probability > 0 else -math.inf
        if isinstance(logprob, int | float):
            alternatives.append((str(entry.get("token")), float(logprob)))
    return alternatives


def choices(reply: Json) -> list[Choice]:
    """Return each choice of a reply. A reply that has none is read as a single empty choice."""
    return [
        Choice(to_storable_text((raw.get("message") or {}).get("content")), raw.get("finish_reason"), raw)
        for raw in reply.get("choices") or [{}]
    ]


def is_blank(reply: Json) -> bool:
    """Return whether a server answered without running the model: it sent no choices, or no content and no usage."""
    if not reply.get("choices"):
        return True
    usage = reply.get("usage") or {}
    if usage.get("prompt_tokens") or usage.get("completion_tokens"):
        return False
    return not any(
        choice.text or choice.is_refused or choice.is_truncated or choice.has_separate_thinking or choice.positions()
        for choice in choices(reply)
    )


def token_limit_of(sent: Json) -> int:
    """Return the token limit on each choice, from the parameters that were sent."""
    return int(sent.get("max_tokens") or sent["max_completion_tokens"])


def mark_if_truncated(reply: Json, sent: Json) -> bool:
    """Give a reply that used exactly its token limit the finish reason "length", whatever the server said.

    A count above the limit shows that the server did not apply it, so that reply is complete.

    Args:
        reply: The raw reply, which is changed in place.
        sent: The parameters that were sent.

    Returns:
        Whether any choice was marked.
    """
    # A local model's finish reason is exact. Only its parameters name a file of weights.
    is_local_model = "weights" in sent
    if is_local_model:
        return False

    all_choices = choices(reply)
    usage = reply.get("usage") or {}
    completion_tokens = usage.get("completion_tokens") or 0
    # Some providers count thinking in `total_tokens` but not in `completion_tokens`.
    tokens_beyond_prompt = (usage.get("total_tokens") or 0) - (usage.get("prompt_tokens") or 0)
    limit_of_all_choices = token_limit_of(sent) * len(all_choices)
    if limit_of_all_choices not in (completion_tokens, tokens_beyond_prompt):
        return False

    is_marked = False
    for choice in all_choices:
        # With logprobs the limit is small on purpose, since only the letter is needed.
        has_its_letter = sent.get("logprobs") and choice.conclusion
        if not choice.is_refused and not has_its_letter:
            choice.raw["finish_reason"] = "length"
            is_marked = True
    return is_marked


def to_storable_text(text: object) -> str:
    """Return text that the ledger can hold, with U+FFFD for any character that it cannot. Other values give ""."""
    return UNSTORABLE_CHARACTER.sub("\ufffd", text) if isinstance(text, str) else ""
