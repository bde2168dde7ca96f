"""Following what a local model writes before its answer.

No grammar applies to thinking, and no belief is read from it. So `completion` offers each prediction here first, and
treats it as part of the answer only once the thinking is over.
"""

from alphalaw.models.local.sampling import Prediction
from alphalaw.models.local.template import Prompt, Template
from alphalaw.models.local.vocabulary import Vocabulary
from alphalaw.protocol.reading.thinking import CLOSERS

MAX_CLOSER_TOKENS = 64


class Thinking:
    """The thinking of one choice. A *closer* is the mark that ends thinking, such as `</think>`.

    Attributes:
        tokens: The thinking so far, with its marks and the blank lines after it.
    """

    def __init__(self, prompt: Prompt, template: Template, vocabulary: Vocabulary) -> None:
        self.tokens: list[int] = []
        self._openers = template.openers
        self._vocabulary = vocabulary
        self._awaited_closer = prompt.awaited_closer
        self._has_closed = prompt.ends_with_closer
        self._is_over = prompt.has_begun_answer

    @property
    def is_open(self) -> bool:
        """Whether the model is inside its thinking, so that the next token is drawn freely."""
        return self._awaited_closer is not None

    def extend(self, prediction: Prediction) -> list[int]:
        """Add the next tokens of the thinking and return them, or return an empty list once the thinking is over."""
        if self._is_over:
            return []
        new_tokens = self._choose_tokens(prediction)
        self._is_over = not new_tokens
        self.tokens += new_tokens
        if new_tokens and self._has_written_closer():
            self._awaited_closer = None
            self._has_closed = True
        return new_tokens

    def _choose_tokens(self, prediction: Prediction) -> list[int]:
        if self.is_open:
            return [prediction.drawn]
        if self._has_closed:
            # Models put blank lines between their thinking and their answer.
            is_blank = self._vocabulary.text_of(prediction.likeliest).isspace()
            return [prediction.likeliest] if is_blank else []
        opener = self._openers.get(prediction.likeliest)
        if opener is None:
            return []
        self._awaited_closer = CLOSERS[opener]
        return list(self._vocabulary.tokenizer.encode(opener, add_special_tokens=False))

    def _has_written_closer(self) -> bool:
        # Every closer ends in a bracket or a symbol, so a plain word needs no decoding of the recent tokens.
        if self._awaited_closer is None or self._vocabulary.text_of(self.tokens[-1]).strip().isalnum():
            return False
        recent_text = self._vocabulary.tokenizer.decode(self.tokens[-MAX_CLOSER_TOKENS:])
        return self._awaited_closer.search(recent_text) is not None
