"""`show`."""

import json
import sys
import textwrap
from typing import Any

from alphalaw.api.results import Results
from alphalaw.cli.commands import WorkspaceFlag
from alphalaw.cli.terminal import say
from alphalaw.errors import InputError
from alphalaw.protocol.replies import choices
from alphalaw.report.conversations.reading import describe_reply
from alphalaw.sql import query
from alphalaw.store.results.table import CELL, TableRow

WITHOUT_AN_ID = 5
"""How many conversations a search prints, unless --limit says otherwise."""


def show(
    problem_id: str | None = None,
    /,
    *,
    study: str | None = None,
    model: str | None = None,
    dataset: str | None = None,
    elicitation: str | None = None,
    condition: str | None = None,
    text: str | None = None,
    gave_up: bool = False,
    mended: bool = False,
    fallback: bool = False,
    limit: int | None = None,
    workspace: WorkspaceFlag = None,
) -> None:
    """
    Args:
        problem_id: By default any problem that passes the filters.
        text: Only those that contain this text, in any case.
        gave_up: Only those in which a right answer was given up.
        mended: Only those in which a wrong answer was put right.
        fallback: Only those with an unusable reply.
        limit: By default all of one problem, or 5 of a search.
    """
    results = Results(workspace, study)
    cell: dict[str, Any] = {"model": model, "dataset": dataset, "elicitation": elicitation, "condition": condition}
    limit = WITHOUT_AN_ID if problem_id is None and limit is None else limit
    found = results.conversations(
        problem_id, **cell, text=text, gave_up=gave_up, mended=mended, fallback=fallback, limit=limit
    )

    def select(table: str) -> list[TableRow]:
        own = f"from {table} where problem_id = $problem_id order by all"
        names, rows = results.rows(query("problem_samples") if table == "samples" else own, {"problem_id": problem_id})
        records = (dict(zip(names, row, strict=True)) for row in rows)
        return [row for row in records if all(cell[name] in (None, row[name]) for name in cell if name in row)]

    questions = dict.fromkeys(f"{row['question']}\nanswer: {row['answer']}\n" for row in select("problems"))
    if not found and not questions:
        raise InputError(
            "no conversation matches"
            if problem_id is None
            else f"nothing is recorded for problem '{problem_id}'; "
            "list the ids with: alphalaw sql 'select distinct dataset, problem_id from revisions'"
        )
    samples = map(_sample, select("samples"))
    failures = (f"== {_label(row)}\nfailed at {row['stage']}: {row['cause']}\n" for row in select("failures"))
    skips = (f"== {_label(row)}\nskipped: {row['reason']}\n" for row in select("skips"))
    for part in (*questions, *samples, *found, *failures, *skips):
        say(str(part))
    if found and len(found) < (total := found[0].n_matching):
        print(f"Showing {len(found):,} of {total:,} conversations; --limit shows more.", file=sys.stderr)


def _label(row: TableRow) -> str:
    return " · ".join(row[name] for name in CELL.split() if name in row)


def _sample(sample: TableRow) -> str:
    listed = choices(json.loads(sample["reply"]))
    # The one request for several samples always holds the first ones.
    text = describe_reply(listed[sample["sample_index"] if len(listed) > sample["sample_index"] else 0])
    grade = "right" if sample["is_correct"] else "wrong"
    answer = "no answer" if sample["answer"] is None else f"{sample['answer']} ({grade})"
    return f"== {_label(sample)} · sample {sample['sample_index']}: {answer}\n{textwrap.indent(text, '    ')}\n"
