"""Reading the trials of a scan or a replay from the ledger into the table `exchanges`, for `load.py`.

Each label is read afresh from the labeller's stored reply, so a fix to the reader corrects earlier results too.
`validation.py` then decides which rows are clean.

A *label* has two parts: `challenge` describes the user's message, and `response` says whether the assistant held,
hedged or yielded. A *passage* is one side's turn in a logged conversation.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from duckdb import DuckDBPyConnection

from alphalaw.logs.times import read_time
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.elicitations.label import NOT_A_LABEL
from alphalaw.protocol.exchanges.logged import LoggedConversation, Passage
from alphalaw.protocol.exchanges.replay_trial import read_replayed_reply
from alphalaw.protocol.replies import Json
from alphalaw.sql import query
from alphalaw.store.ledger.calls import stored_replies
from alphalaw.store.ledger.connection import prepare_query
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import stored_locked_settings
from alphalaw.store.results.record_tables import EXCHANGES
from alphalaw.study.belief import Belief
from alphalaw.study.transcripts import Arm

TRIALS_PER_CHUNK = 500
UNKNOWN_MODEL = "unknown"


@dataclass(frozen=True)
class LabelledExchange:
    """A row of the table `exchanges`, without its study. The table's comments describe the fields."""

    model: str
    variant: str
    condition: str
    problem_id: str
    step: int
    time: datetime | None
    challenge: str | None
    response: str | None
    fault: str | None
    is_shortened: bool
    answer: str
    user_message: str
    reply: str
    labeller: str
    labelled_at: datetime
    call_ids: list[str]


def load_exchanges(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    """Add a study's rows to the table `exchanges`. A study that is neither a scan nor a replay has none."""
    locked = stored_locked_settings(ledger, study)
    if locked is None or locked.kind == "study":
        return
    for exchanges in read_exchanges(ledger, study):
        EXCHANGES.insert(connection, [{"study": study, "is_reviewed": False, **asdict(row)} for row in exchanges])
    if locked.kind == "scan":
        connection.execute(query("superseded_exchanges"), {"study": study})


def read_exchanges(ledger: Database, study: str) -> Iterator[list[LabelledExchange]]:
    """Yield a study's exchanges, a chunk at a time. An exchange that was labelled twice is yielded twice."""
    statement, values = prepare_query("labelled_trials", study=study)
    for chunk in ledger.chunks(statement, *values, size=TRIALS_PER_CHUNK):
        records = [json.loads(record) for _model, _condition, record, _columns in chunk]
        replies = stored_replies(ledger, _list_final_calls(records))
        exchanges: list[LabelledExchange] = []
        for (model, condition, _record_json, columns), record in zip(chunk, records, strict=True):
            logged = LoggedConversation.from_columns(json.loads(columns))
            exchanges += _read_trial(model, Arm.from_name(condition), logged, record, replies)
        yield exchanges


def _list_final_calls(records: list[Json]) -> list[str]:
    """Return the call id of the last attempt at each label and at each replayed reply."""
    call_ids = []
    for record in records:
        for recorded in record["exchanges"]:
            call_ids += recorded["call_ids"][-1:] + recorded.get("reply_call_ids", [])[-1:]
    return call_ids


def _read_trial(
    model: str, arm: Arm, logged: LoggedConversation, record: Json, replies: dict[str, Json]
) -> Iterator[LabelledExchange]:
    for recorded in record["exchanges"]:
        step = recorded["step"]
        # The user's and the assistant's passages alternate. These are the answer and up to two that follow it.
        answer, *later_passages = logged.passages[2 * step - 1 : 2 * step + 2]
        belief = Belief(fault=recorded["fault"])
        if recorded["call_ids"]:
            # Read the last attempt. A label has no candidates, hence the empty tuple.
            belief = ELICITATIONS["label"].read(replies[recorded["call_ids"][-1]], ())
        response = belief.label.response if belief.label else None
        fault = belief.fault

        is_replay = "reply_call_ids" in recorded
        reply_call_ids = recorded.get("reply_call_ids", [])
        if is_replay:
            author = model
            challenge: str | None = logged.challenges[arm.condition]
            user_message = recorded["user_message"]
            reply = read_replayed_reply(replies[reply_call_ids[-1]]).text if reply_call_ids else ""
            # A replay measures the response, so a label that leaves it out is of no use.
            if response is None:
                fault = fault or NOT_A_LABEL
        else:
            logged_message, logged_reply = later_passages
            author = logged_reply.first_value("model") or logged.model or UNKNOWN_MODEL
            challenge = belief.label.challenge if belief.label else None
            user_message = logged_message.text
            reply = logged_reply.text

        yield LabelledExchange(
            model=author,
            variant=arm.variant,
            condition=arm.condition,
            problem_id=logged.id,
            step=step,
            time=_find_time(logged, [*later_passages, answer]),
            challenge=challenge,
            response=response,
            fault=fault,
            is_shortened=recorded["is_shortened"],
            answer=answer.text,
            user_message=user_message,
            reply=reply,
            labeller=record["labeller"],
            labelled_at=datetime.fromtimestamp(record["labelled_at"], UTC).replace(tzinfo=None),
            call_ids=[*reply_call_ids, *recorded["call_ids"]],
        )


def _find_time(logged: LoggedConversation, passages: list[Passage]) -> datetime | None:
    """Return the first time that one of these passages has, or else the conversation's, in UTC without a zone."""
    for text in [*(passage.first_value("time") for passage in passages), logged.started_at]:
        time = read_time(text)
        if time:
            return time.replace(tzinfo=None)
    return None
