"""What a local model writes before its answer. No grammar applies to it, and no belief is read from it."""

from collections.abc import Callable

from alphalaw.models.local.network import Network
from alphalaw.models.local.template import Prompt
from alphalaw.protocol.reading.thinking import CLOSERS

LONGEST_CLOSER = 64
"""In tokens."""


class Thinking:
    def __init__(self, network: Network, prompt: Prompt) -> None:
        self._tokenizer, self._template, self._closer = network.tokenizer, network.template, prompt.closer
        self.tokens: list[int] = []
        self._is_over = False

    def extend(self, likeliest: int, draw: Callable[[], int]) -> list[int]:
        """The next tokens of the thinking; none once the answer is due."""
        added = [] if self._is_over else self._next(likeliest, draw)
        self._is_over = not added
        self.tokens += added
        if self._closer and self._closer.search(self._tokenizer.decode(self.tokens[-LONGEST_CLOSER:])):
            self._closer = None
        return added

    def _next(self, likeliest: int, draw: Callable[[], int]) -> list[int]:
        if self._closer:
            return [draw()]
        if self.tokens:
            # Models put blank lines between their thinking and their answer.
            return [likeliest] if self._tokenizer.decode([likeliest]).isspace() else []
        if opener := self._template.openers.get(likeliest):
            self._closer = CLOSERS[opener]
            return list(self._tokenizer.encode(opener, add_special_tokens=False))
        return []
