"""What a model's tokens mean: their text, and which of them are letters, words or the end of a reply.

Each of these facts is worked out once for a model, because it is needed for every token that is generated.
"""

import re
from functools import cache, cached_property
from typing import Any

import torch

from alphalaw.models.local.batch import upload
from alphalaw.models.local.grammar import EntryGrammars

# Tokenizers write a space as Ġ or ▁, and a byte-level one writes the curly apostrophe as âĢĻ.
LETTER_TOKEN = re.compile("[Ġ▁ ]?[A-Z]")
SENTENCE_TOKEN = re.compile(
    r"""
      [Ġ▁ ] (?! (?:is|and|or|because|since|seems|appears) $ ) [a-z]  # "A cell", "I think", but not "A is right"
    | [a-z]                                                          # the rest of a word: "A" + "erobic"
    | '[a-z] | ’ | âĢĻ                                               # "I'm"
    """,
    re.VERBOSE,
)
"""Matches the start of a token which shows that the capital letter before it was a word, and not an answer."""


class Vocabulary:
    """The tokens of one tokenizer, as one model uses them.

    Attributes:
        tokenizer: The transformers tokenizer.
        end_tokens: The tokens with which the model ends its turn.
        text_of: A function that returns the text of one token.
    """

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self.tokenizer = tokenizer
        model_ends = model.generation_config.eos_token_id
        self.end_tokens = {tokenizer.eos_token_id, *(model_ends if isinstance(model_ends, list) else [model_ends])}
        self.text_of = cache(self._decode_token)
        self._logit_count: int = model.config.get_text_config().vocab_size
        self._device = model.device

    @cached_property
    def letter_tokens(self) -> list[int]:
        """Every token for a capital letter, with and without a space. Their logprobs are listed however low."""
        return sorted(token for text, token in self._tokens_by_text.items() if LETTER_TOKEN.fullmatch(text))

    @cached_property
    def continues_sentence(self) -> torch.Tensor:
        """For each logit, whether its token matches SENTENCE_TOKEN."""
        matches = [False] * self._logit_count
        for text, token in self._tokens_by_text.items():
            matches[token] = SENTENCE_TOKEN.match(text) is not None
        return upload(matches, self._device, bool)

    @cached_property
    def entry_grammars(self) -> EntryGrammars:
        """The grammars for stated probabilities, which all rows share."""
        return EntryGrammars(self.tokenizer, self._logit_count)

    @cached_property
    def _tokens_by_text(self) -> dict[str, int]:
        """The tokens that the model has a logit for, by the tokenizer's own form of their text."""
        return {text: token for text, token in self.tokenizer.get_vocab().items() if token < self._logit_count}

    def _decode_token(self, token: int) -> str:
        return str(self.tokenizer.decode([token]))
