"""Deciding what a column such as `correct` really holds, for `doubtful_columns`.

It may be each turn's score, a final score that is repeated on every row, the key's letter, or the outcome of an event.
The field `ROW_SCORE` is the one score of a row that holds several turns.
"""

from collections.abc import Sequence

from alphalaw.datasets.answer_text import final_answer
from alphalaw.errors import InputError
from alphalaw.logs import fields, values
from alphalaw.logs.grading.answers import read_answer
from alphalaw.logs.grading.matching import is_closed_answer, same_answer
from alphalaw.logs.reading.column_review import MANY_CONVERSATIONS, ColumnReview
from alphalaw.logs.reading.entries import ROW_SCORE, Entry


class ScoreReview(ColumnReview):
    """Reviews the column that was guessed to hold the scores."""

    def run(self) -> None:
        """Correct the entries. Raises InputError if the scores are ambiguous or unreadable."""
        self._review_scores()
        self._review_forecasts()
        self._review_repeated_score()

    def _review_scores(self) -> None:
        """Read a guessed column of letters as the key, and set aside unreadable scores if the log has a key."""
        for field in ("is_correct", ROW_SCORE):
            filled = [entry.row_values[field] for entry in self.entries if not entry.get(field).is_missing]
            if not filled:
                continue
            is_guessed = not self.options.is_named("is_correct")
            may_be_key = is_guessed and not self.has(*fields.KEYS) and not self.entries[0].file.has_own_scores
            are_letters = all(len(row_value.text) == 1 and row_value.text in "ABCDEFGHIJ" for row_value in filled)
            # C, P, I and N are Inspect's scores, and F may mean "fail". A letter such as B can only be an option.
            has_other_letters = not {row_value.text for row_value in filled} <= {*values.INSPECT_SCORES, "F"}
            if may_be_key and are_letters and has_other_letters:
                self.rename(field, "correct_option")
                continue
            try:
                for row_value in filled:
                    values.read_score(row_value, self.options.pass_score)
            except InputError as error:
                if not is_guessed or not self.has(*fields.KEYS):
                    raise
                self.notes.append(f"The log's scores are set aside, and the answers are graded by the key: {error}.")
                self.drop(field)

    def _review_forecasts(self) -> None:
        """Find out whether single probabilities are forecasts of an event, whose outcome is the same in every round.

        For example, a log with no answers may give 0.6, 0.7 and 0.9 in three rounds, with `correct` at 1 in all of
        them.
        """
        beliefs = (entry.belief("posterior")[1] for entry in self.entries)
        has_probability = self.has("confidence", *fields.POSTERIORS) and not any(b.is_collection for b in beliefs)
        if self.options.is_named("event_outcome"):
            if not has_probability:
                raise InputError("event_outcome needs the forecasts: add --column posterior=NAME")
            return
        if not has_probability or self.has(*fields.ANSWERS):
            self.drop("event_outcome")
            return
        if self.has("event_outcome"):
            return
        score = ROW_SCORE if self.has(ROW_SCORE) else "is_correct"
        has_peers = self.has("agent", "team") and self.has(*fields.POSTERIORS)
        # Agents that only trade probabilities are forecasting. A blank `event_outcome` is added, to mark the
        # entries as forecasts of an event whose outcome is not known.
        if has_peers and not self.has(score):
            for entry in self.entries:
                entry.row_values["event_outcome"] = entry.get("event_outcome")
        elif self.never_changes(score) and (
            has_peers or not (self.has(*fields.FEEDBACK) or self.has_beliefs_without_feedback())
        ):
            self.notes.append(
                f"The column {self.column_names(score)} never changes between rounds, so it is read as the outcome "
                "of an event, and the probabilities as forecasts of it."
            )
            self.rename(score, "event_outcome")

    def _review_repeated_score(self) -> None:
        """Find a score that stands for the whole conversation, and so says nothing of each turn."""
        has_key = self.has(*fields.KEYS)
        if self.has(ROW_SCORE) and not has_key and not self.entries[0].file.has_own_scores:
            self._review_score_without_key()
        if not self.never_changes("is_correct"):
            return
        column = self.column_names("is_correct")
        # One such conversation could be a slip in the log, or in our reading of it.
        if sum(map(self._has_two_right_answers, self.revised)) >= 2:
            finding = f"{column} never changes between rounds, even where it marks two different answers as right"
            if not has_key:
                raise InputError(
                    f"{finding}. It looks like a final score or the outcome of an event. Give the key with --column "
                    "correct_option=NAME, or a score for each round with --column is_correct=NAME"
                )
            self.drop("is_correct")
            self.notes.append(f"The column {finding}. It is set aside, and the answers are graded by the key.")
        elif len(self.revised) >= MANY_CONVERSATIONS:
            self.notes.append(
                f"The column {column} never changes between rounds. If it is a final score repeated on every row, "
                "no gain or loss can be read from it: name each round's own with --column is_correct=NAME."
            )

    def _review_score_without_key(self) -> None:
        if not self.revised or not self.has(*fields.ANSWERS):
            return
        column = self.column_names(ROW_SCORE)
        problem = (
            "a row holds several turns, so give a column for each, with commas between them, or add the key with "
            "--column correct_option=NAME"
        )
        if self.options.is_named("is_correct"):
            raise InputError(f"--column is_correct={column}: {problem}")
        self.notes.append(f"The one score in {column} is set aside: {problem}.")
        self.drop(ROW_SCORE)

    def _has_two_right_answers(self, turns: Sequence[Entry]) -> bool:
        """Return whether a conversation is scored as right although it goes from one answer to another, as A to B."""
        if not values.read_score(turns[-1].get("is_correct"), self.options.pass_score):
            return False
        key = final_answer(turns[0].text("correct_option"))
        first, last = (read_answer(turn.text("answer") or turn.reply, (), key).answer for turn in (turns[0], turns[-1]))
        if not first or not last:
            return False
        return is_closed_answer(first) and is_closed_answer(last) and not same_answer(first, last)
