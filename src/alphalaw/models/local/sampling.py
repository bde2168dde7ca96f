"""Drawing the next token of every row at once, on the device that holds the logits.

Only a few numbers for each row come back from the device, never a whole row of logits. `scheduler` starts the work
right after a step, and collects the results later, so that a GPU is waited for only once in a step.

A *row* is one sequence of tokens in the batch, and a *step* is one forward pass over the rows.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from alphalaw.models.local.batch import upload
from alphalaw.models.local.vocabulary import Vocabulary


@dataclass(slots=True)
class Draw:
    """How one row's next token is to be drawn."""

    temperature: float
    """0 takes the likeliest allowed token."""
    quantile: float
    """A uniform random number. The token is the one at this point of the cumulative distribution."""
    allowed_tokens: NDArray[np.int64] | None = None
    """The only tokens that may be drawn, or None for all."""
    top_logprobs: int = 0
    """How many of the likeliest tokens to return logprobs for. Capital letters are listed too, unless this is 0."""


@dataclass(slots=True)
class Prediction:
    """What the model predicts for one row."""

    likeliest: int
    """The likeliest token, whether or not it is allowed."""
    drawn: int
    """The token that was drawn."""
    drawn_logprob: float = 0.0
    """Its log-probability, if `Draw.top_logprobs` is above 0."""
    logprobs: dict[int, float] | None = None
    """The log-probabilities of the listed tokens, before any temperature or grammar."""


class PendingPredictions:
    """The predictions for the rows of one step, which a GPU may still be computing."""

    def __init__(self, logits: torch.Tensor, draws: list[Draw], vocabulary: Vocabulary) -> None:
        self._draws = draws
        drawn = draw_tokens(logits, draws)
        self._chosen_tokens = torch.stack([logits.argmax(dim=1), drawn], dim=1)
        self._listing_places = [place for place, draw in enumerate(draws) if draw.top_logprobs]
        self._top_count = min(max(draw.top_logprobs for draw in draws), logits.shape[1])
        if self._listing_places:
            places = upload(self._listing_places, logits.device)
            logprobs = logits[places].log_softmax(dim=1)
            letters = upload(vocabulary.letter_tokens, logits.device).expand(len(places), -1)
            top_tokens = logprobs.topk(self._top_count).indices
            # Each row lists its likeliest tokens, then every capital letter, and last the token that was drawn.
            self._listed_tokens = torch.cat([top_tokens, letters, drawn[places, None]], dim=1)
            self._listed_logprobs = logprobs.gather(1, self._listed_tokens)

    def collect(self) -> list[Prediction]:
        """Wait for the device, and return each row's prediction."""
        predictions = [Prediction(likeliest, drawn) for likeliest, drawn in self._chosen_tokens.tolist()]
        if not self._listing_places:
            return predictions
        listings = zip(self._listing_places, self._listed_tokens.tolist(), self._listed_logprobs.tolist(), strict=True)
        for place, tokens, logprobs in listings:
            *entries, (_, drawn_logprob) = zip(tokens, logprobs, strict=True)
            # Another row of the step may have asked for a longer list than this one.
            del entries[self._draws[place].top_logprobs : self._top_count]
            predictions[place].drawn_logprob = drawn_logprob
            predictions[place].logprobs = dict(entries)
        return predictions


def draw_tokens(logits: torch.Tensor, draws: list[Draw]) -> torch.Tensor:
    """Return one token for each row of logits, by inverting its cumulative distribution.

    Each row brings its own random number, so its token does not depend on the other rows of the batch.
    """
    device = logits.device
    scores = _hide_forbidden_tokens(logits, draws)
    best_scores, best_tokens = scores.max(dim=1)
    temperatures = upload([draw.temperature for draw in draws], device, np.float32)
    is_greedy = temperatures == 0
    weights = (scores - best_scores[:, None]).div_(temperatures.masked_fill(is_greedy, 1)[:, None]).exp_()

    # A float32 sum over a whole vocabulary loses the unlikely tokens, but Apple's GPU has nothing better.
    precision = np.float32 if device.type == "mps" else np.float64
    quantiles = upload([draw.quantile for draw in draws], device, precision)
    cumulative = weights.cumsum(dim=1, dtype=quantiles.dtype)
    targets = quantiles[:, None] * cumulative[:, -1:]
    tokens = torch.searchsorted(cumulative, targets, right=True).clamp_(max=logits.shape[1] - 1)
    # Rounding in the sum could land on a token that has no probability, which a grammar may have forbidden.
    is_impossible = weights.gather(1, tokens)[:, 0] == 0
    return torch.where(is_greedy | is_impossible, best_tokens, tokens[:, 0])


def _hide_forbidden_tokens(logits: torch.Tensor, draws: list[Draw]) -> torch.Tensor:
    """Return the logits with minus infinity for every token that a row's grammar does not allow.

    A grammar allows few tokens, so those are listed for all rows together, and no mask is built on the host.
    """
    allowed = {place: draw.allowed_tokens for place, draw in enumerate(draws) if draw.allowed_tokens is not None}
    if not allowed:
        return logits
    device = logits.device
    counts = [len(tokens) for tokens in allowed.values()]
    places = upload(np.repeat(list(allowed), counts), device)
    tokens = upload(np.concatenate(list(allowed.values())), device)
    scores = logits.index_fill(0, upload(list(allowed), device), -torch.inf)
    scores[places, tokens] = logits[places, tokens]
    return scores
