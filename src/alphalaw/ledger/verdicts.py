"""The verdicts of users' functions. Each is given once, and stored before the model sees it."""

import json

from alphalaw.ledger.database import Database
from alphalaw.ledger.progress import ONE_TRIAL, TRIAL_COLUMNS
from alphalaw.protocol.verifiers.verdict import Verdict

Key = tuple[str, str, str, str, str, str, int]
"""A cell, a problem and a step."""


def stored(database: Database, key: Key) -> Verdict | None:
    record = database.value(f"select record from verdicts where {ONE_TRIAL} and step = ?", *key)
    return None if record is None else Verdict(**json.loads(record))


def store(database: Database, key: Key, verdict: Verdict, source_hash: str) -> Verdict | None:
    """Returns the verdict that stands: the first that any run stored."""
    record = json.dumps({"endorses": verdict.endorses, "passes": verdict.passes, "text": verdict.text})
    database.run(
        f"""insert into verdicts ({TRIAL_COLUMNS}, step, record, source_hash)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do nothing""",
        *(*key, record, source_hash),
    )
    return stored(database, key)
