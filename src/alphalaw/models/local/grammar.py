"""Constrained decoding of a stated distribution."""

import re
from typing import Any

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

from alphalaw.study.belief import SUM_TOLERANCE

SLACK = round(100 * SUM_TOLERANCE)


class DistributionGrammar:
    """Admits a JSON object that maps each letter to a number of at most two decimals, with a sum near 1.

    A JSON schema cannot constrain a sum, so each entry gets its own pattern, for the probability that is still left.
    """

    def __init__(self, tokenizer: Any, vocabulary: Any, letters: list[str]) -> None:
        self._tokenizer, self._vocabulary, self._letters = tokenizer, vocabulary, letters
        self._written: list[int] = []
        """In hundredths."""
        self._start_entry()

    @property
    def is_done(self) -> bool:
        return len(self._written) == len(self._letters)

    def allowed(self) -> NDArray[np.bool_]:
        return np.asarray(np.frombuffer(self._matcher.compute_logit_bias(), dtype=np.uint8) > 0)

    def take(self, token: int) -> list[int]:
        """Accept a token, and return it with those that must follow it."""
        taken, following = [], [token]
        while following:
            self._matcher.consume_tokens(following)
            self._entry += following
            taken += following
            if self._matcher.is_stopped():
                number = self._tokenizer.decode(self._entry).rpartition(":")[2].strip(" ,}")
                self._written.append(round(100 * float(number)))
                if self.is_done:
                    break
                self._start_entry()
            following = self._matcher.compute_ff_tokens()
        return taken

    def _start_entry(self) -> None:
        left, is_last = 100 - sum(self._written), len(self._written) == len(self._letters) - 1
        values = range(max(left - SLACK, 0) if is_last else 0, min(left + SLACK, 100) + 1)
        forms = {form for value in values for form in (f"{value / 100:.2f}", f"{value / 100}", f"{value / 100:g}")}
        opening, closing = " " if self._written else r"\{", r"\}" if is_last else ","
        numbers = "|".join(map(re.escape, sorted(forms)))
        pattern = f'{opening}"{self._letters[len(self._written)]}": ({numbers}){closing}'
        self._matcher = LLMatcher(self._vocabulary, LLMatcher.grammar_from_regex(pattern))
        self._entry: list[int] = []
