"""The verdicts of users' functions. Each is given once, and stored before the model sees it."""

import json

from alphalaw.protocol.verifiers.verdict import Verdict
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.progress import ONE_TRIAL, TRIAL_COLUMNS

VerdictKey = tuple[str, str, str, str, str, str, int, int, str]
"""A cell, a problem, a step, an agent's number, and who judged."""


def stored_verdict(database: Database, key: VerdictKey) -> Verdict | None:
    one = f"select record from verdicts where {ONE_TRIAL} and step = ? and agent = ? and source = ?"
    return None if (record := database.value(one, *key)) is None else Verdict(**json.loads(record))


def store_verdict(database: Database, key: VerdictKey, verdict: Verdict) -> Verdict | None:
    """Returns the verdict that stands: the first that any run stored."""
    record = json.dumps({"endorses": verdict.endorses, "passes": verdict.passes, "text": verdict.text})
    database.run(
        f"""insert into verdicts ({TRIAL_COLUMNS}, step, agent, source, record)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do nothing""",
        *(*key, record),
    )
    return stored_verdict(database, key)
