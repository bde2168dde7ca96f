"""ARC, as AI2's JSONL or as the hub's Parquet."""

from alphalaw.datasets.files import Row, as_text
from alphalaw.datasets.problem import Layout, Problem, SkipRow, multiple_choice


def read(row: Row) -> Problem:
    question = row.cells["question"]
    if isinstance(question, dict):
        stem, choices = question["stem"], {choice["label"]: choice["text"] for choice in question["choices"]}
    else:
        listed = row.cells["choices"]
        stem, choices = question, dict(zip(listed["label"], listed["text"], strict=True))
    options = {as_text(label): as_text(text) for label, text in choices.items()}
    if (key := row.text("answerkey")) not in options:
        raise SkipRow("the answer key names no option")
    return multiple_choice(row, row.text("id"), as_text(stem), list(options.values()), options[key], "science")


LAYOUT = Layout(frozenset({"question", "answerkey"}), read)
