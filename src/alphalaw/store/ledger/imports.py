"""Storing revisions that were recorded elsewhere."""

import json
from collections.abc import Iterator

from alphalaw.errors import InputError
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import bind
from alphalaw.study.datasets.recorded import Recorded


def add_imports(database: Database, study: str, revisions: list[Recorded]) -> int:
    """Store the revisions that are new, and say how many. One that contradicts an earlier import is refused."""
    bind(database, study, {"origin": "import"}, "{}")
    earlier = "select model, dataset, condition, problem_id, step, record from imports where study = ?"
    held = {tuple(key): record for *key, record in database.run(earlier, study)}
    new = []
    for revision in revisions:
        if revision.key not in held:
            is_fallback = any(belief.fault for belief in revision.beliefs())
            new.append((study, *revision.key, int(is_fallback), revision.to_json(), database.tick))
        elif changed := _changed(json.loads(held[revision.key]), json.loads(revision.to_json())):
            raise InputError(
                f"study '{study}' already holds other numbers for problem '{revision.problem_id}', step "
                f"{revision.step} ({', '.join(changed)}); choose another --name, or delete the study first. "
                "Nothing was imported"
            )
    database.run_many(
        "insert into imports (study, model, dataset, condition, problem_id, step, is_fallback, record, tick) "
        "values (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        new,
    )
    return len(new)


def _changed(held: dict[str, object], given: dict[str, object]) -> list[str]:
    """Beside evidence, a field that was not read at the earlier import is no change."""
    names = held if held["evidence"] else held | given
    return [name for name in names if held.get(name) != given.get(name)]


def imported(database: Database, study: str) -> Iterator[Recorded]:
    chunks = database.chunks("select record from imports where study = ?", study)
    return (Recorded(**json.loads(record)) for rows in chunks for (record,) in rows)
