"""From the rows of a problem file to its problems."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from string import ascii_uppercase as LETTERS

from alphalaw.datasets import answer_keys
from alphalaw.datasets.columns import FIELDS, ProblemColumns, ProblemDraft, Skip, Unusable
from alphalaw.datasets.layouts import LAYOUTS, OWN, layout_of, one_question_each
from alphalaw.datasets.options import are_letters, must_keep_order, split_question, without_labels
from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import check_columns_exist, parse_column_choices, unused_columns
from alphalaw.tabular.headers import RequiredColumns, check_header
from alphalaw.tabular.rows import FileRow

MAX_CHARACTERS = 200_000
LIKE_A_LETTER = re.compile(r"\(?([A-J]|[a-e])[).]?")
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|[^\W\d_a-z]{3,12}(?:/0)?[!?]|#{2,})|Err:\d{3}")
"""Such as #REF! and #DIV/0!, in any language, and the #### of a column that is too narrow."""
NAME_OPTIONS = "give the choices as a list named options or as columns A, B, ..., or use --column options=X,Y,Z"


class ProblemReader:
    """Reads one file. Some faults show only in the file as a whole, and are refused after its last row."""

    def __init__(self, columns: Mapping[str, str] | None, answer_is: str | None, needs_key: bool = True) -> None:
        """Without `needs_key`, as under a grader, an open problem may have no answer."""
        if answer_is not in (None, *answer_keys.ANSWER_KINDS):
            raise InputError(f"--answer-is: {describe_unknown('kind of answer', answer_is, answer_keys.ANSWER_KINDS)}")
        self._chosen, self._answer_is = parse_column_choices(columns, FIELDS), answer_is
        self._required = ("question", "answer") if needs_key else ("question",)
        self.layout = OWN
        self.problems: dict[str, Problem] = {}
        self._places: dict[str, str] = {}
        """Where in the file each problem first stands, by id."""
        self.skipped: Counter[str] = Counter()
        self._columns: dict[tuple[str, ...], ProblemColumns] = {}
        self._names: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._first_doubt: dict[str, InputError] = {}

    @property
    def wanted(self) -> RequiredColumns:
        """The columns by which a header is known."""
        usual = {
            field: {*FIELDS[field], *(layout.columns[field] for layout in LAYOUTS if field in layout.columns)}
            for field in self._required
        }
        return {field: {self._chosen[field]} if field in self._chosen else names for field, names in usual.items()}

    @property
    def read_from(self) -> dict[str, list[str]]:
        """The file's columns for each field that it has."""
        found: dict[str, dict[str, None]] = {field: {} for field in FIELDS}
        for columns in self._columns.values():
            for field, names in (*columns.of.items(), ("options", columns.by_label.values())):
                found[field] |= dict.fromkeys(self._names.get(name, name) for name in names if name)
        return {field: list(names) for field, names in found.items() if names}

    @property
    def guessed_distractors(self) -> list[str]:
        """The columns that made multiple choice of questions without options, though the user did not name them."""
        if "distractors" in self._chosen or not self._counts["from distractors"]:
            return []
        return self.read_from.get("distractors", [])

    @property
    def unused(self) -> list[str]:
        used = {name for columns in self._columns.values() for name in columns.used}
        return unused_columns(self._names, used | set(self.layout.also_reads.split()))

    def read(self, name: str, given: Iterable[FileRow]) -> None:
        rows = [question for row in given for question in one_question_each(row)]
        if not rows:
            raise InputError(f"{name}: has no questions")
        self._begin(rows[0])
        for row in rows:
            try:
                self._add(row, self._draft(row))
            except Unusable as fault:
                if self.layout is OWN and not isinstance(fault, Skip):
                    raise row.error(str(fault)) from None
                self.skipped[fault.reason] += 1
            except (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError) as error:
                raise row.error(f"does not have the layout of {self.layout.name} ({error!r})") from None
        self._check_whole(name)

    def _begin(self, first: FileRow) -> None:
        layout = layout_of(first)
        # A user who names the key or the options, or says how to read them, overrules the publisher's way.
        is_overruled = self._chosen.keys() & {"answer", "options", "distractors"}
        self.layout = OWN if is_overruled and "question" in self._chosen else layout
        self._adapt = None if is_overruled else self.layout.adapt
        self._prefers_letters = not is_overruled and self.layout.answer_is == "letter"
        columns = self._columns_of(first)
        check_columns_exist(first.place, [columns.first["question"], columns.first["answer"]], first.names)
        if not all(columns.first[field] for field in self._required):
            check_header(first.place, first.cells, {field: columns.of[field] for field in self._required})
        is_numbered = answer_keys.whole_number(first.text(columns.first["answer"])) is not None
        if is_numbered and not is_overruled and self.layout.answer_is in ("index0", "index1"):
            self._answer_is = self._answer_is or self.layout.answer_is

    def _columns_of(self, row: FileRow) -> ProblemColumns:
        if (names := tuple(row.names)) not in self._columns:
            self._columns[names] = ProblemColumns(row.names, self.layout.columns, self._chosen)
            self._names |= row.names
        return self._columns[names]

    def _draft(self, row: FileRow) -> ProblemDraft:
        columns = self._columns_of(row)
        draft = columns.gather(row)
        # Only distractors settle the answer this early.
        self._counts["from distractors"] += draft.answer is not None
        if self._adapt:
            self._adapt(row, draft)
        if isinstance(draft.question, list | dict):
            raise row.error("the question must be text")
        draft.question = as_text(draft.question)
        if len(draft.question) + len(draft.context) + sum(map(len, draft.options)) > MAX_CHARACTERS:
            raise row.error(f"the problem is longer than the limit of {MAX_CHARACTERS:,} characters")
        if "answer" not in self._required and not (draft.answer or draft.options or as_text(draft.key)):
            draft.answer = ""
        if draft.answer is None:
            key = as_text(draft.key)
            if not key or isinstance(draft.key, dict):
                raise Unusable("has no answer", "the answer is missing")
            self._refuse_spreadsheet_errors(draft.question, key)
            self._take_off_labels(draft, key)
            self._take_out_of_question(draft, key)
            draft.answer = self._option(row, draft, key) if draft.options else self._open(row, draft, key, columns)
        if not draft.question:
            raise Unusable("the question is empty")
        # In a published benchmark, a problem with one damaged distractor can still be answered.
        self._refuse_spreadsheet_errors(draft.answer, *(draft.options if self.layout is OWN else ()))
        return draft

    def _refuse_spreadsheet_errors(self, *texts: str) -> None:
        if self._answer_is != "text" and (found := next(filter(SPREADSHEET_ERROR.fullmatch, texts), None)):
            raise Unusable(
                "holds a spreadsheet's error value",
                f"'{found}' is a spreadsheet's error value; mend the cell. If it is meant, add --answer-is text",
            )

    def _take_off_labels(self, draft: ProblemDraft, key: str) -> None:
        """Shuffled options must not carry the labels of their old places."""
        texts, labels = without_labels(draft.options)
        if texts:
            if key in draft.options:
                draft.answer = texts[draft.options.index(key)]
            draft.options, draft.labels = texts, draft.labels or labels

    def _take_out_of_question(self, draft: ProblemDraft, key: str) -> None:
        """A list in the question holds the options if the key names one of them, or if they are listed again."""
        is_by_place = self._answer_is != "text" and bool(self._answer_is or LIKE_A_LETTER.fullmatch(key))
        stem, inside = split_question(draft.question, within_lines=is_by_place or bool(draft.options))
        if not inside:
            return
        if not draft.options:
            if is_by_place or answer_keys.options_with_text(key, inside) or re.fullmatch(r"\(?[A-Z]\)?", key):
                draft.question, draft.options = stem, inside
        elif inside == draft.options or (len(inside) == len(draft.options) and are_letters(draft.options)):
            if are_letters(draft.options) and key in draft.options:
                draft.answer = inside[draft.options.index(key)]
            draft.question, draft.options = stem, inside

    def _option(self, row: FileRow, draft: ProblemDraft, key: str) -> str:
        if draft.answer is not None:
            return draft.answer
        answer = answer_keys.correct_option(row, draft, key, self._answer_is, self._prefers_letters)
        self._counts["with options"] += 1
        number = None if self._answer_is or key in draft.labels else answer_keys.whole_number(key)
        is_quoted = type(draft.key) is str and not row.delimiter
        if number is not None and 0 <= number <= len(draft.options) and not is_quoted:
            self._doubt(row, "index", f"every answer could be an option's text or its number; {answer_keys.SAY_WHICH}")
        return answer

    def _open(self, row: FileRow, draft: ProblemDraft, key: str, columns: ProblemColumns) -> str:
        if key.lower() in ("true", "false"):
            draft.options = ["True", "False"]
            return key.capitalize()
        if self._answer_is in ("letter", "index0", "index1") and not (columns.of["options"] or columns.by_label):
            raise row.error(f"the answer is given as {self._answer_is}, but there are no options; {NAME_OPTIONS}")
        if stray := [name for name in columns.like_options if name not in columns.used and row.text(name).strip("[]")]:
            raise row.error(
                f"'{stray[0]}' is not read; {NAME_OPTIONS}, or say that there are none with --column options="
            )
        self._counts["open"] += 1
        if self._answer_is != "text" and LIKE_A_LETTER.fullmatch(key):
            if self.layout is not OWN and key.startswith("("):
                raise Unusable("its options are not in the question")
            self._doubt(
                row,
                "letter",
                f"the answer '{key}' looks like an option's letter, but the row has no options; {NAME_OPTIONS}. "
                "If the letter itself is the answer, add --answer-is text",
            )
        return answer_keys.open_key(row, draft, self._answer_is, is_published=self.layout is not OWN)

    def _doubt(self, row: FileRow, kind: str, message: str) -> None:
        self._counts[kind] += 1
        self._first_doubt.setdefault(kind, row.error(message))

    def _add(self, row: FileRow, draft: ProblemDraft) -> None:
        """Exact repeats among the options are merged. A last option 'nan' is a data frame's padding."""
        question = f"{draft.context}\n\n{draft.question}" if draft.context else draft.question
        options = tuple(dict.fromkeys(draft.options))
        if options and options[-1] == "nan" != draft.answer:
            options = options[:-1]
        if "" in options:
            raise Unusable("an option is empty", f"option {draft.options.index('') + 1} is empty")
        if draft.options and not 2 <= len(options) <= len(LETTERS):
            allowed = f"from 2 to {len(LETTERS)} are allowed"
            raise Unusable("has too few or too many options", f"has {len(options)} distinct options; {allowed}")
        if draft.answer is None or (not draft.answer and (options or "answer" in self._required)):
            raise Unusable("has no answer", "the answer is missing")
        id = draft.id or (digest(question, options, draft.answer) if options else digest(question, draft.answer))[:12]
        is_ordered = must_keep_order(options) if draft.is_ordered is None else draft.is_ordered
        columns = {name: as_text(cell) for name, cell in row.cells.items()}
        problem = Problem(
            id, question, draft.answer, options, draft.domain or None, is_ordered, draft.grading, columns=columns
        )
        if id not in self.problems:
            self.problems[id], self._places[id] = problem, row.place
        elif self.problems[id] == problem:
            self.skipped["repeats an earlier row"] += 1
        else:
            raise row.error(
                f"the id '{id}' is already used for another problem, at {self._places[id]}. "
                "With --column id= the ids are made from the content"
            )

    def _check_whole(self, name: str) -> None:
        named = [column for columns in self._columns.values() for column in sorted(columns.used)]
        check_columns_exist(name, named, self._names)
        if 0 < self._counts["index"] == self._counts["with options"]:
            raise self._first_doubt["index"]
        if 0 < 2 * self._counts["letter"] >= self._counts["open"]:
            raise self._first_doubt["letter"]
        if not self.problems:
            reasons = "; ".join(f"{reason} ({count})" for reason, count in self.skipped.items())
            raise InputError(f"{name}: read as {self.layout.name}, every row is skipped: {reasons}")
