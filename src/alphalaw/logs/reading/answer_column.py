"""Deciding whether a column holds the model's answers or the key, for `doubtful_columns`.

Datasets call the key `answer`, and many logs keep that column. A key gives itself away by never changing from round
to round. `MAYBE_KEY` is the temporary field under which a column called `answer` is kept until this review decides.
"""

from itertools import islice

from alphalaw.datasets.answer_text import final_answer
from alphalaw.errors import InputError
from alphalaw.logs import fields
from alphalaw.logs.grading.answers import read_answer
from alphalaw.logs.grading.matching import same_answer
from alphalaw.logs.reading.column_review import MANY_CONVERSATIONS, ColumnReview
from alphalaw.logs.reading.columns import MAYBE_KEY
from alphalaw.logs.reading.hints import column_flag
from alphalaw.tabular.cells import as_text

SAMPLED_CONVERSATIONS = 300
CLOSE_AGREEMENT = 0.9
"""The answers that we read from replies are expected to match those that the log read at least this often."""


class AnswerReview(ColumnReview):
    """Reviews the column that was guessed to hold the answers."""

    def run(self) -> None:
        """Find out whether a column that never changes from round to round is the key."""
        if not self.options.is_named("answer") and self.never_changes("answer") and self._is_one_column("answer"):
            self._review_unchanging_answer()
        is_unused = not any(entry.get("answer").column == "answer" for entry in self.entries)
        may_be_key = is_unused and "correct_option" not in self.options.columns and not self.has(*fields.KEYS)
        if may_be_key and self.has(*fields.ANSWERS) and self.never_changes(MAYBE_KEY):
            # The unused column `answer` may instead be a copy of the model's first or last answer. A copy agrees always
            # with a column of answers, and nearly always with the answers that we read from replies.
            agreement_of_copy = 1 if self.has("answer") else CLOSE_AGREEMENT
            best_agreement = max(self._agreement(MAYBE_KEY, 0) or 0, self._agreement(MAYBE_KEY, -1) or 0)
            if best_agreement < agreement_of_copy:
                self.rename(MAYBE_KEY, "correct_option")
                self.notes.append(
                    "The column answer is the same in every round and often differs from the model's answer, so it is "
                    "read as the key. If it is not, add --column correct_option= (with no name)."
                )
        self.drop(MAYBE_KEY)

    def _is_one_column(self, field: str) -> bool:
        """Return False if the rounds share a row and each has its own value, as with `first_answer,second_answer`."""
        turns = self.revised[0]
        return turns[0].row is not turns[-1].row or turns[0].get(field) is turns[-1].get(field)

    def _review_unchanging_answer(self) -> None:
        """Drop or refuse a guessed column of answers that never changes, if it seems to be the key.

        It is dropped if the replies say something else, or if the score changes while the "answer" does not. With
        neither replies nor changing scores to read in its place, the user is asked.
        """
        column = self.column_names("answer")
        is_many = len(self.revised) >= MANY_CONVERSATIONS
        equals_key = all(entry.text("answer") == entry.text("correct_option") for entry in self.entries)
        if self.has("reply", "messages"):
            agreements = [self._agreement("answer", place, only_replies=True) for place in (0, -1)]
            are_unread = agreements == [None, None]
            if equals_key or (are_unread and is_many) or any(share is not None and share < 1 for share in agreements):
                self.drop("answer")
                self.notes.append(f"The column {column} never changes, so the answers are read from the replies.")
        elif self.has("is_correct") and not self.never_changes("is_correct"):
            self.drop("answer")
        elif is_many and (equals_key or not self.has(*fields.KEYS, "confidence", *fields.POSTERIORS)):
            sign = "always equals the key" if equals_key else "never changes from one round to the next"
            raise InputError(
                f"the column {column} {sign}, so it looks like the key and not like the model's answer. Name the "
                f"model's column with --column answer=NAME. If it is this one, add {column_flag('answer', column)}"
            )

    def _agreement(self, field: str, place: int, *, only_replies: bool = False) -> float | None:
        """Return how often the first (`place` 0) or last (-1) answer equals a field, or None if none is readable."""
        matches = []
        for turns in islice(self.revised, SAMPLED_CONVERSATIONS):
            turn = turns[place]
            other = final_answer(turn.text(field))
            text = "" if only_replies else turn.text("answer")
            text = text or (turn.transcript.submitted if turn.transcript else "") or turn.reply
            if self.options.find_answer:
                text = as_text(self.options.find_answer(text)) or text
            answer = read_answer(text, (), other).answer
            if answer and other:
                matches.append(same_answer(answer, other))
        return sum(matches) / len(matches) if matches else None
