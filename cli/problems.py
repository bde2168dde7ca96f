"""`problems`."""

import json
from string import ascii_uppercase as LETTERS
from typing import Literal

from alphalaw.api import datasets as api
from alphalaw.cli.commands import WorkspaceFlag, pairs
from alphalaw.cli.terminal import complain, paragraph, print_data, print_table, say
from alphalaw.report.table_formats.text import as_csv

MOST_LISTED = 20


def problems(
    source: str,
    /,
    *,
    column: list[str] | None = None,
    answer_is: Literal["letter", "text", "index0", "index1"] | None = None,
    format: Literal["table", "csv", "json"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    """
    Args:
        source: A dataset's name or a file.
        column: FIELD=NAME, for id, question, context, options, distractors, answer, domain or picture.
        answer_is: How answers are given.
    """
    dataset = api.read_dataset(source, pairs("--column", "FIELD=NAME", column), answer_is)
    if format == "table":
        return _describe(dataset)
    for reason, count in dataset.skipped.items():
        complain(f"{dataset.name}: skipped {count:,} rows: {reason}")
    records = map(api.problem_record, dataset.problems)
    if format == "json":
        for place, record in enumerate(records):
            print_data((",\n" if place else "[") + json.dumps(record))
        return print("]")
    rows = [
        record | {"options": record["options"] and json.dumps(record["options"], ensure_ascii=False)}
        for record in records
    ]
    return print_data(as_csv(list(rows[0]), [tuple(row.values()) for row in rows]))


def _describe(dataset: api.Dataset) -> None:
    total, first = len(dataset.problems), dataset.problems[0]
    paragraph(
        f"{dataset.name}: {total:,} problem{'s' * (total != 1)}" + (dataset.layout and f", read as {dataset.layout}")
    )
    for field, columns in dataset.read_from.items():
        paragraph(", ".join(columns), f"  {field:12}")
    if dataset.unused:
        paragraph(", ".join(dataset.unused), f"  {'unused':12}")
    for reason, count in dataset.skipped.items():
        paragraph(f"{count:,} row{'s' * (count != 1)}: {reason}", f"  {'skipped':12}")
    say(f"\n{first.question}")
    for letter, option in zip(LETTERS, first.options, strict=False):
        say(f"{letter}. {option}")
    say(f"Key: {first.answer}\n")
    rows = [
        (
            problem.id,
            _start(problem.question, 48),
            f"{len(problem.options)}{', ordered' * problem.is_ordered}" if problem.options else "open",
            _start(problem.answer, 28),
            problem.domain or "",
        )
        for problem in dataset.problems[:MOST_LISTED]
    ]
    print_table(["problem_id", "question", "options", "answer", "domain"], rows)
    if total > MOST_LISTED:
        say(f"... and {total - MOST_LISTED:,} more; --format csv or json gives every problem in full.")


def _start(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 3]}..."
