"""The stored verdicts of users' verifier and grader functions.

A function may judge the same answer differently next time, which would change the following request and its call key.
So each verdict is stored before the model sees it, and a later run reuses it.
"""

import json
from dataclasses import dataclass

from alphalaw.protocol.verifiers.verdict import Verdict
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.progress import ONE_TRIAL, TRIAL_COLUMNS


@dataclass(frozen=True)
class VerdictKey:
    """Identifies one verdict of a function within a study. The attributes are the primary key of `verdicts`.

    All models and conditions share a grader's verdicts, so its keys leave the model, elicitation and condition empty.
    """

    study: str
    """The study's name."""
    model: str
    """The model whose answer was judged."""
    dataset: str
    """The dataset's name."""
    elicitation: str
    """The trial's elicitation."""
    condition: str
    """The trial's condition."""
    problem_id: str
    """The trial's problem."""
    step: int
    """The step of the trial."""
    agent: int
    """The number of the agent whose answer was judged."""
    source: str
    """Who judged: a source's number as text, or a name that starts with "grader"."""


def stored_verdict(database: Database, key: VerdictKey) -> Verdict | None:
    """Return the verdict that was stored under this key, if there is one."""
    statement = f"select record from verdicts where {ONE_TRIAL} and step = ? and agent = ? and source = ?"
    record = database.value(statement, *vars(key).values())
    return None if record is None else Verdict(**json.loads(record))


def store_verdict(database: Database, key: VerdictKey, verdict: Verdict) -> Verdict | None:
    """Store a verdict, and return the one to use, which is the first that any run stored."""
    record = json.dumps({"endorses": verdict.endorses, "passes": verdict.passes, "text": verdict.text})
    database.run(
        f"""insert into verdicts ({TRIAL_COLUMNS}, step, agent, source, record)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do nothing""",
        *vars(key).values(),
        record,
    )
    return stored_verdict(database, key)
