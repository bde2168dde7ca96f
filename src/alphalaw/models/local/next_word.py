"""Telling the answer "A" from a sentence that begins with "A", by looking at the token after it.

A `logprobs` reply is one token, and "A" and "I" are words as well as option letters. So for each of them an extra row
asks what would come next, and the letter's probability is split in two:

    P(the answer is A) = P("A") × P(the next token does not continue a sentence | "A")

The reply lists that part under the letter, and the rest under "A …", which is never parsed as an option's letter.
A *row* is one sequence of tokens in the model's batch.
"""

import math
from dataclasses import dataclass

import torch

from alphalaw.models.local.batch import Row
from alphalaw.models.local.vocabulary import Vocabulary

SENTENCE_SUFFIX = " …"
MIN_SHARE_OF_LETTER = 0.01
"""A letter has several tokens, such as "A" and " A". A token below this share of their sum is not checked."""


@dataclass(frozen=True)
class Split:
    """How a letter token's probability divides, as logarithms of shares that sum to 1."""

    answer_logprob: float
    """The share in which the letter stands alone."""
    sentence_logprob: float
    """The share in which it begins a sentence."""


class NextWordRow(Row):
    """A conversation with one letter token added, which needs a single prediction.

    Attributes:
        letter_token: The token that was added.
        split: The result, once the row is finished.
    """

    def __init__(self, parent: Row, letter_token: int) -> None:
        super().__init__(parent.job_id, [*parent.tokens, letter_token], parent)
        self.letter_token = letter_token
        self.split: Split | None = None


def find_tokens_to_check(logprobs: dict[int, float], letters: tuple[str, ...], vocabulary: Vocabulary) -> list[int]:
    """Return the tokens that carry nearly all of the probability of these letters."""
    tokens_to_check = []
    for letter in letters:
        tokens = [token for token in vocabulary.letter_tokens if vocabulary.text_of(token).strip() == letter]
        probabilities = {token: math.exp(logprobs[token]) for token in tokens}
        threshold = MIN_SHARE_OF_LETTER * sum(probabilities.values())
        tokens_to_check += [token for token in tokens if probabilities[token] > threshold]
    return tokens_to_check


def compute_splits(logits: torch.Tensor, vocabulary: Vocabulary) -> torch.Tensor:
    """Return the two fields of `Split` for each row of logits, in a tensor of shape (rows, 2)."""
    logprobs = logits.log_softmax(dim=1)
    continues_sentence = vocabulary.continues_sentence
    answer_logprobs = logprobs.masked_fill(continues_sentence, -torch.inf).logsumexp(dim=1)
    sentence_logprobs = logprobs.masked_fill(~continues_sentence, -torch.inf).logsumexp(dim=1)
    return torch.stack([answer_logprobs, sentence_logprobs], dim=1).clamp(max=0)
