"""MMLU-Pro."""

from string import ascii_uppercase as LETTERS

from alphalaw.datasets.files import Row, as_text
from alphalaw.datasets.problem import Layout, Problem, SkipRow, multiple_choice

FILLER = "N/A"


def read(row: Row) -> Problem:
    if not isinstance(row.cells["options"], list):
        raise row.error("options must be a list")
    options, index = [as_text(option) for option in row.cells["options"]], int(row.text("answer_index"))
    if not 0 <= index < len(options) or options[index] == FILLER:
        raise SkipRow("the answer key names no option")
    if row.text("answer").upper() != LETTERS[index]:
        raise SkipRow("answer and answer_index disagree")
    real = [option for option in options if option != FILLER]
    return multiple_choice(
        row, row.text("question_id"), row.text("question"), real, options[index], row.text("category")
    )


LAYOUT = Layout(frozenset({"question_id", "question", "options", "answer", "answer_index"}), read)
