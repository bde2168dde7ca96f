"""`problems` and `import`."""

import json
import sys
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Literal

import alphalaw
from alphalaw.api import files as api
from alphalaw.cli.commands import WorkspaceFlag, pairs
from alphalaw.cli.terminal import paragraph, print_summary, print_table, printable, say
from alphalaw.errors import InputError
from alphalaw.report.writing.tables import as_csv
from alphalaw.workspace import Workspace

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
        print(printable(f"{dataset.name}: skipped {count:,} rows: {reason}"), file=sys.stderr)
    records = map(api.problem_record, dataset.problems)
    if format == "json":
        for place, record in enumerate(records):
            print(",\n" if place else "[", json.dumps(record), sep="", end="")
        return print("]")
    rows = [
        record | {"options": record["options"] and json.dumps(record["options"], ensure_ascii=False)}
        for record in records
    ]
    return print(as_csv(list(rows[0]), [tuple(row.values()) for row in rows]), end="")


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


def import_file(
    *files: str,
    name: str | None = None,
    column: list[str] | None = None,
    query: str | None = None,
    workspace: WorkspaceFlag = None,
) -> None:
    """
    Args:
        files: Logs: tables, chat JSONL, Inspect's .eval or .json, debates. Or one .zip from alphalaw bundle.
        name: The study's name; by default the stem of a single file, or log.
        column: FIELD=NAME, for fields such as problem_id, round, answer, correct_option, is_correct, agent, prior,
            verdict or posterior. NAME,NAME,... are rounds. Every file also has the columns filename and folder.
        query: In place of files, a DuckDB query whose columns are the fields.
    """
    if len(files) == 1 and Path(files[0]).suffix.lower() == ".zip":
        if column or query:
            raise InputError("--column is for a log, and so is --query; a bundle is restored as it is")
        return _restore(files[0], name, workspace)
    if bool(files) == (query is not None):
        raise InputError("give the files of a log, or --query SQL, which names its files itself")
    columns = pairs("--column", "FIELD=NAME", column)
    done = api.store_log(files or None, Workspace.at(workspace), name, columns, query)
    say(f"Imported {done.n_new} {done.unit} into study '{done.study}'; {done.n_held} were already there.")
    for note in done.notes:
        paragraph(note)
    api.publish_imports(Workspace.at(workspace))
    return print_summary(workspace, done.study)


def _restore(file: str, name: str | None, workspace: str | None) -> None:
    done = alphalaw.restore(file, workspace, name=name)
    say(f"Restored study '{done.study}': {done.n_new_trials} trials and {done.n_new_replies} replies are new here.")
    print_summary(workspace, done.study)
    if done.study_file:
        say(f"Study:  {done.study_file} (read it, then edit and run it to extend the study)")
