"""Each study's own copy of its problems, so that a worker needs no file and an edited file is noticed."""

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
HELD = f"select content, file_columns, place, spare from problems where {ONE_DATASET}"


def read_problem(content: str) -> Problem:
    given = json.loads(content)
    return Problem(**given | {"options": tuple(given["options"])})


def _drawn(content: str, columns: str | None, place: int, spare: str | None) -> DrawnProblem:
    problem = replace(read_problem(content), columns=json.loads(columns or "{}"))
    return DrawnProblem(problem, place, json.loads(spare or "[]"))


def studies_using(database: Database, datasets: set[str]) -> list[str]:
    """Those that have taken problems from any of these datasets."""
    found = database.run_for_values("select distinct study from datasets where dataset in", sorted(datasets))
    return [name for (name,) in found]


def drawn_problem(database: Database, study: str, dataset: str, id: str) -> DrawnProblem:
    return _drawn(*database.run(f"{HELD} and problem_id = ?", study, dataset, id)[0])


def _held(database: Database, study: str, dataset: str) -> Iterator[DrawnProblem]:
    return (_drawn(*row) for rows in database.chunks(HELD, study, dataset) for row in rows)


def stored_problems(database: Database, study: str, dataset: str) -> list[Problem]:
    return [drawn.problem for drawn in _held(database, study, dataset)]


def stored_problem_order(database: Database, study: str, dataset: str) -> list[str]:
    """Return the ids of the problems that a study has taken from a dataset, in the order in which it covers them."""
    longest_cell = f"select problem_ids from cells where {ONE_DATASET} order by n_planned desc limit 1"
    planned = json.loads(database.value(longest_cell, study, dataset) or "[]")
    held = database.run(
        f"select problem_id from problems where {ONE_DATASET} order by place, problem_id", study, dataset
    )
    return list(dict.fromkeys([*planned, *(problem_id for (problem_id,) in held)]))


def check_problems_are_unchanged(database: Database, study: str, dataset: Dataset) -> None:
    """Raise InputError unless the dataset still has every problem that the study took from it, as it was then."""
    for old in stored_problems(database, study, dataset.name):
        current = dataset.by_id.get(old.id)
        # A domain only labels a problem, so one that is read differently is no change to what was asked.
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
    database: Database, study: str, dataset: str, wanted: list[DrawnProblem], used: set[str]
) -> list[DrawnProblem]:
    """A problem keeps the place and the distractors that it was first given, and the columns that were used."""
    by_id = {drawn.problem.id: drawn for drawn in wanted}
    for old in _held(database, study, dataset):
        if (new := by_id.get(old.problem.id)) is None:
            continue
        before, now = old.problem.columns, new.problem.columns
        if edited := [name for name in used if before.get(name, now.get(name)) != now.get(name)]:
            raise InputError(
                f"the column '{min(edited)}' of problem '{old.problem.id}' in {dataset} has been edited since "
                f"study '{study}' took it; restore it or choose another --name"
            )
        by_id[old.problem.id] = DrawnProblem(
            replace(new.problem, columns=before | now), old.place, old.spare or new.spare
        )
    return list(by_id.values())


def store_snapshot(database: Database, study: str, dataset: Dataset, problems: list[DrawnProblem]) -> None:
    database.run(
        """insert into datasets (study, dataset, source, revision, n_problems, skipped) values (?, ?, ?, ?, ?, ?)
        on conflict (study, dataset) do update set source = excluded.source, revision = excluded.revision,
        n_problems = excluded.n_problems, skipped = excluded.skipped where datasets.revision <> excluded.revision""",
        *(study, dataset.name, dataset.source, dataset.revision, len(dataset.problems), json.dumps(dataset.skipped)),
    )
    database.run_many(
        """insert into problems (study, dataset, tick, problem_id, content, file_columns, place, spare)
        values (?, ?, ?, ?, ?, ?, ?, ?) on conflict (study, dataset, problem_id) do update set
        file_columns = excluded.file_columns, spare = coalesce(problems.spare, excluded.spare)""",
        [(study, dataset.name, database.tick, *_stored(drawn)) for drawn in problems],
    )
    _warn_of_secrets(dataset.name, problems)


def _warn_of_secrets(dataset: str, problems: list[DrawnProblem]) -> None:
    """A problem is stored and sent as it was written, since changing it would change the measurement."""
    redactor = current_redactor()
    for drawn in problems:
        text = repr(_stored(drawn))
        if redactor.redact_known(text) != text:
            log.warning(
                "problem '%s' of %s holds one of the keys in your environment. It is stored in the ledger and sent to "
                "the model as it was written, but is left out of the tables, the report and bundles",
                drawn.problem.id,
                dataset,
            )
            return


def _stored(drawn: DrawnProblem) -> tuple[object, ...]:
    problem = drawn.problem
    content = {each.name: getattr(problem, each.name) for each in fields(problem) if each.compare}
    spare = json.dumps(drawn.spare) if drawn.spare else None
    return problem.id, json.dumps(content), json.dumps(problem.columns), drawn.place, spare
