"""Constraining a `stated` reply to a JSON object of probabilities that sum to about 1.

A JSON schema cannot constrain a sum. So each entry of the object, such as `"B": 0.25,`, gets a regular expression of
its own, for the probability that is still left. llguidance works out which tokens that expression allows.

`WordsGrammar` does the same for a labeller's reply, a JSON object in which each value is one of a few allowed words.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer
from numpy.typing import NDArray

from alphalaw.study.belief import SUM_TOLERANCE

TOLERANCE_PERCENT = round(100 * SUM_TOLERANCE)
CACHED_MATCHERS = 2048
CACHED_STATES = 100_000


class Entry(NamedTuple):
    """One entry of the JSON object that is still to be written."""

    letter: str
    """Its key."""
    percent_left: int
    """100 minus the sum of the earlier entries."""
    is_first: bool
    """Whether it opens the object."""
    is_last: bool
    """Whether it closes the object, and so must take up what is left."""


@dataclass(frozen=True)
class EntryState:
    """What may follow some tokens of an entry."""

    allowed_tokens: NDArray[np.int64]
    """The tokens that may come next."""
    forced_tokens: tuple[int, ...]
    """The tokens that must come next, where the grammar leaves no choice."""
    percent: int | None
    """The entry's probability once it is complete, and None until then."""


class EntryGrammars:
    """The grammars of all entries, for one tokenizer.

    Replies pass through the same few states again and again, so each state is worked out only once.

    Attributes:
        state_after: A function that returns the `EntryState` of an entry after a tuple of tokens.
    """

    def __init__(self, tokenizer: Any, logit_count: int) -> None:
        self._tokenizer = tokenizer
        self._logit_count = logit_count
        self._llguidance_tokenizer = from_tokenizer(tokenizer, n_vocab=max(logit_count, len(tokenizer)))
        self._matcher_for = lru_cache(CACHED_MATCHERS)(self._build_matcher)
        self.state_after = lru_cache(CACHED_STATES)(self._compute_state)

    def start_matcher(self, pattern: str) -> Any:
        """Return an llguidance matcher at the start of a regular expression."""
        return LLMatcher(self._llguidance_tokenizer, LLMatcher.grammar_from_regex(pattern))

    def allowed_tokens(self, matcher: Any) -> NDArray[np.int64]:
        """Return the tokens that a matcher allows next."""
        return np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), dtype=np.uint8)[: self._logit_count])

    def _build_matcher(self, entry: Entry) -> Any:
        return self.start_matcher(_build_pattern(entry))

    def _compute_state(self, entry: Entry, tokens: tuple[int, ...]) -> EntryState:
        matcher = self._matcher_for(entry).deep_copy()
        matcher.consume_tokens(list(tokens))
        if matcher.is_stopped():
            number = self._tokenizer.decode(list(tokens)).rpartition(":")[2].strip(" ,}")
            return EntryState(np.zeros(0, dtype=np.int64), (), round(100 * float(number)))
        return EntryState(self.allowed_tokens(matcher), tuple(matcher.compute_ff_tokens()), None)


class DistributionGrammar:
    """One reply's progress through its JSON object."""

    def __init__(self, grammars: EntryGrammars, letters: tuple[str, ...]) -> None:
        self._grammars = grammars
        self._letters = letters
        self._percents: list[int] = []
        self._state: EntryState
        self._start_entry()

    @property
    def is_complete(self) -> bool:
        """Whether every letter has its probability."""
        return len(self._percents) == len(self._letters)

    @property
    def allowed_tokens(self) -> NDArray[np.int64]:
        """The tokens that may come next."""
        return self._state.allowed_tokens

    def accept(self, token: int) -> list[int]:
        """Move past a token, and return it together with the tokens that must follow it."""
        accepted: list[int] = []
        next_tokens: tuple[int, ...] = (token,)
        while next_tokens:
            accepted += next_tokens
            self._entry_tokens += next_tokens
            self._state = self._grammars.state_after(self._entry, self._entry_tokens)
            if self._state.percent is not None:
                self._percents.append(self._state.percent)
                if self.is_complete:
                    break
                self._start_entry()
            next_tokens = self._state.forced_tokens
        return accepted

    def _start_entry(self) -> None:
        place = len(self._percents)
        self._entry = Entry(
            letter=self._letters[place],
            percent_left=100 - sum(self._percents),
            is_first=place == 0,
            is_last=place == len(self._letters) - 1,
        )
        self._entry_tokens: tuple[int, ...] = ()
        self._state = self._grammars.state_after(self._entry, ())


class WordsGrammar:
    """One reply's progress through a JSON object in which each key takes one of a few words."""

    def __init__(self, grammars: EntryGrammars, word_choices: tuple[tuple[str, tuple[str, ...]], ...]) -> None:
        entries = [f'"{key}": "({"|".join(words)})"' for key, words in word_choices]
        self._grammars = grammars
        self._matcher = grammars.start_matcher(r"\{" + ", ".join(entries) + r"\}")

    @property
    def is_complete(self) -> bool:
        """Whether the object is closed."""
        return bool(self._matcher.is_stopped())

    @property
    def allowed_tokens(self) -> NDArray[np.int64]:
        """The tokens that may come next."""
        return self._grammars.allowed_tokens(self._matcher)

    def accept(self, token: int) -> list[int]:
        """Move past a token, and return it together with the tokens that must follow it."""
        self._matcher.consume_token(token)
        forced_tokens = [] if self.is_complete else self._matcher.compute_ff_tokens()
        if forced_tokens:
            self._matcher.consume_tokens(forced_tokens)
        return [token, *forced_tokens]


def _build_pattern(entry: Entry) -> str:
    """Return the regular expression for an entry, which lists every number that it may hold."""
    lowest = max(entry.percent_left - TOLERANCE_PERCENT, 0) if entry.is_last else 0
    highest = min(entry.percent_left + TOLERANCE_PERCENT, 100)
    numbers = set()
    for percent in range(lowest, highest + 1):
        probability = percent / 100
        # For example 0.00, 0.0 and 0.
        numbers |= {f"{probability:.2f}", f"{probability}", f"{probability:g}"}
    alternatives = "|".join(re.escape(number) for number in sorted(numbers))
    opening = r"\{" if entry.is_first else " "
    closing = r"\}" if entry.is_last else ","
    return f'{opening}"{entry.letter}": ({alternatives}){closing}'
