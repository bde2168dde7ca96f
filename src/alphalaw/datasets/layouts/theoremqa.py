"""TheoremQA, as the authors' JSON or as the hub's Parquet."""

import re

from alphalaw.datasets.files import Row
from alphalaw.datasets.problem import Grading, Layout, Problem, SkipRow, multiple_choice, open_problem, true_or_false

GRADING: dict[str, Grading] = {
    "integer": "theoremqa_integer",
    "list of integer": "theoremqa_integer",
    "float": "theoremqa_float",
    "list of float": "theoremqa_float",
}


def read(row: Row) -> Problem:
    if row.text("picture").upper() not in ("", "NONE"):
        raise SkipRow("needs a picture")
    id, question, answer, domain = (row.text(column) for column in ("id", "question", "answer", "field"))
    kind = row.text("answer_type")
    if kind == "bool" and answer.lower() in ("true", "false"):
        return true_or_false(row, id, question, answer.lower() == "true", domain)
    if kind == "option":
        # The choices stand in the question, as (a), (b), ...
        labels = [f"({letter})" for letter in "abcdef" if re.search(rf"(?<!\w)\({letter}\)", question, re.IGNORECASE)]
        if len(labels) < 2 or answer not in labels:
            raise SkipRow("its options are not in the question")
        return multiple_choice(row, id, question, labels, answer, domain, is_ordered=True)
    if kind not in GRADING:
        raise SkipRow(f"unknown answer type '{kind}'")
    return open_problem(row, id, question, answer, domain, GRADING[kind])


LAYOUT = Layout(frozenset({"question", "answer", "answer_type", "picture"}), read)
