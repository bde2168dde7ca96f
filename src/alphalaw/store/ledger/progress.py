"""How far a study has come: finished samplings and trials, and failures."""

import json
from dataclasses import dataclass
from typing import Literal

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.contents import CALL_ID
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import ONE_CELL, Cell, PlannedProblems

TrialEnd = Literal["done", "fallback", "skipped"]
ONE_TRIAL = f"{ONE_CELL} and problem_id = ?"
TRIAL_COLUMNS = "study, model, dataset, elicitation, condition, problem_id"


@dataclass(frozen=True)
class Status:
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


def unfinished(database: Database, planned: PlannedProblems) -> PlannedProblems:
    left = {}
    for cell, ids in planned.items():
        finished = {id for (id,) in database.run(f"select problem_id from trials where {ONE_CELL}", *cell)}
        if remaining := [id for id in ids if id not in finished]:
            left[cell] = remaining
    return left


def calls_of(database: Database, planned: PlannedProblems) -> set[str]:
    """The ids of the calls that these problems' samples and finished trials were read from."""
    ids: set[str] = set()
    for cell, problems in planned.items():
        samplings = "select record from samplings where study = ? and model = ? and dataset = ? and problem_id in"
        records = database.among(f"select record from trials where {ONE_CELL} and problem_id in", problems, *cell)
        records += database.among(samplings, problems, *cell[:3])
        ids.update(id for (record,) in records for id in CALL_ID.findall(record))
    return ids


def finish_trial(database: Database, cell: Cell, problem_id: str, outcome: TrialEnd, record: Json) -> None:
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


def failure_causes(database: Database, study: str) -> list[tuple[str, str, str, int]]:
    """Model, stage, cause and number of problems, commonest first."""
    return database.run(
        """select model, stage, cause, count(distinct problem_id) as n from failures where study = ?
        group by model, stage, cause order by n desc, model, stage, cause""",
        study,
    )


def by_model(database: Database) -> list[tuple[str, str, int, int, str | None]]:
    """For each study and measured model: trials planned and finished, and the commonest cause of its failures."""
    same = "study = cells.study and model = cells.model"
    return database.run(
        f"""select
            study,
            model,
            sum(n_planned),
            (select count(*) from trials where {same}),
            (select cause from failures where {same} group by cause order by count(*) desc, cause limit 1)
        from cells group by study, model order by study, model"""
    )


def statuses(database: Database) -> list[Status]:
    def total(what: str, table: str, condition: str = "true") -> str:
        return f"(select coalesce({what}, 0) from {table} where study = studies.study and {condition})"

    imported = total("count(*)", "imports")
    rows = database.run(
        f"""select
            study,
            {total("sum(n_planned)", "cells")} + {imported},
            {total("count(*)", "trials", "outcome <> 'skipped'")} + {imported},
            {total("count(*)", "trials", "outcome = 'fallback'")} + {total("count(*)", "imports", "is_fallback = 1")},
            {total("count(*)", "trials", "outcome = 'skipped'")},
            {total("count(*)", "failures")},
            {total("count(*)", "calls")},
            spent_usd,
            {total("count(*)", "calls", "cost_usd is null")}
        from studies order by created_at"""
    )
    return [Status(*row) for row in rows]
