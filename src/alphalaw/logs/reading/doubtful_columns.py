"""Testing the columns of a log of turns against their values.

A column's name can mislead. `answer` may be the key, `confidence` a rating, and `correct` the final score repeated
on every row. A column that we guessed is ignored when its values do not fit. If the user named the column with
`--column`, values that do not fit are an error.
"""

from collections.abc import Callable

from alphalaw.errors import InputError
from alphalaw.logs import fields, values
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.answer_column import AnswerReview
from alphalaw.logs.reading.column_review import MANY_CONVERSATIONS, ColumnReview
from alphalaw.logs.reading.entries import ROW_SCORE, Entry
from alphalaw.logs.reading.record_reader import confidence_scale, single_probabilities
from alphalaw.logs.reading.score_columns import ScoreReview
from alphalaw.tabular.columns import join_names


def review_columns(entries: list[Entry], options: ReadOptions, notes: list[str]) -> None:
    """Correct the entries' fields in place. Raises InputError if a column is ambiguous, or nothing is left to read."""
    review = _GeneralReview(entries, options, notes)
    review.check_problem_ids()
    AnswerReview(entries, options, notes).run()
    ScoreReview(entries, options, notes).run()
    review.set_aside_unreadable_columns()
    review.review_pair_of_beliefs()


class _GeneralReview(ColumnReview):
    """Reviews the ids, the confidences, the verdicts and the costs."""

    def set_aside_unreadable_columns(self) -> None:
        self._set_aside_if_unreadable(self._read_confidences, "confidence", "posterior")
        self._set_aside_if_unreadable(self._reader_of_column(values.read_truth, "verdict"), "verdict")
        self._set_aside_if_unreadable(self._reader_of_column(values.read_dollars, "cost_usd"), "cost_usd")

    def check_problem_ids(self) -> None:
        """Raise InputError if no column ties the rounds of a problem together, as when `id` only numbers the rows."""
        rounds_by_problem: dict[str, set[float]] = {}
        for entry in self.entries:
            if not entry.has("problem_id") and (entry.get("round").column or entry.has("agent", "team")):
                raise entry.row.error(
                    "a log with a row for each round or agent needs --column problem_id=NAME, for the column that a "
                    f"problem's rows share. It has {join_names(entry.row.names.values())}"
                )
            rounds_by_problem.setdefault(entry.text("problem_id"), set()).add(entry.round)
        has_several_rounds = len({entry.round for entry in self.entries}) > 1
        if (
            has_several_rounds
            and len(rounds_by_problem) >= MANY_CONVERSATIONS
            and all(len(rounds) == 1 for rounds in rounds_by_problem.values())
        ):
            raise InputError(
                f"no two rounds share a value of {self.column_names('problem_id')}, so no answer follows another. "
                "Name the column that a problem's rounds share with --column problem_id=NAME"
            )

    def review_pair_of_beliefs(self) -> None:
        """Tell the user if rows have a prior and a posterior but no feedback.

        With options, a key or a score, they were surely meant as revisions, so that is an error. Otherwise it is a
        note.
        """
        if not self.has_beliefs_without_feedback():
            return
        advice = (
            "say what the model was told with --column verdict=NAME (pass or fail), endorsed=NAME or evidence=NAME. "
            "If agents saw each other's numbers, add --column agent=NAME. For forecasts of an event, add "
            "--column event_outcome=NAME"
        )
        first = self.entries[0]
        has_options = "option" in first.row.names or any(e.belief("posterior")[1].is_collection for e in self.entries)
        if has_options or self.has(ROW_SCORE, *fields.KEYS):
            names = join_names(first.row.names.values())
            raise first.row.error(f"needs the column evidence, verdict or endorsed, but has {names}; {advice}")
        self.notes.append(f"Only the confidences are read. To compare them with Bayes' rule, {advice}.")

    def _reader_of_column(self, read: Callable[[values.RowValue], object], field: str) -> Callable[[], object]:
        return lambda: [read(entry.row_values[field]) for entry in self.entries if entry.has(field)]

    def _read_confidences(self) -> None:
        by_file: dict[str, list[Entry]] = {}
        for entry in self.entries:
            by_file.setdefault(entry.file.id, []).append(entry)
        for entries in by_file.values():
            scale = confidence_scale(entries)
            for row_value, _ in single_probabilities(entries):
                values.read_probability(row_value, scale)

    def _set_aside_if_unreadable(self, read_all: Callable[[], object], *doubted: str) -> None:
        """Drop fields that were only guessed if they cannot be read, provided that the turns have other content."""
        if not self.has(*doubted):
            return
        try:
            read_all()
        except InputError as error:
            is_named = any(self.options.is_named(field) for field in doubted)
            is_prior_named = "posterior" in doubted and self.options.is_named("prior")
            if is_named or is_prior_named:
                raise
            if not self.has(*(set(fields.TURN_CONTENT) - set(doubted))):
                advice = "If the log has answers or scores, name them with --column answer=NAME or is_correct=NAME"
                raise InputError(f"{error}. {advice}") from None
            self.notes.append(f"We could not read {self.column_names(*doubted)}, and go on without: {error}.")
            self.drop(*doubted)
