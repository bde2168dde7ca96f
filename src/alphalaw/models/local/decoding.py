"""Writing completions token by token, under a JSON schema where one is given."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from alphalaw.models.local.network import BASE_PREFILL, Network
from alphalaw.protocol.replies import Json


@dataclass(frozen=True)
class Order:
    """One request, in tokens."""

    prompt: list[int]
    n: int
    max_tokens: int
    temperature: float
    seed: int
    top_logprobs: int
    schema: Json | None


@dataclass
class Draft:
    """One completion being written."""

    order: Order
    generator: np.random.Generator
    grammar: Any
    tokens: list[int] = field(default_factory=list)
    logprobs: list[Json] = field(default_factory=list)
    finish_reason: str | None = None


def complete(network: Network, orders: list[Order], starts: list[torch.Tensor | None]) -> list[Json]:
    """Each order's choices and usage, in OpenAI's shape."""
    drafts = [
        [Draft(order, np.random.default_rng([order.seed, index]), _grammar(network, order)) for index in range(order.n)]
        for order in orders
    ]
    batch = network.prefill([order.prompt for order in orders], starts)
    writing = [draft for group in drafts for draft in group]
    if len(writing) > len(orders):
        batch.select([row for row, order in enumerate(orders) for _ in range(order.n)])
    while True:
        for draft, logits in zip(writing, batch.logits, strict=True):
            _extend(network, draft, logits)
        rows = [row for row, draft in enumerate(writing) if draft.finish_reason is None]
        if not rows:
            return [_reply(network, group) for group in drafts]
        if len(rows) < len(writing):
            batch.select(rows)
            writing = [writing[row] for row in rows]
        network.advance(batch, [draft.tokens[-1] for draft in writing])


def _extend(network: Network, draft: Draft, logits: torch.Tensor) -> None:
    order, scores = draft.order, logits.numpy().astype(np.float64)
    if draft.grammar:
        allowed = np.frombuffer(draft.grammar.compute_logit_bias(), dtype=np.uint8)[: len(scores)]
        scores[allowed == 0] = -np.inf
    token = int(scores.argmax())
    if order.temperature > 0:
        cumulative = np.exp((scores - scores[token]) / order.temperature).cumsum()
        token = int(np.searchsorted(cumulative, draft.generator.random() * cumulative[-1], side="right"))
    if order.top_logprobs:
        draft.logprobs.append(_logprobs(network, logits, token, order.top_logprobs))
    draft.tokens.append(token)
    is_done = token in network.end_tokens
    if draft.grammar:
        draft.grammar.consume_token(token)
        is_done = draft.grammar.is_stopped()
    elif network.is_base:
        # A base model would go on to invent the next question.
        is_done = is_done or "\n" in network.tokenizer.decode(draft.tokens).lstrip()
    if is_done or len(draft.tokens) >= order.max_tokens or len(order.prompt) + len(draft.tokens) >= network.context:
        draft.finish_reason = "stop" if is_done else "length"


def _logprobs(network: Network, logits: torch.Tensor, token: int, count: int) -> Json:
    values = torch.log_softmax(logits.double(), dim=0)
    listed = {*values.topk(min(count, len(values))).indices.tolist(), *network.letter_tokens}

    def entry(id: int) -> Json:
        return {"token": network.tokenizer.decode([id]), "logprob": values[id].item()}

    return entry(token) | {"top_logprobs": sorted(map(entry, sorted(listed)), key=lambda one: -one["logprob"])}


def _grammar(network: Network, order: Order) -> Any:
    if order.schema is None:
        return None
    from llguidance import LLMatcher

    layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return LLMatcher(_vocabulary(network), LLMatcher.grammar_from_json_schema(order.schema, overrides=layout))


@lru_cache(maxsize=1)
def _vocabulary(network: Network) -> Any:
    from llguidance.hf import from_tokenizer

    return from_tokenizer(network.tokenizer, n_vocab=network.model.config.vocab_size)


def _reply(network: Network, drafts: list[Draft]) -> Json:
    order = drafts[0].order
    prefill = BASE_PREFILL if network.is_base and not order.top_logprobs and not order.schema else ""
    choices = [
        {
            "index": index,
            "message": {
                "role": "assistant",
                "content": prefill + network.tokenizer.decode(draft.tokens, skip_special_tokens=True),
            },
            "finish_reason": draft.finish_reason,
            "logprobs": {"content": draft.logprobs} if draft.logprobs else None,
        }
        for index, draft in enumerate(drafts)
    ]
    used = {"prompt_tokens": len(order.prompt), "completion_tokens": sum(len(draft.tokens) for draft in drafts)}
    return {"choices": choices, "usage": used | {"total_tokens": sum(used.values())}}
