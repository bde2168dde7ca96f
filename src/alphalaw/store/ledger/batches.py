"""The life of a batch in the ledger. `models/batches/` talks to the provider, and records each step here.

A batch passes through three states, so that after a crash we can tell whether the provider may be running it:

    preparing  Its calls and their cost are reserved. The provider has certainly not been asked to run it.
    creating   The provider may have been asked.
    open       The provider has accepted it, and we know its id there.

Each reply that is collected moves from the table `batched_calls` to `calls`. A closed batch leaves no row.
Functions that write must be called in a write transaction.
"""

import json
import math
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Literal

from alphalaw.protocol.replies import Json
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.calls import CLAIM_COLUMNS, Claim, Receipt
from alphalaw.store.ledger.database import Database

State = Literal["preparing", "creating", "open"]


@dataclass(frozen=True)
class Batch:
    """A batch that has not been collected yet. Each field is a column of the table `batches`."""

    batch: str
    """Our own id, which goes to the provider as the batch's label."""
    study: str
    """The study that pays."""
    model: str
    """The model, as the study names it."""
    address: str
    """The model, as litellm names it."""
    account: str
    """A short hash of the endpoint and the API key, to tell whether a later run can see the same batches."""
    runner: str
    """The id of the process that is submitting it. It is empty if that process has given it up."""
    state: State = "preparing"
    """How far its submission has come."""
    provider_id: str | None = None
    """The provider's id for it, once it is open."""
    n_calls: int = 0
    """The number of calls that it began with."""
    reserved_usd: float = 0
    """The most that its remaining calls can cost."""
    created_at: float = 0
    """When it was reserved, in Unix seconds."""
    missed_at: float | None = None
    """When we first looked for it at the provider and did not find it, in Unix seconds."""

    def describe(self) -> str:
        """Return a line that tells the user what the batch is and where it stands."""
        if self.provider_id:
            standing = f"waits at the provider as {self.provider_id}"
        else:
            standing = "has no id from the provider yet"
        since = f"{datetime.fromtimestamp(self.created_at, UTC):%Y-%m-%d %H:%M} UTC"
        return f"{self.model}: batch {self.batch} of {self.n_calls} requests, from {since}, {standing}"


@dataclass(frozen=True)
class BatchedCall:
    """A call that waits in a batch."""

    claim: Claim
    """Its reservation. The claim's `runner` is the batch's id."""
    record: Json
    """What the submitter stored about the request, so that any later run can collect the reply."""


BATCH_COLUMNS = ", ".join(field.name for field in fields(Batch))
BATCHED_CALL_COLUMNS = CLAIM_COLUMNS.replace("runner", "batch") + ", record"


def outstanding_batches(database: Database, study: str | None = None) -> list[Batch]:
    """Return the batches that are not collected yet, oldest first: those of one study, or by default all."""
    all_batches = [Batch(*row) for row in database.run(f"select {BATCH_COLUMNS} from batches order by created_at")]
    return [batch for batch in all_batches if study is None or batch.study == study]


def find_batch(database: Database, batch: str) -> Batch | None:
    """Return the batch with this id as it stands now, or None if it has been closed."""
    rows = database.run(f"select {BATCH_COLUMNS} from batches where batch = ?", batch)
    return Batch(*rows[0]) if rows else None


def batch_holding(database: Database, call_id: str) -> str | None:
    """Return the id of the batch that a call is waiting in, if there is one."""
    batch: str | None = database.value("select batch from batched_calls where call_id = ?", call_id)
    return batch


def calls_in_batch(database: Database, batch: str) -> dict[str, BatchedCall]:
    """Return the calls that are still waiting in a batch, by call id."""
    waiting = {}
    rows = database.run(f"select {BATCHED_CALL_COLUMNS} from batched_calls where batch = ?", batch)
    for *claim_values, record in rows:
        claim = Claim(*claim_values)
        waiting[claim.call_id] = BatchedCall(claim, json.loads(record))
    return waiting


def reserve(database: Database, batch: Batch, requested: list[BatchedCall], budget: float | None) -> list[str]:
    """Begin a batch in the state `preparing`.

    It takes each requested call that is not stored, claimed or batched already, and that fits in the budget.

    Returns:
        The ids of the calls that it took. If there are none, no batch is recorded.
    """
    requested_ids = [call.claim.call_id for call in requested]
    unavailable_ids: set[str] = set()
    for table in ("calls", "claims", "batched_calls"):
        rows = database.run_for_values(f"select call_id from {table} where call_id in", requested_ids)
        unavailable_ids.update(call_id for (call_id,) in rows)

    available_usd = math.inf if budget is None else budget - calls.commitments(database, batch.study).total_usd
    reserved_usd = 0.0
    reserved_ids = []
    new_rows = []
    for call in requested:
        cost_usd = call.claim.cost_usd or 0
        if call.claim.call_id in unavailable_ids or cost_usd > max(available_usd - reserved_usd, 0):
            continue
        reserved_usd += cost_usd
        reserved_ids.append(call.claim.call_id)
        claim = replace(call.claim, runner=batch.batch)
        new_rows.append((*vars(claim).values(), json.dumps(call.record)))
    if not new_rows:
        return []

    database.run(
        f"""insert into batches (batch, study, model, address, account, runner, state, n_calls, reserved_usd,
        created_at) values (?, ?, ?, ?, ?, ?, 'preparing', ?, ?, {database.now})""",
        batch.batch,
        batch.study,
        batch.model,
        batch.address,
        batch.account,
        batch.runner,
        len(new_rows),
        reserved_usd,
    )
    database.run_many(f"insert into batched_calls ({BATCHED_CALL_COLUMNS}) values (?, ?, ?, ?, ?, ?, ?, ?)", new_rows)
    return reserved_ids


def mark_creating(database: Database, batch: str) -> bool:
    """Record that the provider is about to be asked to run a batch.

    Returns:
        False if the batch must not be sent, because another runner has closed it. That happens when our runner's
        heartbeat is so late that it seems to have ended.
    """
    return bool(database.run("update batches set state = 'creating' where batch = ? returning 1", batch))


def mark_open(database: Database, batch: str, provider_id: str) -> None:
    """Record that the provider has accepted a batch under this id."""
    database.run("update batches set state = 'open', provider_id = ? where batch = ?", provider_id, batch)


def mark_orphaned(database: Database, batch: str) -> None:
    """Record that a batch's runner could not learn whether it was created, so that any run may look for it."""
    database.run("update batches set runner = '' where batch = ?", batch)


def is_orphaned(database: Database, batch: Batch) -> bool:
    """Return whether the runner that was submitting a batch has given it up or has ended."""
    return not batch.runner or not calls.is_runner_alive(database, batch.runner)


def free_if_unsent(database: Database, batch: str) -> None:
    """Close a batch if the provider has certainly not been asked to run it."""
    if database.value("select 1 from batches where batch = ? and state = 'preparing'", batch):
        close_batch(database, batch)


def note_missing(database: Database, batch: str, settle_s: float) -> None:
    """Record that the provider does not list a batch that it may have been asked to create.

    A provider's list can lag. So the batch is closed, as never created, only once it has been missing for `settle_s`.
    """
    unconfirmed = "batch = ? and state = 'creating'"
    long_missing = f"select 1 from batches where {unconfirmed} and missed_at <= {database.now} - ?"
    if database.value(long_missing, batch, settle_s):
        close_batch(database, batch)
    database.run(f"update batches set missed_at = {database.now} where {unconfirmed} and missed_at is null", batch)


def store_reply(database: Database, claim: Claim, receipt: Receipt, *, is_usable: bool) -> bool:
    """Take a call out of its batch and store its reply. Return False if another run has collected it already."""
    if not _remove_from_batch(database, claim):
        return False
    calls.store_reply(database, claim, receipt, is_usable=is_usable)
    # A batched call has no row in `claims`, so `calls.store_reply` has not charged it.
    if receipt.is_cost_unknowable:
        calls.charge(database, claim, "no usage reported")
    return True


def fail_call(database: Database, claim: Claim, charged_for: str | None) -> None:
    """Take a call that got no reply out of its batch.

    `charged_for` says why it may have been billed anyway, and turns its reservation into a charge. None frees it.
    """
    was_in_batch = _remove_from_batch(database, claim)
    if was_in_batch and charged_for:
        calls.charge(database, claim, charged_for)


def close_batch(database: Database, batch: str, charged_for: str | None = None) -> None:
    """Remove a batch, so that the calls that are still in it can be sent again.

    `charged_for` says why they may have been billed anyway, and turns their reservations into charges.
    """
    if charged_for:
        for call in calls_in_batch(database, batch).values():
            fail_call(database, call.claim, charged_for)
    database.run("delete from batched_calls where batch = ?", batch)
    database.run("delete from batches where batch = ?", batch)


def _remove_from_batch(database: Database, claim: Claim) -> bool:
    """Remove a call and its reservation from its batch, and return whether it was still there."""
    # The claim of a batched call is held by its batch, and not by a process.
    batch = claim.runner
    if not database.run("delete from batched_calls where call_id = ? and batch = ? returning 1", claim.call_id, batch):
        return False
    database.run("update batches set reserved_usd = reserved_usd - ? where batch = ?", claim.cost_usd or 0.0, batch)
    return True
