"""Turning the rows of a problem file into problems.

`dataset` gives a `ProblemReader` all the rows of one file. The first row shows the file's layout. Each row then
becomes a draft, has its options and its answer settled, and is added as a `Problem` or counted as skipped. Some
mistakes show only in the file as a whole, so they are checked after the last row.

A *draft* here is a `ProblemDraft`, the parts of a problem that are known so far.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from alphalaw.datasets import answer_keys
from alphalaw.datasets.answer_keys import ANSWER_IS_ADVICE, ANSWER_KINDS, FIRST_INDEX
from alphalaw.datasets.columns import USUAL_COLUMNS, ProblemColumns
from alphalaw.datasets.draft import BadRow, ProblemDraft, SkippedRow
from alphalaw.datasets.layouts import LAYOUTS, USERS_OWN, recognise_layout, split_into_questions
from alphalaw.datasets.option_order import must_keep_order
from alphalaw.datasets.options import are_letters, split_off_labels, split_question
from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import check_columns_exist, parse_column_choices, unused_columns
from alphalaw.tabular.headers import RequiredColumns, check_header
from alphalaw.tabular.rows import FileRow

MAX_PROBLEM_CHARACTERS = 200_000
ID_LENGTH = 12
"""The length of the id that is made from a problem's content, where its file gives none."""
LIKE_A_LETTER = re.compile(r"\(?([A-J]|[a-e])[).]?")
"""A key that is probably an option's letter. A later letter, such as x, more often answers an open question."""
ANY_CAPITAL = re.compile(r"\(?[A-Z]\)?")
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|[^\W\d_a-z]{3,12}(?:/0)?[!?]|#{2,})|Err:\d{3}")
"""Such as #REF! and #DIV/0!, in any language, and the #### of a column that is too narrow."""
OPTIONS_ADVICE = "Give them as a list named options or as columns A, B, ..., or use --column options=X,Y,Z."


@dataclass
class _SuspiciousKeys:
    """A count of the rows whose keys show one sign of being misread.

    For example, one open question may really have the answer "B". If most do, their options were overlooked.
    """

    n_rows: int = 0
    """The rows that could have shown the sign."""
    n_suspicious: int = 0
    """The rows that did."""
    first_error: InputError | None = None
    """The error to raise if there are too many, which names the first of them."""

    def add(self, error: InputError) -> None:
        """Count one more suspicious row."""
        self.n_suspicious += 1
        self.first_error = self.first_error or error


class ProblemReader:
    """Reads the problems of one file.

    Attributes:
        layout: The layout that the file was taken to have.
        has_no_key: Whether the file is read without an answer key.
        problems: The problems by id, in the file's order.
        skipped: The number of rows that were left out, by reason.
    """

    def __init__(
        self,
        columns: Mapping[str, str] | None,
        answer_is: str | None,
        *,
        needs_key: bool = True,
        has_no_key: bool = False,
    ) -> None:
        """Prepare to read a file.

        Args:
            columns: As for `dataset.load_dataset`.
            answer_is: As for `dataset.load_dataset`.
            needs_key: Whether an open question must have an answer key.
            has_no_key: Whether the file is known to have no column of keys, so that no problem has an answer.
        """
        if answer_is not in (None, *ANSWER_KINDS):
            raise InputError(f"--answer-is: {describe_unknown('kind of answer', answer_is, ANSWER_KINDS)}")
        self._chosen_columns = parse_column_choices(columns, USUAL_COLUMNS)
        self._answer_is = answer_is
        self._needs_key = needs_key
        self.has_no_key = has_no_key
        self._required_fields = ("question", "answer") if needs_key else ("question",)

        self.layout = USERS_OWN
        self.problems: dict[str, Problem] = {}
        self.skipped: Counter[str] = Counter()

        self._place_by_id: dict[str, str] = {}
        # The rows of a JSON file may differ in their columns, so each set of columns is assigned once.
        self._columns_by_names: dict[tuple[str, ...], ProblemColumns] = {}
        self._all_names: dict[str, str] = {}
        self._has_used_distractors = False
        self._keys_like_indices = _SuspiciousKeys()
        self._open_keys_like_letters = _SuspiciousKeys()

    @property
    def required_columns(self) -> RequiredColumns:
        """The columns that can hold each required field, by which the file's header is found."""
        required = {}
        for field in self._required_fields:
            if field in self._chosen_columns:
                required[field] = {self._chosen_columns[field]}
            else:
                in_benchmarks = [layout.columns[field] for layout in LAYOUTS if field in layout.columns]
                required[field] = {*USUAL_COLUMNS[field], *in_benchmarks}
        return required

    @property
    def read_from(self) -> dict[str, list[str]]:
        """The file's own names for the columns that each field was read from. A field with none is left out."""
        read_from = {}
        for field in USUAL_COLUMNS:
            plain_names = []
            for columns in self._columns_by_names.values():
                plain_names += columns.by_field[field]
                if field == "options":
                    plain_names += columns.option_by_label.values()
            names = [self._all_names.get(name, name) for name in plain_names if name]
            if names:
                read_from[field] = list(dict.fromkeys(names))
        return read_from

    @property
    def guessed_distractors(self) -> list[str]:
        """The columns that were guessed to hold distractors, and so turned open questions into multiple choice."""
        if "distractors" in self._chosen_columns or not self._has_used_distractors:
            return []
        return self.read_from.get("distractors", [])

    @property
    def unused(self) -> list[str]:
        """The file's own names for the columns that were not read."""
        used = set(self.layout.also_reads)
        for columns in self._columns_by_names.values():
            used |= columns.used
        return unused_columns(self._all_names, used)

    def read(self, name: str, file_rows: Iterable[FileRow]) -> None:
        """Read all the rows of the file into `problems` and `skipped`.

        Args:
            name: What messages call the file.
            file_rows: Its rows.

        Raises:
            InputError: If a row cannot be read, the keys seem to be misread, or no problem is left.
        """
        rows: list[FileRow] = []
        for file_row in file_rows:
            rows += split_into_questions(file_row)
        if not rows:
            raise InputError(f"{name} has no questions.")

        self._choose_layout(rows[0])
        for row in rows:
            try:
                self._add_problem(row, self._complete_draft(row))
            except BadRow as bad_row:
                if self.layout is USERS_OWN and not isinstance(bad_row, SkippedRow):
                    raise row.error(str(bad_row)) from None
                self.skipped[bad_row.reason] += 1
            except (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError) as error:
                # A layout's rules take the shape of its benchmark's cells for granted.
                raise row.error(f"this row does not have the layout of {self.layout.name} ({error!r}).") from None
        self._check_whole_file(name)

    def _choose_layout(self, first_row: FileRow) -> None:
        """Recognise the layout, decide which of its rules apply, and check that the required columns are there."""
        # A user who names the column of the key or of the options overrules the publisher's way of giving them.
        has_chosen_key_or_options = bool(self._chosen_columns.keys() & {"answer", "options", "distractors"})
        if has_chosen_key_or_options and "question" in self._chosen_columns:
            self.layout = USERS_OWN
        else:
            self.layout = recognise_layout(first_row)
        self._adapt = None if has_chosen_key_or_options else self.layout.adapt
        publishers_answer_is = None if has_chosen_key_or_options else self.layout.answer_is
        self._prefers_letters = publishers_answer_is == "letter"

        columns = self._columns_of(first_row)
        check_columns_exist(first_row.place, [columns.first["question"], columns.first["answer"]], first_row.names)
        if not all(columns.first[field] for field in self._required_fields):
            required = {field: columns.by_field[field] for field in self._required_fields}
            check_header(first_row.place, first_row.cells, required)

        # Some copies of a benchmark give letters where the publisher gave indices.
        is_key_a_number = answer_keys.parse_whole_number(first_row.text(columns.first["answer"])) is not None
        if is_key_a_number and publishers_answer_is in FIRST_INDEX:
            self._answer_is = self._answer_is or publishers_answer_is

    def _columns_of(self, row: FileRow) -> ProblemColumns:
        names = tuple(row.names)
        if names not in self._columns_by_names:
            self._columns_by_names[names] = ProblemColumns(row.names, self.layout.columns, self._chosen_columns)
            self._all_names |= row.names
        return self._columns_by_names[names]

    def _complete_draft(self, row: FileRow) -> ProblemDraft:
        """Return a row's draft, with its question as text, its final options and its answer."""
        columns = self._columns_of(row)
        draft = columns.start_draft(row)
        # A new draft has an answer only if its options were made from the key and a column of distractors.
        if draft.answer is not None:
            self._has_used_distractors = True
        if self._adapt:
            self._adapt(row, draft)

        if isinstance(draft.question, list | dict):
            raise row.error("the question must be text.")
        draft.question = as_text(draft.question)
        if len(draft.question) + len(draft.context) + sum(map(len, draft.options)) > MAX_PROBLEM_CHARACTERS:
            raise row.error(f"the problem is longer than the limit of {MAX_PROBLEM_CHARACTERS:,} characters.")

        if self.has_no_key and not as_text(draft.key):
            _remove_option_labels(draft, key="")
            draft.answer = ""
        elif not self._needs_key and not (draft.answer or draft.options or as_text(draft.key)):
            draft.answer = ""
        if draft.answer is None:
            draft.answer = self._read_key(row, draft, columns)
        if not draft.question:
            raise BadRow("the question is empty", "the question is empty. Fill it in, or delete the row.")
        # In a published benchmark, a problem with one damaged distractor can still be answered.
        options_to_check = draft.options if self.layout is USERS_OWN else []
        self._refuse_spreadsheet_errors(draft.answer, *options_to_check)
        return draft

    def _read_key(self, row: FileRow, draft: ProblemDraft, columns: ProblemColumns) -> str:
        """Settle the draft's options, and return the answer that its key means."""
        key = as_text(draft.key)
        if not key or isinstance(draft.key, dict):
            raise BadRow("has no answer", "the answer is missing.")
        self._refuse_spreadsheet_errors(draft.question, key)
        _remove_option_labels(draft, key)
        self._move_options_out_of_question(draft, key)

        # Those two steps set the answer if the key was the text of an option that they replaced.
        if draft.answer is not None:
            return draft.answer
        if draft.options:
            return self._read_option_key(row, draft, key)
        if key.lower() in ("true", "false"):
            draft.options = ["True", "False"]
            return key.capitalize()
        return self._read_open_key(row, draft, key, columns)

    def _refuse_spreadsheet_errors(self, *texts: str) -> None:
        if self._answer_is == "text":
            return
        error_value = next(filter(SPREADSHEET_ERROR.fullmatch, texts), None)
        if error_value:
            raise BadRow(
                "holds a spreadsheet's error value",
                f"'{error_value}' is a spreadsheet's error value. "
                "Correct the cell, or add --answer-is text if the value is meant.",
            )

    def _move_options_out_of_question(self, draft: ProblemDraft, key: str) -> None:
        """Treat choices listed in the question as its options, if the key names one or the row lists them again."""
        key_is_letter_or_index = self._answer_is != "text" and bool(self._answer_is or LIKE_A_LETTER.fullmatch(key))
        stem, listed_options = split_question(
            draft.question, within_lines=key_is_letter_or_index or bool(draft.options)
        )
        if not listed_options:
            return

        if not draft.options:
            are_the_options = bool(
                key_is_letter_or_index
                or answer_keys.options_with_text(key, listed_options)
                or ANY_CAPITAL.fullmatch(key)
            )
        elif are_letters(draft.options):
            # The row's own options are only "A", "B" and so on, and the question has their texts.
            are_the_options = len(listed_options) == len(draft.options)
            if are_the_options and key in draft.options:
                draft.answer = listed_options[draft.options.index(key)]
        else:
            are_the_options = listed_options == draft.options
        if are_the_options:
            draft.question = stem
            draft.options = listed_options

    def _read_option_key(self, row: FileRow, draft: ProblemDraft, key: str) -> str:
        """Return the option that the key names, and note if the key could also be another option's index."""
        answer = answer_keys.find_correct_option(
            row, draft, key, self._answer_is, prefers_letters=self._prefers_letters
        )
        self._keys_like_indices.n_rows += 1
        if self._answer_is or key in draft.labels:
            return answer

        number = answer_keys.parse_whole_number(key)
        # In JSON or Excel, the key "2" is meant as text and the key 2 may be an index. A number arrives as a subclass
        # of str, hence the exact test of its type. A CSV file, which has a delimiter, cannot tell the two apart.
        was_written_as_text = type(draft.key) is str and not row.delimiter
        if number is not None and 0 <= number <= len(draft.options) and not was_written_as_text:
            self._keys_like_indices.add(
                row.error(f"every answer could be an option's text or its number. {ANSWER_IS_ADVICE}")
            )
        return answer

    def _read_open_key(self, row: FileRow, draft: ProblemDraft, key: str, columns: ProblemColumns) -> str:
        """Return the answer to an open question, unless there are signs that its options were overlooked."""
        has_option_columns = columns.by_field["options"] or columns.option_by_label
        if self._answer_is not in (None, "text") and not has_option_columns:
            raise row.error(f"the answer is given as {self._answer_is}, but there are no options. {OPTIONS_ADVICE}")
        for column in columns.like_options:
            is_empty = not row.text(column).strip("[]")
            if column not in columns.used and not is_empty:
                raise row.error(
                    f"the column '{column}' is not read, but it seems to hold options. "
                    f"{OPTIONS_ADVICE} If there are none, add --column options="
                )

        is_published = self.layout is not USERS_OWN
        self._open_keys_like_letters.n_rows += 1
        if self._answer_is != "text" and LIKE_A_LETTER.fullmatch(key):
            if is_published and key.startswith("("):
                raise BadRow("its options are not in the question")
            self._open_keys_like_letters.add(
                row.error(
                    f"the answer '{key}' looks like an option's letter, but the row has no options. {OPTIONS_ADVICE} "
                    "If the letter itself is the answer, add --answer-is text."
                )
            )
        return answer_keys.read_open_key(row, draft, self._answer_is, is_published=is_published)

    def _add_problem(self, row: FileRow, draft: ProblemDraft) -> None:
        """Build the problem from a complete draft, and add it unless it repeats an earlier one."""
        question = f"{draft.context}\n\n{draft.question}" if draft.context else draft.question
        options = _distinct_options(draft)
        answer = draft.answer or ""
        if not answer and not self.has_no_key and (options or self._needs_key):
            raise BadRow("has no answer", "the answer is missing.")

        content = (question, options, answer) if options else (question, answer)
        problem = Problem(
            id=draft.id or digest(*content)[:ID_LENGTH],
            question=question,
            answer=answer,
            options=options,
            domain=draft.domain or None,
            is_ordered=must_keep_order(options) if draft.is_ordered is None else draft.is_ordered,
            grading=draft.grading,
            columns={name: as_text(cell) for name, cell in row.cells.items()},
        )
        if problem.id not in self.problems:
            self.problems[problem.id] = problem
            self._place_by_id[problem.id] = row.place
        elif self.problems[problem.id] == problem:
            self.skipped["repeats an earlier row"] += 1
        else:
            raise row.error(
                f"the id '{problem.id}' is already used for another problem, at {self._place_by_id[problem.id]}. "
                "Change one of them, or add --column id= to have the ids made from the problems' content."
            )

    def _check_whole_file(self, name: str) -> None:
        """Refuse a file that lacks a chosen column, whose keys seem to be misread, or that has no usable row."""
        for columns in self._columns_by_names.values():
            check_columns_exist(name, sorted(columns.used), self._all_names)

        indices = self._keys_like_indices
        if indices.first_error and indices.n_suspicious == indices.n_rows:
            raise indices.first_error
        letters = self._open_keys_like_letters
        if letters.first_error and letters.n_suspicious >= letters.n_rows / 2:
            raise letters.first_error

        if not self.problems:
            reasons = "; ".join(f"{reason} ({count})" for reason, count in self.skipped.items())
            raise InputError(f"{name} was read as {self.layout.name}, and every row is skipped: {reasons}.")


def _remove_option_labels(draft: ProblemDraft, key: str) -> None:
    """Take labels such as "A." off the options, since those labels would be wrong after a shuffle."""
    texts, labels = split_off_labels(draft.options)
    if not texts:
        return
    if key in draft.options:
        draft.answer = texts[draft.options.index(key)]
    draft.options = texts
    draft.labels = draft.labels or labels


def _distinct_options(draft: ProblemDraft) -> tuple[str, ...]:
    """Return the options without exact repeats, or raise BadRow if one is empty or their number is unusable."""
    options = tuple(dict.fromkeys(draft.options))
    # A data frame pads a short list of options with nan.
    if options and options[-1] == "nan" and draft.answer != "nan":
        options = options[:-1]
    if "" in options:
        raise BadRow("an option is empty", f"option {draft.options.index('') + 1} is empty.")
    if draft.options and not 2 <= len(options) <= len(LETTERS):
        raise BadRow(
            "has too few or too many options",
            f"the problem has {len(options)} distinct options, but it must have from 2 to {len(LETTERS)}.",
        )
    return options
