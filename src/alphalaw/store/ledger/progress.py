"""How far a study has come: finished samplings and trials, and failures."""

import json
from dataclasses import dataclass
from typing import Literal

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import ONE_CELL, Cell, PlannedProblems
from alphalaw.store.ledger.study_rows import CALL_ID

TrialOutcome = Literal["done", "fallback", "skipped"]
ONE_TRIAL = f"{ONE_CELL} and problem_id = ?"
TRIAL_COLUMNS = "study, model, dataset, elicitation, condition, problem_id"


@dataclass(frozen=True)
class StudyStatus:
    """Counts of trials; an imported revision counts as one."""

    study: str
    planned: int
    done: int
    """Fallbacks included."""
    fallback: int
    skipped: int
    failed: int
    calls: int
    spent_usd: float
    unpriced_calls: int


def unfinished_problems(database: Database, planned: PlannedProblems) -> PlannedProblems:
    left = {}
    for cell, ids in planned.items():
        finished = {id for (id,) in database.run(f"select problem_id from trials where {ONE_CELL}", *cell)}
        if remaining := [id for id in ids if id not in finished]:
            left[cell] = remaining
    return left


def trial_records(database: Database, cell: Cell, problem_ids: list[str]) -> dict[str, str]:
    """By problem, for those that are finished."""
    records = f"select problem_id, record from trials where {ONE_CELL} and problem_id in"
    return dict(database.run_for_values(records, problem_ids, *cell))


def call_ids_of(database: Database, planned: PlannedProblems) -> set[str]:
    """The ids of the calls that these problems' samples and finished trials were read from."""
    ids: set[str] = set()
    for cell, problems in planned.items():
        samplings = "select record from samplings where study = ? and model = ? and dataset = ? and problem_id in"
        records = [record for (record,) in database.run_for_values(samplings, problems, *cell[:3])]
        records += trial_records(database, cell, problems).values()
        ids.update(id for record in records for id in CALL_ID.findall(record))
    return ids


def finish_trial(database: Database, cell: Cell, problem_id: str, outcome: TrialOutcome, record: Json) -> None:
    database.run(
        f"insert into trials ({TRIAL_COLUMNS}, outcome, record, tick) values (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "on conflict do nothing",
        *(*cell, problem_id, outcome, json.dumps(record), database.tick),
    )
    database.run(f"delete from failures where {ONE_TRIAL}", *cell, problem_id)


def fail_trial(database: Database, cell: Cell, problem_id: str, stage: str, cause: str) -> None:
    database.run(f"delete from failures where {ONE_TRIAL}", *cell, problem_id)
    if not database.value(f"select 1 from trials where {ONE_TRIAL}", *cell, problem_id):
        database.run(
            f"insert into failures ({TRIAL_COLUMNS}, stage, cause) values (?, ?, ?, ?, ?, ?, ?, ?)",
            *(*cell, problem_id, stage, cause),
        )


def stored_sampling(database: Database, cell: Cell, problem_id: str) -> Json | None:
    one = "select record from samplings where study = ? and model = ? and dataset = ? and problem_id = ?"
    text = database.value(one, *cell[:3], problem_id)
    return None if text is None else dict(json.loads(text))


def finish_sampling(database: Database, cell: Cell, problem_id: str, record: Json) -> Json:
    """Store a problem's samples, and return those that stand: the first that any run stored."""
    database.run(
        """insert into samplings (study, model, dataset, problem_id, record, tick)
        values (?, ?, ?, ?, ?, ?) on conflict do nothing""",
        *(*cell[:3], problem_id, json.dumps(record), database.tick),
    )
    return stored_sampling(database, cell, problem_id) or record


def study_statuses(database: Database) -> list[StudyStatus]:
    return [StudyStatus(*row) for row in database.run_query("statuses")]
