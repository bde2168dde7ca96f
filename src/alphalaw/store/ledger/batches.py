"""A batch's life in the ledger: reserved, announced, given its provider's id, and emptied as its results come in.

    preparing   its calls and their cost are reserved; the provider has certainly not been asked to run it
    creating    the provider may have been asked
    open        the provider's id is known

A batch that has been collected leaves no row: its replies are in `calls`.
"""

import json
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Literal

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.calls import CLAIM_COLUMNS, Claim, Receipt
from alphalaw.store.ledger.database import Database

State = Literal["preparing", "creating", "open"]


@dataclass(frozen=True)
class Batch:
    batch: str
    """Our own id, which goes to the provider as the batch's label."""
    study: str
    model: str
    address: str
    """The model as litellm names it."""
    account: str
    """A short hash of the endpoint and key, to tell whether a later run can see the same batches."""
    runner: str
    state: State = "preparing"
    provider_id: str | None = None
    n_calls: int = 0
    reserved_usd: float = 0
    created_at: float = 0
    missed_at: float | None = None
    """When it was first looked for at the provider in vain."""

    def describe(self) -> str:
        where = (
            f"waits at the provider as {self.provider_id}" if self.provider_id else "has no id from the provider yet"
        )
        since = datetime.fromtimestamp(self.created_at, UTC)
        return f"{self.model}: batch {self.batch} of {self.n_calls} requests, from {since:%Y-%m-%d %H:%M} UTC, {where}"


COLUMNS = ", ".join(field.name for field in fields(Batch))


def outstanding_batches(database: Database, study: str | None = None) -> list[Batch]:
    """Those that are not collected yet: one study's, or all."""
    every = (Batch(*row) for row in database.run(f"select {COLUMNS} from batches order by created_at"))
    return [batch for batch in every if study in (None, batch.study)]


def find_batch(database: Database, batch: str) -> Batch | None:
    return next((Batch(*row) for row in database.run(f"select {COLUMNS} from batches where batch = ?", batch)), None)


def batch_holding(database: Database, call_id: str) -> str | None:
    """The batch that a call is waiting in."""
    batch: str | None = database.value("select batch from batched_calls where call_id = ?", call_id)
    return batch


def calls_in_batch(database: Database, batch: str) -> dict[str, tuple[Claim, Json]]:
    """Each call that is still in a batch, with the record that it was reserved with."""
    columns = CLAIM_COLUMNS.replace("runner", "batch")
    rows = database.run(f"select {columns}, record from batched_calls where batch = ?", batch)
    return {row[0]: (Claim(*row[:-1]), json.loads(row[-1])) for row in rows}


def reserve(database: Database, batch: Batch, wanted: list[tuple[Claim, Json]], budget: float | None) -> list[str]:
    """Begin a batch with those of the calls that nobody has bought or claimed, as far as the budget goes."""
    ids = [claim.call_id for claim, _ in wanted]
    tables = ("calls", "claims", "batched_calls")
    taken = {
        id
        for table in tables
        for (id,) in database.run_for_values(f"select call_id from {table} where call_id in", ids)
    }
    room = float("inf") if budget is None else budget - sum(calls.commitments(database, batch.study))
    rows, reserved = [], 0.0
    for claim, record in wanted:
        if claim.call_id not in taken and (claim.cost_usd or 0) <= max(room - reserved, 0):
            reserved += claim.cost_usd or 0
            rows.append((*(vars(claim) | {"runner": batch.batch}).values(), json.dumps(record)))
    if rows:
        database.run(
            f"""insert into batches (batch, study, model, address, account, runner, state, n_calls, reserved_usd,
            created_at) values (?, ?, ?, ?, ?, ?, 'preparing', ?, ?, {database.now})""",
            *(batch.batch, batch.study, batch.model, batch.address, batch.account, batch.runner, len(rows), reserved),
        )
        columns = CLAIM_COLUMNS.replace("runner", "batch")
        database.run_many(f"insert into batched_calls ({columns}, record) values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return [row[0] for row in rows]


def mark_creating(database: Database, batch: str) -> bool:
    """Record that the provider is about to be asked. False if another run has taken us for dead and freed the batch."""
    return bool(database.run("update batches set state = 'creating' where batch = ? returning 1", batch))


def mark_open(database: Database, batch: str, provider_id: str) -> None:
    database.run("update batches set state = 'open', provider_id = ? where batch = ?", provider_id, batch)


def mark_orphaned(database: Database, batch: str) -> None:
    """Its runner could not learn whether the batch was created, so any run may now look for it."""
    database.run("update batches set runner = '' where batch = ?", batch)


def is_orphaned(database: Database, batch: Batch) -> bool:
    return not (batch.runner and calls.is_runner_alive(database, batch.runner))


def free_if_unsent(database: Database, batch: str) -> None:
    if database.value("select 1 from batches where batch = ? and state = 'preparing'", batch):
        close_batch(database, batch)


def note_missing(database: Database, batch: str, settle_s: float) -> None:
    """The provider lists no such batch. If it still does not after `settle_s`, it was never created."""
    unknown = "batch = ? and state = 'creating'"
    if database.value(f"select 1 from batches where {unknown} and missed_at <= {database.now} - ?", batch, settle_s):
        close_batch(database, batch)
    database.run(f"update batches set missed_at = {database.now} where {unknown} and missed_at is null", batch)


def store_reply(database: Database, claim: Claim, receipt: Receipt, *, is_usable: bool) -> bool:
    """Move a call from its batch to `calls`. False if another run has collected it already."""
    if not _take_out(database, claim):
        return False
    calls.store_reply(database, claim, receipt, is_usable=is_usable)
    if receipt.prompt_tokens is None and receipt.cost_usd is None:
        calls.charge(database, claim, "no usage reported")
    return True


def fail_call(database: Database, claim: Claim, charged_for: str | None) -> None:
    """A call got no reply in its batch. With a cause, it may have been billed, and its reservation stays charged."""
    if _take_out(database, claim) and charged_for:
        calls.charge(database, claim, charged_for)


def close_batch(database: Database, batch: str, charged_for: str | None = None) -> None:
    """Forget a batch, and free the calls that are still in it."""
    for claim, _ in calls_in_batch(database, batch).values() if charged_for else ():
        fail_call(database, claim, charged_for)
    database.run("delete from batched_calls where batch = ?", batch)
    database.run("delete from batches where batch = ?", batch)


def _take_out(database: Database, claim: Claim) -> bool:
    """The claim of a batched call names its batch as its runner."""
    mine = "delete from batched_calls where call_id = ? and batch = ? returning 1"
    if was_held := bool(database.run(mine, claim.call_id, claim.runner)):
        less = "update batches set reserved_usd = reserved_usd - ? where batch = ?"
        database.run(less, claim.cost_usd or 0.0, claim.runner)
    return was_held
