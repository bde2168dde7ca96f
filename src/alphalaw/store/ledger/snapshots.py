"""Each study's own copy, or snapshot, of its problems.

With it, a worker on another machine needs no dataset file, and an edit to the file is noticed when the study is run
again. A problem's row also keeps what was drawn for it: its place in the seeded order, and its spare distractors.
These are wrong answers that can be added when a condition asks for more candidates than the problem has. A
`DrawnProblem` is a problem together with its place and its spare distractors.
"""

import json
import logging
from collections.abc import Iterator
from dataclasses import fields, replace

from alphalaw.datasets.dataset import Dataset
from alphalaw.datasets.problem import Problem
from alphalaw.errors import InputError
from alphalaw.protocol.trial import DrawnProblem
from alphalaw.redaction import current_redactor
from alphalaw.store.ledger.database import Database

log = logging.getLogger("alphalaw")
ONE_DATASET = "study = ? and dataset = ?"
DRAWN_PROBLEMS = f"select content, file_columns, place, spare from problems where {ONE_DATASET}"


def read_problem(content: str) -> Problem:
    """Return the problem that a row's `content` holds as JSON. It lacks the file's other columns."""
    values = json.loads(content)
    values["options"] = tuple(values["options"])
    return Problem(**values)


def studies_using(database: Database, datasets: set[str]) -> list[str]:
    """Return the studies that have taken problems from any of these datasets."""
    rows = database.run_for_values("select distinct study from datasets where dataset in", sorted(datasets))
    return [study for (study,) in rows]


def drawn_problem(database: Database, study: str, dataset: str, problem_id: str) -> DrawnProblem:
    """Return one problem as a study holds it."""
    row = database.run(f"{DRAWN_PROBLEMS} and problem_id = ?", study, dataset, problem_id)[0]
    return _parse_row(*row)


def problem_at(database: Database, study: str, dataset: str, place: int) -> DrawnProblem | None:
    """Return the problem that has this place in a study's order, or None if there is none."""
    rows = database.run(f"{DRAWN_PROBLEMS} and place = ? order by problem_id limit 1", study, dataset, place)
    return _parse_row(*rows[0]) if rows else None


def stored_problems(database: Database, study: str, dataset: str) -> list[Problem]:
    """Return the problems that a study has taken from a dataset."""
    return [drawn.problem for drawn in read_snapshot(database, study, dataset)]


def stored_problem_order(database: Database, study: str, dataset: str) -> list[str]:
    """Return the ids of the problems that a study has taken from a dataset, in the order in which it covers them."""
    largest_cell = f"select problem_ids from cells where {ONE_DATASET} order by n_planned desc limit 1"
    planned_ids = json.loads(database.value(largest_cell, study, dataset) or "[]")
    by_place = f"select problem_id from problems where {ONE_DATASET} order by place, problem_id"
    stored_ids = [problem_id for (problem_id,) in database.run(by_place, study, dataset)]
    return list(dict.fromkeys([*planned_ids, *stored_ids]))


def check_problems_are_unchanged(database: Database, study: str, dataset: Dataset) -> None:
    """Raise InputError unless the dataset still has every problem that the study took from it, as it was then."""
    for old in stored_problems(database, study, dataset.name):
        current = dataset.by_id.get(old.id)
        # The domain is the problem's subject, such as "physics". A different domain does not change what was asked.
        if current is not None and replace(current, domain=old.domain) == old:
            continue
        problem = f"Problem '{old.id}' of {dataset.name} ({old.question[:60]!r})"
        revision = database.value(f"select revision from datasets where {ONE_DATASET}", study, dataset.name)
        if revision != dataset.revision:
            raise InputError(
                f"{problem} has been edited or removed since study '{study}' took it. "
                "Restore it, or choose another --name."
            )
        raise InputError(
            f"{problem} is now read differently from when study '{study}' took it, though the file has not changed. "
            "It was read with another --column or --answer-is, or by an earlier version of alphalaw. You can still "
            "analyse the study's results. Check the reading with `alphalaw problems`, and choose another --name to "
            "measure more."
        )


def merge_with_stored(
    database: Database, study: str, dataset: str, problems: list[DrawnProblem], used_columns: set[str]
) -> list[DrawnProblem]:
    """Return a run's problems, each with the place and the distractors that the study first gave it.

    Args:
        database: The ledger.
        study: The study's name.
        dataset: The dataset's name.
        problems: The problems as this run has read and drawn them.
        used_columns: The columns of the file that the study's templates and verifiers read.

    Raises:
        InputError: If one of those columns has been edited since the study took the problem.
    """
    by_id = {drawn.problem.id: drawn for drawn in problems}
    for old in read_snapshot(database, study, dataset):
        new = by_id.get(old.problem.id)
        if new is None:
            continue
        old_columns = old.problem.columns
        new_columns = new.problem.columns
        edited = [name for name in used_columns & set(old_columns) if old_columns[name] != new_columns.get(name)]
        if edited:
            raise InputError(
                f"The column '{min(edited)}' of problem '{old.problem.id}' in {dataset} has been edited since study "
                f"'{study}' took it. Restore it, or choose another --name."
            )
        problem = replace(new.problem, columns=old_columns | new_columns)
        by_id[problem.id] = DrawnProblem(problem, old.place, old.spare or new.spare)
    return list(by_id.values())


def store_snapshot(database: Database, study: str, dataset: Dataset, problems: list[DrawnProblem]) -> None:
    """Store where a dataset came from, and the problems that a run takes from it. Call it in a write transaction.

    A problem that is stored already keeps its content, its place and any distractors.
    """
    skipped = json.dumps(dataset.skipped)
    dataset_row = (study, dataset.name, dataset.source, dataset.revision, len(dataset.problems), skipped)
    database.run(
        """insert into datasets (study, dataset, source, revision, n_problems, skipped) values (?, ?, ?, ?, ?, ?)
        on conflict (study, dataset) do update set source = excluded.source, revision = excluded.revision,
        n_problems = excluded.n_problems, skipped = excluded.skipped where datasets.revision <> excluded.revision""",
        *dataset_row,
    )
    database.run_many(
        """insert into problems (study, dataset, tick, problem_id, content, file_columns, place, spare)
        values (?, ?, ?, ?, ?, ?, ?, ?) on conflict (study, dataset, problem_id) do update set
        file_columns = excluded.file_columns, spare = coalesce(problems.spare, excluded.spare)""",
        [(study, dataset.name, database.tick, *_as_row(drawn)) for drawn in problems],
    )
    _warn_of_secrets(dataset.name, problems)


def _warn_of_secrets(dataset: str, problems: list[DrawnProblem]) -> None:
    """Warn once if a problem holds one of the user's API keys. Removing it would change the measurement."""
    redactor = current_redactor()
    for drawn in problems:
        text = repr(_as_row(drawn))
        if redactor.redact_known(text) != text:
            log.warning(
                "Problem '%s' of %s contains one of the API keys in your environment. The problem is stored in the "
                "ledger and sent to the model as it was written, but the API key is left out of the tables, the "
                "report and bundles. Remove it from the dataset if it is there by mistake.",
                drawn.problem.id,
                dataset,
            )
            return


def read_snapshot(database: Database, study: str, dataset: str) -> Iterator[DrawnProblem]:
    """Yield the problems that a study has taken from a dataset, with their columns and places."""
    for chunk in database.chunks(DRAWN_PROBLEMS, study, dataset):
        for row in chunk:
            yield _parse_row(*row)


def _parse_row(content: str, file_columns: str | None, place: int, spare: str | None) -> DrawnProblem:
    problem = replace(read_problem(content), columns=json.loads(file_columns or "{}"))
    return DrawnProblem(problem, place, json.loads(spare or "[]"))


def _as_row(drawn: DrawnProblem) -> tuple[object, ...]:
    """Return the values of the columns problem_id, content, file_columns, place and spare."""
    problem = drawn.problem
    # The content is the fields that make two problems equal, which leaves out the file's other columns.
    content = {field.name: getattr(problem, field.name) for field in fields(problem) if field.compare}
    spare = json.dumps(drawn.spare) if drawn.spare else None
    return problem.id, json.dumps(content), json.dumps(problem.columns), drawn.place, spare
