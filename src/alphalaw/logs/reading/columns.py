"""Which column of a log holds which field, going by the user's flags and the columns' names.

A *named* field is one whose column the user gave with `--column`. The others are *guessed* from the usual names in
`logs.fields`. A field has a *series* of columns if there is one for each round, as in `--column answer=first,second`.
`logs.read` calls `find_columns`, and `entries` then reads the rows by field.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from alphalaw.errors import InputError
from alphalaw.logs import fields
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.transcripts import find_transcript_column
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.hints import missing_fields_error
from alphalaw.logs.values import RowValue, find_scale
from alphalaw.tabular.cells import unpack_cell
from alphalaw.tabular.columns import check_columns_exist, split_columns
from alphalaw.tabular.rows import FileRow

ALTERNATIVES = (fields.PRIORS, fields.POSTERIORS, fields.VERDICTS)
"""Ways to say the same thing. Once the user names the column of one, the others are not looked for."""
NOT_BESIDE_EVIDENCE = ("verdict", "endorsed", "is_correct", "correct_option", "options")
"""A log with `evidence` needs none of these columns, and may use their names for something else."""
PAIRS = {"answer": "prior_answer", "posterior": "prior", "posterior_logprobs": "prior_logprobs"}
"""The "after" field and the "before" field of each pair that one row may give, as two turns."""
SINGLE_VALUED = ("problem_id", "model", "dataset", "condition", "round", "question", "agent", "team", "confidence")
"""A column that holds JSON objects is never guessed to be one of these fields."""
SHARED_COLUMNS = ("question", "agent")
"""Columns that may serve two fields: with `--column problem_id=question`, `question` is still the question too."""
MAYBE_KEY = "maybe_key"
"""A temporary field for a column called `answer`, which may hold the key or the model's answer."""


@dataclass
class Columns:
    """The columns of one file."""

    by_field: dict[str, list[str]]
    """One column for a field, or one for each round."""
    holds_turns: bool
    """False where each row is a revision: a prior, what the model was told, and a posterior."""
    holds_pairs: bool = False
    """Whether a row gives an answer or a confidence before, and one after."""


def find_columns(file: LogFile, options: ReadOptions) -> Columns:
    """Match the file's columns to fields. Raises InputError, with the flags to add, if they give no turns."""
    finder = _ColumnFinder(file, options)
    return finder.revision_columns() or finder.turn_columns()


class _ColumnFinder:
    """Matches one file's columns to fields, first as a log of revisions and then as a log of turns."""

    def __init__(self, file: LogFile, options: ReadOptions) -> None:
        self.file = file
        self.rows = file.rows
        self.options = options
        # Each column's plain name, with its name as the file writes it.
        self.names: dict[str, str] = {}
        for row in file.rows:
            self.names.update(row.names)
        # The columns that the user gave for each field. They are taken, so no other field is guessed to be in them.
        self.named = {field: split_columns(column, self.names) for field, column in options.columns.items() if column}
        self.taken = {column for columns in self.named.values() for column in columns}
        check_columns_exist(file.label, sorted(self.taken), self.names | {name: name for name in fields.PATH_COLUMNS})
        for field, columns in self.named.items():
            may_vary = field in (*fields.PER_TURN, *fields.BETWEEN_TURNS) and field != "messages"
            if len(columns) > 1 and not may_vary:
                raise InputError(f"--column {field} takes one column, but was given {options.columns[field]}")
            for column in columns:
                if column not in self.names and all(row.get(column) is None for row in self.rows):
                    raise missing_fields_error(file, f"has nothing under '{column}'")

    def revision_columns(self) -> Columns | None:
        """Return the columns if the rows are revisions, and None if they are turns."""
        usual: Mapping[str, Sequence[str]] = fields.REVISION_FIELDS
        if all(row.text("problem_id") and row.text("evidence") for row in self.rows):
            # In a log with evidence, a field is found only under its own name, and never under an alias such as `id`.
            usual = {field: () for field in usual if field not in NOT_BESIDE_EVIDENCE}
        by_field = self.named | self._guess(usual, (*ALTERNATIVES, (*fields.KEYS, "is_correct")))
        has_all_parts = all(by_field.keys() & set(part) for part in (fields.PRIORS, fields.POSTERIORS, fields.FEEDBACK))
        has_series = any(len(columns) > 1 for columns in by_field.values())
        if (
            not has_all_parts
            or has_series
            or by_field.keys() & fields.ANSWER_FIELDS
            or self._has_rated_answers(by_field)
        ):
            return None
        if "problem_id" in by_field and self._has_repeats(by_field):
            by_field |= self._guess(fields.CONVERSATION_FIELDS)
        if "round" in by_field:
            by_field["step"] = by_field.pop("round")
        return Columns(by_field, holds_turns=False)

    def _has_rated_answers(self, by_field: dict[str, list[str]]) -> bool:
        """Return whether the confidences that were guessed are ratings, and there are answers to read instead.

        For example, `confidence_after` may run from 1 to 5 beside `final_answer`. The log is then read as turns.
        """
        if "posterior" in self.named or not self.names.keys() & fields.usual_names("answer", "posterior_answer"):
            return False
        row_values = [
            RowValue(row, column, row.get(column)) for column in by_field.get("posterior", ()) for row in self.rows
        ]
        try:
            singles = [value for value in row_values if not isinstance(unpack_cell(value.value), list | dict)]
            # This raises unless the numbers are all fractions or all percentages.
            find_scale([(value, "") for value in singles])
        except InputError:
            return True
        return False

    def _has_repeats(self, by_field: dict[str, list[str]]) -> bool:
        """Return whether two rows share their cell, problem, step and option.

        Only then is a column such as `agent` needed to tell them apart. Otherwise it may mean something else.
        """
        key_fields = by_field.keys() & {"model", "dataset", "condition", "problem_id", "step", "option"}
        keys = {tuple(row.text(by_field[field][0]) for field in key_fields) for row in self.rows}
        return len(keys) < len(self.rows)

    def turn_columns(self) -> Columns:
        """Return the columns of a log of turns. Raises InputError if none holds an answer, a score or a belief."""
        usual = {field: names for field, names in fields.TURN_FIELDS.items() if field != "option"}
        by_field = self.named | self._guess(usual, ALTERNATIVES)
        # A step serves as the round if there is no round, or if the user named the step and not the round.
        step = by_field.pop("step", None)
        if step and ("round" not in by_field or ("step" in self.named and "round" not in self.named)):
            by_field["round"] = step
        columns = Columns(by_field, holds_turns=True)
        self._pair_up(columns)
        self._find_answers(by_field)
        self._find_scores(by_field)
        self._find_transcript(by_field)
        if "problem_id" in by_field and "problem_id" not in self.named and "round" in by_field:
            by_field["problem_id"] = [self._repeated_id(by_field["problem_id"][0], by_field["round"][0])]
        if not by_field.keys() & set(fields.TURN_CONTENT):
            raise missing_fields_error(self.file, "has no answers, outcomes or probabilities")
        return columns

    def _guess(self, usual: Mapping[str, Sequence[str]], groups: Sequence[Sequence[str]] = ()) -> dict[str, list[str]]:
        """Return a column for each field that the user left open and that has one of its usual names.

        Each of `groups` lists fields that say the same thing. If the user named `prior`, `prior_logprobs` is not
        guessed.
        """
        decided = set(self.options.columns)
        for group in groups:
            if self.named.keys() & set(group):
                decided.update(group)
        guessed = {}
        for field, names in usual.items():
            free = [name for name in (field, *names) if self._is_free(name, field)]
            if free and field not in decided:
                guessed[field] = free[:1]
        return guessed

    def _is_free(self, column: str, field: str) -> bool:
        """Return whether a column may be guessed for a field: it exists, is not taken, and has fitting values."""
        if column not in self.names or (column in self.taken and column not in SHARED_COLUMNS):
            return False
        value = self.rows[0].get(column)
        if field == "confidence" and isinstance(value, list) and value:
            value = value[0]
        return field not in SINGLE_VALUED or not isinstance(value, dict)

    def _pair_up(self, columns: Columns) -> None:
        """Turn a column for before and one for after into a column for each of two rounds.

        For example, `initial_answer` and `final_answer` become the series of the field `answer`.
        """
        by_field = columns.by_field
        before = by_field.pop("prior_answer", None)
        after = by_field.pop("posterior_answer", None)
        if before and after and "answer" not in self.named:
            by_field["answer"] = after
            by_field["prior_answer"] = before
            replies = ["initial_response", "final_response"]
            if "reply" not in by_field and all(name in self.names and name not in before + after for name in replies):
                by_field["reply"] = replies
        elif self.named.keys() & {"prior_answer", "posterior_answer"}:
            raise InputError("give both prior_answer and posterior_answer, or else answer")
        for field, earlier_field in PAIRS.items():
            earlier = by_field.pop(earlier_field, None)
            if earlier and len(by_field.get(field, ())) == 1:
                by_field[field] = earlier + by_field[field]
                columns.holds_pairs = True

    def _find_answers(self, by_field: dict[str, list[str]]) -> None:
        """Prefer a name such as `prediction` to `answer`, which may be the key."""
        if "answer" not in self.names or "answer" in self.taken:
            return
        by_field[MAYBE_KEY] = ["answer"]
        clearer = [name for name in fields.TURN_FIELDS["answer"] if self._is_free(name, "answer")]
        if by_field.get("answer") == ["answer"] and clearer:
            by_field["answer"] = clearer[:1]

    def _find_scores(self, by_field: dict[str, list[str]]) -> None:
        """Guess `is_correct` from the score columns beside a series of answers, or from a lone verdict."""
        if "is_correct" in self.options.columns:
            return
        answers = by_field.get("answer") or by_field.get("reply") or []
        if len(answers) > 1 and (scores := self._scores_beside(answers)):
            by_field["is_correct"] = scores
        elif "verdict" in by_field and "verdict" not in self.named and not by_field.keys() & set(fields.TURN_CONTENT):
            # With no answer beside it, a pass or a fail is the outcome itself.
            by_field["is_correct"] = by_field.pop("verdict")

    def _scores_beside(self, answers: list[str]) -> list[str]:
        """Return the score column of each answer column, as `initially_correct` is that of `initial_answer`."""
        words = [set(re.findall(r"[a-z]+|\d+", column)) for column in answers]
        common = set.intersection(*words)
        scores = []
        for own_words in words:
            stems = {_stem(word) for word in own_words - common - {"answer", "response"}}
            matching = [name for name in self.names if stems and _is_score_of(name, stems, common)]
            if len(matching) != 1 or matching[0] in self.taken:
                return []
            scores += matching
        return scores

    def _find_transcript(self, by_field: dict[str, list[str]]) -> None:
        """Look for a transcript under any name, unless the other columns give the turns."""
        has_series = any(len(columns) > 1 for columns in by_field.values())
        has_rounds = "round" in by_field and bool(by_field.keys() & set(fields.TURN_CONTENT))
        is_named = bool(self.named.keys() & {"answer", "reply"}) or "messages" in self.options.columns
        if "messages" in by_field or has_series or has_rounds or is_named:
            return
        column = find_transcript_column(self.file)
        if column:
            by_field["messages"] = [column]

    def _repeated_id(self, guessed: str, round_column: str) -> str:
        """Return the first id column in which a value repeats. A column with no repeats only numbers the rows.

        For example, `question_id` may count 1, 2, 3, 4 while `question` repeats in each round. Then `question` is the
        id.
        """
        if len({row.text(round_column) for row in self.rows}) == 1:
            return guessed
        for column in ("problem_id", *fields.TURN_FIELDS["problem_id"]):
            if self._is_free(column, "problem_id") and _has_repeated_values(self.rows, column):
                return column
        return guessed


def _stem(word: str) -> str:
    """Return "initial" for "initially", so that the two words match."""
    return word.removesuffix("ly")


def _is_score_of(column: str, stems: set[str], common: set[str]) -> bool:
    """Return whether a column's name is `correct` plus the words that mark one round.

    For the answers `model_initial_answer` and `model_final_answer`, the `common` words are model and answer. The first
    one's `stems` are then just initial, which fits `initially_correct` and `model_initial_is_correct`.
    """
    words = {_stem(word) for word in re.findall(r"[a-z]+|\d+", column)}
    return "correct" in words and "answer" not in words and words - common - {"is", "was", "correct"} == stems


def _has_repeated_values(rows: Sequence[FileRow], column: str) -> bool:
    return len({row.text(column) for row in rows}) < len(rows)
