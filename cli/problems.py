"""The command `problems`, which shows how a dataset is read."""

import json
from string import ascii_uppercase
from typing import Literal

from alphalaw.api.datasets import problem_as_row, read_dataset
from alphalaw.cli.flags import WorkspaceFlag, parse_pairs
from alphalaw.cli.terminal import print_data, print_error, print_line, print_paragraph, print_table
from alphalaw.datasets.dataset import Dataset
from alphalaw.datasets.problem import Problem
from alphalaw.report.table_formats.text import as_csv
from alphalaw.report.words import count_of

MAX_LISTED_PROBLEMS = 20
QUESTION_WIDTH = 48
ANSWER_WIDTH = 28


def problems(
    source: str,
    /,
    *,
    column: list[str] | None = None,
    answer_is: Literal["letter", "text", "index0", "index1"] | None = None,
    format: Literal["table", "csv", "json"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    """Print the problems that a study would get from a dataset.

    Args:
        source: A dataset's name, or the path of a file.
        column: Say which column holds a field, as in question=prompt. The fields are id, question, context, options,
            distractors, answer, domain and picture. You can give several.
        answer_is: Say whether the answer key is an option's letter, its text, or its position counted from 0 or from 1.
        format: A table shows the first few problems. CSV and JSON give all of them in full.
    """
    dataset = read_dataset(source, parse_pairs("--column", "FIELD=NAME", column), answer_is)
    if format == "table":
        _print_how_it_was_read(dataset)
        _print_first_problems(dataset)
        return
    for reason, count in dataset.skipped.items():
        print_error(f"{dataset.name}: skipped {count:,} rows: {reason}")
    if format == "json":
        _print_json(dataset)
    else:
        _print_csv(dataset)


def _print_json(dataset: Dataset) -> None:
    """Print an array with one problem on each line."""
    for index, problem in enumerate(dataset.problems):
        separator = ",\n" if index else "["
        print_data(separator + json.dumps(problem_as_row(problem)))
    print("]")


def _print_csv(dataset: Dataset) -> None:
    rows = [problem_as_row(problem) for problem in dataset.problems]
    print_data(as_csv(list(rows[0]), [list(row.values()) for row in rows]))


def _print_how_it_was_read(dataset: Dataset) -> None:
    layout = f", read as {dataset.layout}" if dataset.layout else ""
    print_paragraph(f"{dataset.name}: {count_of(len(dataset.problems), 'problem')}{layout}")
    for field, columns in dataset.read_from.items():
        _print_labelled(field, ", ".join(columns))
    if dataset.unused:
        _print_labelled("unused", ", ".join(dataset.unused))
    for reason, count in dataset.skipped.items():
        _print_labelled("skipped", f"{count_of(count, 'row')}: {reason}")


def _print_labelled(label: str, text: str) -> None:
    print_paragraph(text, prefix=f"  {label:12}")


def _print_first_problems(dataset: Dataset) -> None:
    """Print the first problem in full, and then a table of the first few."""
    first = dataset.problems[0]
    print_line(f"\n{first.question}")
    for letter, option in zip(ascii_uppercase, first.options, strict=False):
        print_line(f"{letter}. {option}")
    print_line(f"Key: {first.answer or 'none'}\n")

    rows = [_table_row(problem) for problem in dataset.problems[:MAX_LISTED_PROBLEMS]]
    print_table(["problem_id", "question", "options", "answer", "domain"], rows)
    n_unlisted = len(dataset.problems) - MAX_LISTED_PROBLEMS
    if n_unlisted > 0:
        print_line(f"... and {n_unlisted:,} more. Use --format csv or --format json to get every problem in full.")


def _table_row(problem: Problem) -> list[str]:
    options = str(len(problem.options)) if problem.options else "open"
    if problem.options and problem.is_ordered:
        options += ", ordered"
    question = _shorten(problem.question, QUESTION_WIDTH)
    return [problem.id, question, options, _shorten(problem.answer, ANSWER_WIDTH), problem.domain or ""]


def _shorten(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - len("...")] + "..."
