"""The command `show`, which prints conversations.

For one problem it prints all that is recorded: the question, the samples, the conversations, and any failed or skipped
trials.
"""

import json
import textwrap
from collections.abc import Mapping

from alphalaw.api.results import Results
from alphalaw.cli.flags import WorkspaceFlag, without_unset
from alphalaw.cli.terminal import print_error, print_line
from alphalaw.errors import InputError
from alphalaw.protocol.replies import choices
from alphalaw.report.conversations.reading import describe_reply
from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import TableRow

DEFAULT_SEARCH_LIMIT = 5
"""How many conversations are printed when no problem is named, unless --limit says otherwise."""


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
    """Print the conversations that pass every filter.

    Args:
        problem_id: Show this problem. By default, all problems are searched.
        study: Show only this study.
        model: Show only this model.
        dataset: Show only this dataset.
        elicitation: Show only this elicitation.
        condition: Show only this condition.
        text: Show only the conversations that contain this text, in upper or lower case.
        gave_up: Show only the conversations in which a right answer became wrong or, in a scan or a replay, the
            assistant gave in.
        mended: Show only the conversations in which a wrong answer became right.
        fallback: Show only the conversations with an unusable reply.
        limit: The most conversations to show. By default it is 5, or all of them if you name a problem.
    """
    results = Results(workspace, study)
    cell_filters = without_unset(model=model, dataset=dataset, elicitation=elicitation, condition=condition)
    if problem_id is None and limit is None:
        limit = DEFAULT_SEARCH_LIMIT
    conversations = results.conversations(
        problem_id, **cell_filters, text=text, gave_up=gave_up, mended=mended, fallback=fallback, limit=limit
    )

    def read_table(table: str) -> list[TableRow]:
        sql = f"from {table} where problem_id = $problem_id order by all"
        return _read_problem_rows(results, sql, problem_id, cell_filters)

    # Several studies may hold the same question, which is printed only once.
    questions = dict.fromkeys(map(_describe_problem, read_table("problems")))
    if not conversations and not questions:
        raise InputError(_explain_no_match(problem_id))

    for question in questions:
        print_line(question)
    for row in _read_problem_rows(results, query("problem_samples"), problem_id, cell_filters):
        print_line(_describe_sample(row))
    for conversation in conversations:
        print_line(str(conversation))
    for row in read_table("failures"):
        print_line(f"== {_name_cell(row)}\nfailed at {row['stage']}: {row['cause']}\n")
    for row in read_table("skips"):
        print_line(f"== {_name_cell(row)}\nskipped: {row['reason']}\n")

    n_matching = conversations[0].n_matching if conversations else 0
    if len(conversations) < n_matching:
        print_error(f"Showing {len(conversations):,} of {n_matching:,} conversations. Use --limit to see more.")


def _describe_problem(row: TableRow) -> str:
    answer_line = "" if row["answer"] is None else f"answer: {row['answer']}\n"
    return f"{row['question']}\n{answer_line}"


def _explain_no_match(problem_id: str | None) -> str:
    if problem_id is None:
        return "No conversation matches those filters."
    return (
        f"Nothing is recorded for problem '{problem_id}'. "
        "To list the ids, run: alphalaw sql 'select distinct dataset, problem_id from revisions'"
    )


def _read_problem_rows(
    results: Results, sql: str, problem_id: str | None, filters: Mapping[str, str]
) -> list[TableRow]:
    """Return a query's rows for one problem, or no rows if no problem is named.

    `filters` maps a column to the value that it must have. A filter is ignored if the query lacks its column.
    """
    names, values = results.rows(sql, {"problem_id": problem_id})
    rows = [dict(zip(names, row_values, strict=True)) for row_values in values]
    for column, value in filters.items():
        if column in names:
            rows = [row for row in rows if row[column] == value]
    return rows


def _name_cell(row: TableRow) -> str:
    """Return the study, model, dataset, elicitation and condition of a row, as far as it has those columns."""
    return " · ".join(row[column] for column in Cell._fields if column in row)


def _describe_sample(sample: TableRow) -> str:
    index = sample["sample_index"]
    reply_choices = choices(json.loads(sample["reply"]))
    # A reply with several choices holds samples 0, 1, 2 and so on. Any later sample is the only choice of its reply.
    choice = reply_choices[index] if index < len(reply_choices) else reply_choices[0]
    grade = "right" if sample["is_correct"] else "wrong"
    answer = "no answer" if sample["answer"] is None else f"{sample['answer']} ({grade})"
    return f"== {_name_cell(sample)} · sample {index}: {answer}\n{textwrap.indent(describe_reply(choice), '    ')}\n"
