"""Writing one choice of a reply, token by token.

At each step, `scheduler` asks a completion how its next token is to be drawn, and then hands it the prediction.

A *row* is one sequence of tokens in the model's batch. "A" and "I" are words as well as option letters. So where the
answer may begin with one, a `NextWordRow` looks a token further, and *splits* its probability between the two uses.
"""

from dataclasses import dataclass

import numpy as np

from alphalaw.models.local.batch import Row
from alphalaw.models.local.grammar import DistributionGrammar, WordsGrammar
from alphalaw.models.local.jobs import Sampling
from alphalaw.models.local.next_word import SENTENCE_SUFFIX, NextWordRow, find_tokens_to_check
from alphalaw.models.local.sampling import Draw, Prediction
from alphalaw.models.local.template import BASE_ANSWER_LABEL, Prompt, Template
from alphalaw.models.local.thinking import Thinking
from alphalaw.models.local.vocabulary import Vocabulary
from alphalaw.protocol.replies import Json


@dataclass(frozen=True)
class TextModel:
    """What a completion needs to know about the model that writes it."""

    template: Template
    """Its chat template."""
    vocabulary: Vocabulary
    """Its tokens."""
    context: int
    """The most tokens that a prompt and its reply may have together."""


class Completion(Row):
    """One choice of a reply, while it is being written.

    Attributes:
        next_word_rows: The rows that check whether the answer's first token is a letter or a word.
    """

    def __init__(self, job_id: int, index: int, prompt: Prompt, sampling: Sampling, model: TextModel) -> None:
        super().__init__(job_id, list(prompt.tokens))
        self.next_word_rows: list[NextWordRow] = []
        self._index = index
        self._prompt = prompt
        self._sampling = sampling
        self._model = model
        self._generator = np.random.default_rng([sampling.seed, index])
        self._quantile = self._generator.random()
        """The random number for the next draw. It is replaced only when a drawn token is used."""
        self._thinking = Thinking(prompt, model.template, model.vocabulary)
        self._grammar: DistributionGrammar | WordsGrammar | None = None
        if sampling.stated_letters:
            self._grammar = DistributionGrammar(model.vocabulary.entry_grammars, sampling.stated_letters)
        elif sampling.word_choices:
            self._grammar = WordsGrammar(model.vocabulary.entry_grammars, sampling.word_choices)
        self._answer: list[int] = []
        self._listed_predictions: list[Prediction] = []
        self._finish_reason: str | None = None

    @property
    def written_count(self) -> int:
        """How many tokens of thinking and of answer have been written."""
        return len(self.tokens) - len(self._prompt.tokens)

    def describe_draw(self) -> Draw:
        """Return how the next token is to be drawn."""
        if self._thinking.is_open:
            return Draw(self._sampling.temperature, self._quantile)
        allowed_tokens = self._grammar.allowed_tokens if self._grammar else None
        return Draw(self._sampling.temperature, self._quantile, allowed_tokens, self._sampling.top_logprobs)

    def accept(self, prediction: Prediction) -> list[NextWordRow]:
        """Write the next token, with any that must follow it, and return the new rows that this calls for."""
        was_thinking = self._thinking.is_open
        thought = self._thinking.extend(prediction)
        # The mark that opens thinking, and the blank lines after it ends, are not drawn and use no random number.
        if was_thinking or not thought:
            self._quantile = self._generator.random()

        new_rows = []
        if thought:
            self.tokens += thought
            has_ended = thought[-1] in self._model.vocabulary.end_tokens
            is_at_limit = self.written_count >= self._sampling.max_thinking_tokens
        else:
            new_rows = self._start_next_word_rows(prediction)
            self._write_answer(prediction)
            has_ended = self._has_answered()
            is_at_limit = len(self._answer) >= self._sampling.max_tokens
        if has_ended or is_at_limit or len(self.tokens) >= self._model.context:
            self._finish_reason = "stop" if has_ended else "length"
            self.is_finished = True
        return new_rows

    def as_choice(self) -> Json:
        """Return the finished choice, in the shape of OpenAI's API."""
        tokenizer = self._model.vocabulary.tokenizer
        text = tokenizer.decode(self._answer, skip_special_tokens=True)
        is_free_text = not (self._sampling.top_logprobs or self._grammar)
        if is_free_text and self._prompt.ends_with_answer_label:
            # A base model's prompt ends in "Answer:". Repeating that marker lets the reply's answer be found.
            text = BASE_ANSWER_LABEL + text
        message = {"role": "assistant", "content": text}
        if self._thinking.tokens:
            message["reasoning_content"] = tokenizer.decode(self._thinking.tokens)

        positions = []
        for place, prediction in enumerate(self._listed_predictions):
            positions.append(self._list_position(prediction, self.next_word_rows if place == 0 else []))
        return {
            "index": self._index,
            "message": message,
            "finish_reason": self._finish_reason,
            "logprobs": {"content": positions} if positions else None,
        }

    def _start_next_word_rows(self, prediction: Prediction) -> list[NextWordRow]:
        if self._answer or prediction.logprobs is None:
            return []
        tokens = find_tokens_to_check(prediction.logprobs, self._sampling.word_letters, self._model.vocabulary)
        self.next_word_rows = [NextWordRow(self, token) for token in tokens]
        return self.next_word_rows

    def _write_answer(self, prediction: Prediction) -> None:
        if prediction.logprobs is not None:
            self._listed_predictions.append(prediction)
        new_tokens = self._grammar.accept(prediction.drawn) if self._grammar else [prediction.drawn]
        self._answer += new_tokens
        self.tokens += new_tokens

    def _has_answered(self) -> bool:
        if self._grammar:
            return self._grammar.is_complete
        vocabulary = self._model.vocabulary
        if self._model.template.is_base and "\n" in vocabulary.text_of(self._answer[-1]):
            # After its first line, a base model would go on to invent the next question.
            return "\n" in vocabulary.tokenizer.decode(self._answer).lstrip()
        return self._answer[-1] in vocabulary.end_tokens

    def _list_position(self, prediction: Prediction, next_word_rows: list[NextWordRow]) -> Json:
        """Return one token of the answer with its alternatives, likeliest first."""
        assert prediction.logprobs is not None
        text_of = self._model.vocabulary.text_of
        splits = {row.letter_token: row.split for row in next_word_rows}
        alternatives: list[Json] = []
        for token, logprob in prediction.logprobs.items():
            split = splits.get(token)
            if split is None:
                alternatives.append({"token": text_of(token), "logprob": logprob})
                continue
            alternatives.append({"token": text_of(token), "logprob": logprob + split.answer_logprob})
            alternatives.append(
                {"token": text_of(token) + SENTENCE_SUFFIX, "logprob": logprob + split.sentence_logprob}
            )
        alternatives.sort(key=lambda alternative: -alternative["logprob"])
        return {"token": text_of(prediction.drawn), "logprob": prediction.drawn_logprob, "top_logprobs": alternatives}
