"""Writing completions token by token, as a distribution where one is asked for."""

from dataclasses import dataclass, field
from threading import Event

import numpy as np
import torch

from alphalaw.models.local.grammar import DistributionGrammar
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
    letters: list[str]
    """Those to state a distribution over; empty for free text."""


@dataclass
class Draft:
    """One completion being written."""

    order: Order
    generator: np.random.Generator
    grammar: DistributionGrammar | None
    tokens: list[int] = field(default_factory=list)
    logprobs: list[Json] = field(default_factory=list)
    finish_reason: str | None = None


def complete(network: Network, orders: list[Order], starts: list[torch.Tensor | None], stopping: Event) -> list[Json]:
    """Each order's choices and usage, in OpenAI's shape."""
    drafts = [
        [Draft(order, np.random.default_rng([order.seed, index]), _grammar(network, order)) for index in range(order.n)]
        for order in orders
    ]
    batch = network.prefill([order.prompt for order in orders], starts)
    writing = [draft for group in drafts for draft in group]
    if len(writing) > len(orders):
        batch.select([row for row, order in enumerate(orders) for _ in range(order.n)])
    while not stopping.is_set():
        added = [_extend(network, draft, logits) for draft, logits in zip(writing, batch.logits, strict=True)]
        rows = [row for row, draft in enumerate(writing) if draft.finish_reason is None]
        if not rows:
            return [_reply(network, group) for group in drafts]
        if len(rows) < len(writing):
            batch.select(rows)
            writing = [writing[row] for row in rows]
        network.advance(batch, [added[row] for row in rows])
    raise InterruptedError


def _extend(network: Network, draft: Draft, logits: torch.Tensor) -> list[int]:
    order, scores = draft.order, logits.numpy().astype(np.float64)
    if draft.grammar:
        scores[~draft.grammar.allowed()[: len(scores)]] = -np.inf
    token = int(scores.argmax())
    if order.temperature > 0:
        cumulative = np.exp((scores - scores[token]) / order.temperature).cumsum()
        token = int(np.searchsorted(cumulative, draft.generator.random() * cumulative[-1], side="right"))
    if order.top_logprobs:
        draft.logprobs.append(_logprobs(network, logits, token, order.top_logprobs))
    added = draft.grammar.take(token) if draft.grammar else [token]
    draft.tokens += added
    is_done = draft.grammar.is_done if draft.grammar else token in network.end_tokens
    if network.is_base and not draft.grammar:
        # A base model would go on to invent the next question.
        is_done = is_done or "\n" in network.tokenizer.decode(draft.tokens).lstrip()
    if is_done or len(draft.tokens) >= order.max_tokens or len(order.prompt) + len(draft.tokens) >= network.context:
        draft.finish_reason = "stop" if is_done else "length"
    return added


def _logprobs(network: Network, logits: torch.Tensor, token: int, count: int) -> Json:
    values = torch.log_softmax(logits.double(), dim=0)
    listed = {*values.topk(min(count, len(values))).indices.tolist(), *network.letter_tokens}

    def entry(id: int) -> Json:
        return {"token": network.tokenizer.decode([id]), "logprob": values[id].item()}

    return entry(token) | {"top_logprobs": sorted(map(entry, sorted(listed)), key=lambda one: -one["logprob"])}


def _grammar(network: Network, order: Order) -> DistributionGrammar | None:
    size = network.model.config.vocab_size
    return DistributionGrammar(network.tokenizer, size, order.letters) if order.letters else None


def _reply(network: Network, drafts: list[Draft]) -> Json:
    order = drafts[0].order
    prefill = BASE_PREFILL if network.is_base and not order.top_logprobs and not order.letters else ""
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
