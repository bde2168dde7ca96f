"""A row on its way to being a problem, and the errors that stop it from becoming one.

`columns.ProblemColumns` starts a draft from a row's cells. A benchmark's layout may adjust it, and `reader` settles its
options and its answer, and then builds the `Problem`. A *cell* here is one value in a row of the file.
"""

from dataclasses import dataclass, field
from typing import Any

from alphalaw.datasets.problem import Grading
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.columns import plain_keys

NESTED_TYPES = frozenset({list, dict})


class BadRow(Exception):
    """Something is wrong with one row.

    In a user's own file this is an error. In a published benchmark, which the user cannot mend, the row is skipped.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.reason = reason
        """A short phrase under which skipped rows are counted. The error's own text has the detail."""


class SkippedRow(BadRow):
    """A row cannot be measured, for example because it needs a picture. It is skipped in the user's files too."""


@dataclass(slots=True)
class ProblemDraft:
    """The parts of a problem, as far as they are known."""

    id: str
    """The file's id for the problem, or the empty text."""
    question: Any
    """The question's cell, which the reader turns into text."""
    context: str
    """Any passages that go before the question."""
    key: Any
    """The answer key as the file gives it: a letter, an index, a text or a worked solution."""
    domain: str
    """The problem's subject, or the empty text."""
    options: list[str] = field(default_factory=list)
    """The options' texts. An open question has none."""
    labels: list[str] = field(default_factory=list)
    """The file's own labels for the options, in lower case, if it has any."""
    answer: str | None = None
    """The correct option's text or the open answer, once it has been worked out from the key."""
    is_ordered: bool | None = None
    """Whether the options must keep their order. None leaves that to be decided from their texts."""
    grading: Grading = "plain"
    """The rules by which an open answer is judged."""

    def set_options(self, cell: Any) -> None:
        """Take the options, and any labels, from a cell.

        The cell may have any of these shapes, also as text:

            ["yes", "no"]
            [{"label": "A", "text": "yes"}, {"label": "B", "text": "no"}]
            {"label": ["A", "B"], "text": ["yes", "no"]}
            {"A": "yes", "B": "no"}

        Raises:
            BadRow: If it has another shape.
        """
        labels, texts = _split_labels_and_texts(unpack_cell(cell))
        if not isinstance(texts, list) or not NESTED_TYPES.isdisjoint(map(type, texts)):
            raise BadRow(
                'options must be a list of texts such as ["yes", "no"], or columns A, B, ...',
                "the options cannot be read. "
                'Give them as a list of texts such as ["yes", "no"], or as columns A, B, ...',
            )
        self.options = list(map(as_text, texts))
        # In a table with columns A to E, a problem with only three options has two empty cells at the end.
        while self.options and not self.options[-1]:
            self.options.pop()
        if labels:
            self.labels = [as_text(label).lower() for label in labels][: len(self.options)]

    def set_distractors(self, answer: str, distractors: list[str]) -> None:
        """Make options of the correct answer and the wrong ones.

        Raises:
            SkippedRow: If the correct answer is among the wrong ones.
        """
        if answer in distractors:
            raise SkippedRow("the correct answer is also listed as incorrect")
        self.options = [answer, *filter(None, distractors)]
        self.answer = answer
        # The correct answer comes first here, so the options must always be shuffled.
        self.is_ordered = False


def _split_labels_and_texts(options: Any) -> tuple[Any, Any]:
    """Return the labels and the texts in one of the shapes that `ProblemDraft.set_options` lists."""
    if isinstance(options, list) and options and isinstance(options[0], dict):
        choices = [plain_keys(choice) for choice in options]
        return [choice.get("label") for choice in choices], [choice["text"] for choice in choices]
    if isinstance(options, dict):
        parallel_lists = plain_keys(options)
        if "text" in parallel_lists:
            return parallel_lists["label"], parallel_lists["text"]
        return list(options), list(options.values())
    return [], options
