"""Deciding which column of a problem file holds which field, and starting a draft from a row's cells.

A *draft* here is a `ProblemDraft`, the parts of a problem that are known so far. A *cell* is one value in a row.

`reader` builds one `ProblemColumns` for each set of columns that the file's rows have. All names here are plain names,
in lower case and with underscores: the column `Correct Answer` is `correct_answer`.
"""

import re
from collections.abc import Mapping
from string import ascii_lowercase as LETTERS

from alphalaw.datasets.draft import NESTED_TYPES, ProblemDraft, SkippedRow
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.columns import plain_keys, split_columns
from alphalaw.tabular.rows import FileRow

USUAL_COLUMNS = {
    "id": ("id",),
    "question": ("question", "question_stem", "question_text", "problem", "input", "prompt"),
    "context": ("passage", "context", "article", "paragraph", "story"),
    "options": ("options", "choices", "answer_choices", "endings"),
    "distractors": ("distractors", "incorrect_answers", "wrong_answers"),
    "answer": (
        "answer",
        "answerkey",
        "answer_key",
        "correct_answer",
        "correct_option",
        "final_answer",
        "target",
        "answer_index",
        "answer_idx",
        "correct",
        "gold",
        "label",
        "cop",
    ),
    "domain": ("domain",),
    "picture": ("picture", "image"),
}
"""The columns that usually hold each field. The first that a file has is read, and for the context all of them are."""

ONE_OPTION = re.compile(
    r"(?P<stem>|op|opt|option|choice|answer|ans|ending|alternative)_?\(?(?P<label>[a-z]|\d\d?)[).]?"
)
"""A column that holds a single option, such as `a`, `(b)`, `opc` or `option_1`."""
ONE_DISTRACTOR = re.compile(r"(distractor|incorrect|wrong)(_?answer)?_?([a-z]|\d\d?)?")
"""A column that holds a single wrong answer, such as `distractor1` or `incorrect_answer_2`."""
LONE_WRONG_ANSWER = re.compile(r"(incorrect|wrong)(_?answer)?")
"""An unnumbered column such as `wrong_answer`, which usually holds what a misleading source is to say.

Unless the file has other distractors too, it does not turn an open question into multiple choice.
"""
LIKE_OPTIONS = re.compile(r"(choices?|options?|answers|alternatives|candidates)(_?[a-z0-9])?")
"""A column whose name suggests options. The reader refuses to ask an open question while ignoring one."""
MAX_OPTION_NUMBER = 99


class ProblemColumns:
    """The columns of each field, for rows that all have the same columns.

    Attributes:
        by_field: The columns that each field is read from.
        first: Each field's first column, or the empty text if it has none.
        option_by_label: Where each option has a column of its own, those columns by the options' labels.
        used: Every column that is read.
        like_options: The columns whose names suggest options, unless the options' columns were specified.
    """

    def __init__(self, names: Mapping[str, str], from_layout: Mapping[str, str], from_user: Mapping[str, str]) -> None:
        """Assign columns to fields: the user's choice first, then the benchmark's, then the usual names.

        Args:
            names: The file's own name for each of the rows' columns, by its plain name.
            from_layout: The column of each field that the benchmark's layout names.
            from_user: The column of each field that the user named.
        """
        specified = {field: column for field, column in from_layout.items() if column in names}
        specified.update(from_user)
        self.by_field = {field: split_columns(column, names) for field, column in specified.items()}

        specified_columns = set().union(*self.by_field.values())
        unspecified_columns = [name for name in names if name not in specified_columns]
        for field, usual_columns in USUAL_COLUMNS.items():
            present = [column for column in usual_columns if column in unspecified_columns]
            self.by_field.setdefault(field, present if field == "context" else present[:1])

        if "distractors" not in specified:
            single_distractors = [name for name in unspecified_columns if ONE_DISTRACTOR.fullmatch(name)]
            has_real_distractor = any(not LONE_WRONG_ANSWER.fullmatch(name) for name in single_distractors)
            if self.by_field["distractors"] or has_real_distractor:
                self.by_field["distractors"] += single_distractors

        self.option_by_label: dict[str, str] = {}
        self.like_options: list[str] = []
        if "options" not in specified:
            self.option_by_label = _find_option_columns(unspecified_columns)
            self.like_options = [name for name in unspecified_columns if LIKE_OPTIONS.fullmatch(name)]
        elif len(self.by_field["options"]) > 1:
            self.option_by_label = dict(zip(LETTERS, self.by_field["options"], strict=False))
            self.by_field["options"] = []

        self.first = {field: columns[0] if columns else "" for field, columns in self.by_field.items()}
        self.used = set(self.option_by_label.values()).union(*self.by_field.values())

    def start_draft(self, row: FileRow) -> ProblemDraft:
        """Gather a row's cells into a draft. Its answer is still unknown, unless its options come from distractors.

        Raises:
            BadRow: If the row needs a picture, or its options cannot be read.
            InputError: If a cell that must be text is a list or an object.
        """
        first = self.first
        if first["picture"] and row.text(first["picture"]).upper() not in ("", "NONE"):
            raise SkippedRow("needs a picture")
        draft = ProblemDraft(
            context=_join_passages(row, self.by_field["context"]) if first["context"] else "",
            id=_read_scalar(row, first["id"]),
            domain=_read_scalar(row, first["domain"]),
            question=row.get(first["question"]),
            key=row.get(first["answer"]),
        )

        options = row.get(first["options"])
        if isinstance(draft.question, dict):
            # ARC's own files nest the question's text and its options in one object.
            parts = plain_keys(draft.question)
            if "stem" in parts:
                draft.question = parts["stem"]
                options = parts.get("choices", options)

        has_list_of_options = options.strip() if isinstance(options, str) else options
        if has_list_of_options:
            draft.set_options(options)
        elif self.option_by_label:
            draft.set_options({label: row.text(column) for label, column in self.option_by_label.items()})

        if not draft.options and self.by_field["distractors"] and as_text(draft.key):
            distractors = _read_distractors(row, self.by_field["distractors"])
            if any(distractors):
                draft.set_distractors(as_text(draft.key), distractors)
        return draft


def _find_option_columns(names: list[str]) -> dict[str, str]:
    """Return the longest series of columns such as a, b, c or option_1, option_2, by the options' labels."""
    # Columns belong together if they have the same stem, and are all numbered or all lettered.
    families: dict[tuple[str, bool], dict[str, str]] = {}
    for name in names:
        match = ONE_OPTION.fullmatch(name)
        if match:
            family = families.setdefault((match["stem"], match["label"].isdigit()), {})
            family[match["label"]] = name
    all_series = [_order_series(family, is_numbered) for (_, is_numbered), family in families.items()]
    return max(all_series, key=len, default={})


def _order_series(column_by_label: dict[str, str], is_numbered: bool) -> dict[str, str]:
    """Return the columns in the order of their labels, or none unless the labels begin a, b or 0, 1 or 1, 2."""
    if is_numbered:
        start = 0 if "0" in column_by_label else 1
        labels = [str(number) for number in range(start, MAX_OPTION_NUMBER + 1)]
    else:
        labels = list(LETTERS)
    if labels[0] not in column_by_label or labels[1] not in column_by_label:
        return {}
    # A row of JSON may have a, b and d. The missing c stays in the series, to be refused as an empty option.
    labels_with_one_gap = labels[: len(column_by_label) + 1]
    last = max(index for index, label in enumerate(labels_with_one_gap) if label in column_by_label)
    return {label: column_by_label.get(label, "") for label in labels[: last + 1]}


def _read_scalar(row: FileRow, column: str) -> str:
    """Return a cell's text, or "" if there is no column. Refuse a cell that holds a JSON list or object."""
    if not column:
        return ""
    cell = row.get(column)
    if type(cell) in NESTED_TYPES:
        raise row.error(f"the column {row.names.get(column, column)} must be text, but it holds a list or an object.")
    return as_text(cell)


def _read_distractors(row: FileRow, columns: list[str]) -> list[str]:
    """Return the wrong answers in these columns."""
    distractors: list[str] = []
    for column in columns:
        cell = row.get(column)
        # Only a column with a plural name holds a list. In another, "[1, 2]" is itself an answer.
        if column.endswith("s"):
            cell = unpack_cell(cell)
        distractors += map(as_text, cell if isinstance(cell, list) else [cell])
    return distractors


def _join_passages(row: FileRow, columns: list[str]) -> str:
    """Return the texts in these columns as paragraphs. A cell may hold one text or a list of them."""
    passages: list[str] = []
    for column in columns:
        cell = row.get(column)
        parts = cell if isinstance(cell, list) else [cell]
        if not NESTED_TYPES.isdisjoint(map(type, parts)):
            raise row.error(
                f"the column {column} must be text. Name the text inside it with --column context={column}.NAME, "
                "or leave it out with --column context="
            )
        passages += map(as_text, parts)
    return "\n\n".join(filter(None, passages))
