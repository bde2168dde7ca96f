"""How far a study has come: its finished trials, its samples and its failures.

A run records each of these as it goes, and a later run reads them to continue where the last one stopped.
A *record* is the JSON that the protocol wrote about a trial or a problem's samples. It names the calls that it used.
Functions that write must be called in a write transaction.
"""

import json
from dataclasses import dataclass
from typing import Literal

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import ONE_CELL, Cell, PlannedProblems
from alphalaw.store.ledger.study_rows import CALL_ID

TrialOutcome = Literal["done", "fallback", "skipped"]
"""How a trial ended: with usable replies, with a fallback, or without being run because it does not apply."""
ONE_TRIAL = f"{ONE_CELL} and problem_id = ?"
TRIAL_COLUMNS = "study, model, dataset, elicitation, condition, problem_id"
SAMPLING_RECORDS = "select record from samplings where study = ? and model = ? and dataset = ?"
"""Selects the records of samplings.

A *sampling* is one model's samples for one problem. All elicitations and conditions share it.
"""


@dataclass(frozen=True)
class StudyStatus:
    """A study's counts of trials and calls. Each imported revision or turn counts as one trial."""

    study: str
    """The study's name."""
    planned: int
    """Trials that any run has asked for."""
    done: int
    """Trials that were run to their end, including fallbacks."""
    fallback: int
    """Those of the done trials that had an unusable reply."""
    skipped: int
    """Trials that were not run because their condition does not apply to their problem."""
    failed: int
    """Trials whose last attempt ended in an error. The next run retries them."""
    calls: int
    """Replies that this study paid for."""
    spent_usd: float
    """The cost of those replies and of its charges."""
    unpriced_calls: int
    """Those of its replies whose cost is unknown."""


@dataclass(frozen=True)
class ModelProgress:
    """How far one model of a study has come."""

    study: str
    """The study's name."""
    model: str
    """The model, as the study names it."""
    n_planned: int
    """Trials that any run has asked for."""
    n_finished: int
    """Trials that are done or skipped."""
    cause: str | None
    """The most common cause of its failures, or None if it has none."""


@dataclass(frozen=True)
class FailureCause:
    """One error that has made trials of a model fail."""

    model: str
    """The model, as the study names it."""
    stage: str
    """The step of the protocol that failed: sample, prior, verify or posterior."""
    cause: str
    """The error's message."""
    n_problems: int
    """The number of problems that failed in this way."""


@dataclass(frozen=True)
class FinishedProblem:
    """A problem that a study has finished or imported, for one model and condition."""

    model: str
    """The model, as the study names it."""
    condition: str
    """The condition's name."""
    problem_id: str
    """The problem's id in its dataset."""
    is_usable: bool
    """Whether it was neither skipped nor a fallback."""


def study_statuses(database: Database) -> list[StudyStatus]:
    """Return the status of every study, oldest first."""
    return [StudyStatus(*row) for row in database.run_query("statuses")]


def model_progress(database: Database) -> list[ModelProgress]:
    """Return the progress of every measured model of every study."""
    return [ModelProgress(*row) for row in database.run_query("progress")]


def failure_causes(database: Database, study: str) -> list[FailureCause]:
    """Return the causes of a study's failures, the most common first."""
    return [FailureCause(*row) for row in database.run_query("failure_causes", study=study)]


def finished_problems(database: Database, study: str) -> list[FinishedProblem]:
    """Return the problems that a study has finished. Of an imported log, only the usable ones are listed."""
    return [
        FinishedProblem(model, condition, problem_id, bool(is_usable))
        for model, condition, problem_id, is_usable in database.run_query("finished_problems", study=study)
    ]


def unfinished_problems(database: Database, planned: PlannedProblems) -> PlannedProblems:
    """Return the planned problems that have no finished trial yet. Cells with none left are omitted."""
    unfinished = {}
    for cell, problem_ids in planned.items():
        rows = database.run(f"select problem_id from trials where {ONE_CELL}", *cell)
        finished_ids = {problem_id for (problem_id,) in rows}
        remaining_ids = [problem_id for problem_id in problem_ids if problem_id not in finished_ids]
        if remaining_ids:
            unfinished[cell] = remaining_ids
    return unfinished


def trial_records(database: Database, cell: Cell, problem_ids: list[str]) -> dict[str, str]:
    """Return the record of each of these problems whose trial is finished, as JSON text by problem id."""
    statement = f"select problem_id, record from trials where {ONE_CELL} and problem_id in"
    return dict(database.run_for_values(statement, problem_ids, *cell))


def call_ids_of(database: Database, planned: PlannedProblems) -> set[str]:
    """Return the ids of the calls that these problems' samples and finished trials were read from."""
    call_ids: set[str] = set()
    for cell, problem_ids in planned.items():
        sampling_rows = database.run_for_values(
            f"{SAMPLING_RECORDS} and problem_id in", problem_ids, cell.study, cell.model, cell.dataset
        )
        records = [record for (record,) in sampling_rows]
        records += trial_records(database, cell, problem_ids).values()
        for record in records:
            call_ids.update(CALL_ID.findall(record))
    return call_ids


def finish_trial(database: Database, cell: Cell, problem_id: str, outcome: TrialOutcome, record: Json) -> None:
    """Store a finished trial, and forget its earlier failures. A record that is already stored is kept."""
    values = (*cell, problem_id, outcome, json.dumps(record), database.tick)
    database.run(
        f"""insert into trials ({TRIAL_COLUMNS}, outcome, record, tick) values (?, ?, ?, ?, ?, ?, ?, ?, ?)
        on conflict do nothing""",
        *values,
    )
    database.run(f"delete from failures where {ONE_TRIAL}", *cell, problem_id)


def fail_trial(database: Database, cell: Cell, problem_id: str, stage: str, cause: str) -> None:
    """Store why a trial failed, in place of any earlier cause, unless another run has finished it."""
    database.run(f"delete from failures where {ONE_TRIAL}", *cell, problem_id)
    if not database.value(f"select 1 from trials where {ONE_TRIAL}", *cell, problem_id):
        insert = f"insert into failures ({TRIAL_COLUMNS}, stage, cause) values (?, ?, ?, ?, ?, ?, ?, ?)"
        database.run(insert, *cell, problem_id, stage, cause)


def stored_sampling(database: Database, cell: Cell, problem_id: str) -> Json | None:
    """Return the record of the samples that the cell's model wrote for a problem, or None if there are none yet."""
    text = database.value(f"{SAMPLING_RECORDS} and problem_id = ?", cell.study, cell.model, cell.dataset, problem_id)
    return None if text is None else dict(json.loads(text))


def finish_sampling(database: Database, cell: Cell, problem_id: str, record: Json) -> Json:
    """Store the record of a problem's samples, and return the one to use, which is the first that any run stored."""
    values = (cell.study, cell.model, cell.dataset, problem_id, json.dumps(record), database.tick)
    database.run(
        """insert into samplings (study, model, dataset, problem_id, record, tick)
        values (?, ?, ?, ?, ?, ?) on conflict do nothing""",
        *values,
    )
    return stored_sampling(database, cell, problem_id) or record
