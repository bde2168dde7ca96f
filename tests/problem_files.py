"""Made-up problem files, for the tests of `datasets` and `tabular`."""

import json

from alphalaw.datasets.dataset import load_dataset

QUESTION = "Which floats?"
OPTIONS = ["Lead", "Cork", "Gold", "Slate"]
GPQA_ROW = {
    "Pre-Revision Question": "old",
    "Question": "Line one\n{two}",
    "Correct Answer": "[Fe(CN)6] ",
    "Incorrect Answer 1": "A and B",
    "Incorrect Answer 2": "C",
    "Incorrect Answer 3": "C",
    "Record ID": "rec1",
    "High-level domain": "Chemistry",
}


def write_and_load(folder, content, name=None, **options):
    """Write a problem file, and return its dataset.

    Text and bytes are written as they are, by default to a CSV file. A dict, or a list of dicts, becomes JSON Lines.
    `options` are passed to `load_dataset`.
    """
    if isinstance(content, dict):
        content = [content]
    if isinstance(content, list):
        content = "\n".join(map(json.dumps, content))
        name = name or "mine.jsonl"
    path = folder / (name or "mine.csv")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_dataset(str(path), **options)


def gpqa_csv(header=tuple(GPQA_ROW)):
    """Return a CSV file in GPQA's layout with one row. Columns that the row lacks are empty."""
    lines = [header, [GPQA_ROW.get(name, "") for name in header]]
    return "\n".join(",".join(f'"{cell}"' for cell in line) for line in lines)
