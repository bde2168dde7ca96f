"""Removing a study from the ledger, for `alphalaw delete`.

What the study paid stays recorded: the sum of the costs in `calls` and `charges` does not change. Its replies are kept
under the payer "NAME (deleted)". A reply that the user asks to drop leaves a charge for the same cost.
"""

from contextlib import suppress
from dataclasses import dataclass

from alphalaw.errors import InputError, StorageError
from alphalaw.store.ledger import batches, study_rows
from alphalaw.store.ledger.calls import find_payments, record_heartbeat, retire_runner
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.progress import StudyStatus, study_statuses

# These two causes are stored in `charges` and matched later, so their words cannot change.
REPLY_DROPPED = "its reply was dropped when its study was deleted; this is what it cost"
CAUSE_DROPPED = "it may have been billed; the cause was dropped when its study was deleted"


@dataclass(frozen=True)
class Deletion:
    """What deleting a study removes and keeps, in numbers."""

    study: str
    """The study's name."""
    n_trials: int
    """Its finished trials, or its imported revisions."""
    n_replies_kept: int
    """The replies that it used or paid for, and that stay in the ledger."""
    n_replies_dropped: int
    """The replies that are removed."""
    spent_usd: float
    """What the study spent."""


@dataclass(frozen=True)
class DeletionPlan:
    """A deletion, with what is needed to remove the study from the results too."""

    summary: Deletion
    """The numbers to show to the user."""
    dropped_call_ids: set[str]
    """The calls whose replies are removed."""
    created_at: float
    """When the study was created, in Unix seconds. This tells it from another study of the same name."""


def plan_deletion(database: Database, study: str, *, drop_replies: bool) -> DeletionPlan:
    """Return what deleting a study would do, without changing anything.

    Args:
        database: The ledger.
        study: The study's name.
        drop_replies: Whether to remove the replies that no other study uses.

    Raises:
        InputError: If there is no such study, or if deleting it could harm a run or an open batch.
    """
    created_at = study_rows.find_study(database, study).created_at
    status = next(status for status in study_statuses(database) if status.study == study)
    _refuse_if_needed_by_a_run(database, status, drop_replies=drop_replies)

    call_ids = study_rows.used_call_ids(database, study) | study_rows.paid_call_ids(database, study)
    payments = find_payments(database, call_ids)
    dropped_ids = set()
    if drop_replies:
        for call_id, payment in payments.items():
            # Another study that paid for a reply may need it for a trial that it has not finished.
            if payment.study == study or study_rows.is_former_study(payment.study):
                dropped_ids.add(call_id)
        dropped_ids -= study_rows.used_call_ids(database, study, by_others=True)

    summary = Deletion(
        study=study,
        n_trials=status.done + status.skipped,
        n_replies_kept=len(payments) - len(dropped_ids),
        n_replies_dropped=len(dropped_ids),
        spent_usd=status.spent_usd,
    )
    return DeletionPlan(summary, dropped_ids, created_at)


def _refuse_if_needed_by_a_run(database: Database, status: StudyStatus, *, drop_replies: bool) -> None:
    study = status.study
    batch = database.value("select batch from batches where study = ?", study)
    if batch:
        raise InputError(
            f"Study '{study}' has a batch that is not collected yet, so nothing was deleted. Run the study again to "
            f"collect the batch, or give it up with `alphalaw abandon {batch}`."
        )

    # The ledger does not say which study a runner is working on, but no runner has work in a finished study.
    is_finished = status.done + status.skipped >= status.planned
    may_be_running = not is_finished or study_rows.count_rows(database, "claims", study) > 0
    if database.is_in_use() and (drop_replies or may_be_running):
        risk = "need the replies of" if drop_replies else "be working on"
        raise InputError(
            f"A run is under way and may {risk} study '{study}', so nothing was deleted. Wait for the run to end, or "
            "stop it."
        )

    # Another study's batch may continue conversations whose priors this one paid for.
    waiting = [open_batch.study for open_batch in batches.outstanding_batches(database)]
    if drop_replies and waiting:
        raise InputError(
            f"Study '{min(waiting)}' has an open batch that may need these replies, so nothing was deleted. Run that "
            "study again to collect its batch."
        )


def delete_study(database: Database, study: str, *, drop_replies: bool) -> DeletionPlan:
    """Delete a study, and return what was done. Call it in a write transaction.

    The arguments and errors are those of `plan_deletion`.
    """
    # A heartbeat also turns the claims that a killed run left behind into charges. So we send one, under the runner id
    # "delete", and then remove that runner again.
    record_heartbeat(database, "delete")
    retire_runner(database, "delete")
    plan = plan_deletion(database, study, drop_replies=drop_replies)

    if drop_replies:
        # A charge's cause is a provider's error, which may quote the prompt.
        database.run("update charges set cause = ? where study = ? and cause <> ?", CAUSE_DROPPED, study, REPLY_DROPPED)
    charges = [_as_charge(call) for call in study_rows.calls_by_id(database, plan.dropped_call_ids)]
    study_rows.insert_rows(database, "charges", charges)
    database.run_many("delete from calls where call_id = ?", [(call_id,) for call_id in plan.dropped_call_ids])

    former_name = study + study_rows.DELETED
    database.run("update calls set study = ?, tick = ? where study = ?", former_name, database.tick, study)
    database.run("update charges set study = ? where study = ?", former_name, study)
    for table in study_rows.STUDY_TABLES:
        database.run(f"delete from {table} where study = ?", study)
    return plan


def clear_leftovers(database: Database) -> None:
    """Remove the old copies of deleted rows that SQLite keeps in its write-ahead log and in the gaps of its pages."""
    if database.is_postgres:
        return
    # The vacuum is only attempted: it would block a run's writes, and it needs disk space for a copy of the ledger.
    # The deleted rows themselves have been overwritten with zeros already.
    if not database.is_in_use():
        with suppress(StorageError):
            database.run("vacuum")
    database.run("pragma wal_checkpoint(truncate)")


def _as_charge(call: study_rows.Row) -> study_rows.Row:
    """Return the row of `charges` that keeps the cost of a dropped reply."""
    return {
        "call_id": study_rows.reply_id(call["call_id"], call["created_at"]),
        "cause": REPLY_DROPPED,
        "study": call["study"],
        "model": call["model"],
        "cost_usd": call["cost_usd"],
        "prompt_tokens": call["prompt_tokens"] or 0,
        "completion_tokens": call["completion_tokens"] or 0,
    }
