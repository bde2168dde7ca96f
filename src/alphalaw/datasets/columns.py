"""Which column of a problem file holds what, and a row's cells gathered by that."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from string import ascii_lowercase as LETTERS
from typing import Any

from alphalaw.datasets.problem import Grading
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.columns import plain_keys, split_columns
from alphalaw.tabular.rows import FileRow

FIELDS = {
    "id": ("id",),
    "question": ("question", "question_stem", "question_text", "problem", "input", "prompt"),
    "context": ("passage", "context", "article", "paragraph", "story"),
    "options": ("options", "choices", "answer_choices", "endings"),
    "distractors": ("distractors", "incorrect_answers", "wrong_answers"),
    "answer": (
        *("answer", "answerkey", "answer_key", "correct_answer", "correct_option", "final_answer", "target"),
        *("answer_index", "answer_idx", "correct", "gold", "label", "cop"),
    ),
    "domain": ("domain",),
    "picture": ("picture", "image"),
}
"""Each field's usual columns. The first that a file has is read, and for the context all of them."""
ONE_OPTION = re.compile(r"(|op|opt|option|choice|answer|ans|ending|alternative)_?\(?([a-z]|\d\d?)[).]?")
ONE_DISTRACTOR = re.compile(r"(distractor|incorrect|wrong)(_?answer)?_?([a-z]|\d\d?)?")
LONE_WRONG_ANSWER = re.compile(r"(incorrect|wrong)(_?answer)?")
"""Such a column usually holds what a misleading source says, so alone it makes no options of an open question."""
NESTED = frozenset({list, dict})
LIKE_OPTIONS = re.compile(r"(choices?|options?|answers|alternatives|candidates)(_?[a-z0-9])?")


class Unusable(Exception):
    """A fault in one row. It is an error in a user's file, and is counted under `reason` in a published benchmark."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.reason = reason


class Skip(Unusable):
    """A row that cannot be measured, though nothing is wrong with it. It is counted in every file."""


@dataclass(slots=True)
class ProblemDraft:
    """A row on its way to being a problem."""

    id: str
    question: Any
    context: str
    key: Any
    """The answer as the file gives it."""
    domain: str
    options: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """The file's own names for the options, in lower case, if it has any."""
    answer: str | None = None
    """The correct option's text, once it is known."""
    is_ordered: bool | None = None
    """None where the options' texts decide."""
    grading: Grading = "plain"

    def set_options(self, cell: Any) -> None:
        """From a list of texts, a list of labelled texts, parallel lists, or an object from label to text."""
        labels: Iterable[Any] = ()
        cell = unpack_cell(cell)
        if isinstance(cell, list) and cell and isinstance(cell[0], dict):
            choices = [plain_keys(choice) for choice in cell]
            cell = {"label": [each.get("label") for each in choices], "text": [each["text"] for each in choices]}
        if isinstance(cell, dict):
            parallel = plain_keys(cell)
            labels, cell = (parallel["label"], parallel["text"]) if "text" in parallel else (cell, list(cell.values()))
        if not isinstance(cell, list) or not NESTED.isdisjoint(map(type, cell)):
            raise Unusable('options must be a list of texts such as ["yes", "no"], or columns A, B, ...')
        self.options = list(map(as_text, cell))
        while self.options and not self.options[-1]:
            self.options.pop()
        if labels:
            self.labels = [as_text(label).lower() for label in labels][: len(self.options)]

    def set_distractors(self, answer: str, distractors: list[str]) -> None:
        """The correct answer comes first here, so the order must never be shown."""
        self.options, self.answer, self.is_ordered = [answer, *filter(None, distractors)], answer, False
        if answer in distractors:
            raise Skip("the correct answer is also listed as incorrect")


class ProblemColumns:
    """The columns of each field, for rows that have the columns `names`."""

    def __init__(self, names: Mapping[str, str], preset: Mapping[str, str], chosen: Mapping[str, str]) -> None:
        given = {field: name for field, name in preset.items() if name in names or not name} | dict(chosen)
        self.of = {field: split_columns(name, names) for field, name in given.items()}
        free = [name for name in names if not any(name in taken for taken in self.of.values())]
        for name, usual in FIELDS.items():
            found = [column for column in usual if column in free]
            self.of.setdefault(name, found if name == "context" else found[:1])
        if "distractors" not in given:
            singles = [name for name in free if ONE_DISTRACTOR.fullmatch(name)]
            if self.of["distractors"] or not all(map(LONE_WRONG_ANSWER.fullmatch, singles)):
                self.of["distractors"] += singles
        self.by_label = {} if "options" in given else _option_columns(free)
        if len(self.of["options"]) > 1:
            self.by_label, self.of["options"] = dict(zip(LETTERS, self.of["options"], strict=False)), []
        self.first = {field: next(iter(columns), "") for field, columns in self.of.items()}
        self.used = {*self.by_label.values(), *(column for columns in self.of.values() for column in columns)}
        self.like_options = [] if "options" in given else [n for n in free if LIKE_OPTIONS.fullmatch(n)]

    def gather(self, row: FileRow) -> ProblemDraft:
        first = self.first
        if first["picture"] and row.text(first["picture"]).upper() not in ("", "NONE"):
            raise Skip("needs a picture")
        context = _passages(row, self.of["context"]) if first["context"] else ""
        id, domain = _scalar(row, first["id"]), _scalar(row, first["domain"])
        draft = ProblemDraft(id, row.get(first["question"]), context, row.get(first["answer"]), domain)
        listed = row.get(first["options"])
        if isinstance(draft.question, dict) and "stem" in (nested := plain_keys(draft.question)):
            draft.question, listed = nested["stem"], nested.get("choices", listed)
        if listed and (not isinstance(listed, str) or listed.strip()):
            draft.set_options(listed)
        elif self.by_label:
            draft.set_options({label: row.text(column) for label, column in self.by_label.items()})
        if not draft.options and self.of["distractors"] and as_text(draft.key):
            cells = (
                unpack_cell(row.get(name)) if name.endswith("s") else row.get(name) for name in self.of["distractors"]
            )
            wrong = [as_text(each) for cell in cells for each in (cell if isinstance(cell, list) else [cell])]
            if any(wrong):
                draft.set_distractors(as_text(draft.key), wrong)
        return draft


def _option_columns(names: list[str]) -> dict[str, str]:
    """The longest series such as A, B, C or option_1, option_2, by label."""
    families: dict[tuple[str, bool], dict[str, str]] = {}
    for name in names:
        if match := ONE_OPTION.fullmatch(name):
            families.setdefault((match[1], match[2].isdigit()), {})[match[2]] = name
    series = []
    for (_, is_numbered), family in families.items():
        labels = [str(number) for number in range("0" not in family, 100)] if is_numbered else list(LETTERS)
        if labels[0] in family and labels[1] in family:
            # A row of JSON may leave out an option in the middle, which is then refused as empty.
            last = max(n for n, label in enumerate(labels) if label in family and n <= len(family))
            series.append({label: family.get(label, "") for label in labels[: last + 1]})
    return max(series, key=len, default={})


def _scalar(row: FileRow, column: str) -> str:
    if not column:
        return ""
    if type(cell := row.get(column)) in NESTED:
        raise row.error(f"{row.names.get(column, column)} must be text")
    return as_text(cell)


def _passages(row: FileRow, columns: list[str]) -> str:
    texts: list[str] = []
    for column in columns:
        parts = cell if isinstance(cell := row.get(column), list) else [cell]
        if not NESTED.isdisjoint(map(type, parts)):
            raise row.error(
                f"{column} must be text. Name the text inside it with --column context={column}.NAME, "
                "or leave it out with --column context="
            )
        texts += map(as_text, parts)
    return "\n\n".join(filter(None, texts))
