"""Removing a study from the ledger. What it paid for stays on the books."""

from contextlib import suppress
from dataclasses import dataclass

from alphalaw.errors import InputError, StorageError
from alphalaw.store.ledger import batches, study_rows
from alphalaw.store.ledger.calls import find_payments, record_heartbeat, retire_runner
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.progress import study_statuses

REPLY_DROPPED = "its reply was dropped when its study was deleted; this is what it cost"
CAUSE_DROPPED = "it may have been billed; the cause was dropped when its study was deleted"


@dataclass(frozen=True)
class Deletion:
    study: str
    n_trials: int
    """Finished trials, or imported revisions."""
    n_replies_kept: int
    n_replies_dropped: int
    spent_usd: float


def plan_deletion(database: Database, study: str, *, drop_replies: bool) -> tuple[Deletion, set[str]]:
    """What deleting would do, and the calls that it would drop. Refuses while a run could be harmed."""
    study_rows.study_row(database, study)
    if batch := database.value("select batch from batches where study = ?", study):
        raise InputError(
            f"study '{study}' has a batch that is not collected yet; run the study again to collect it, or give it up "
            f"with: alphalaw abandon {batch}. Nothing was deleted"
        )
    (status,) = (each for each in study_statuses(database) if each.study == study)
    # A runner does not say which study it serves, but it has nothing to do for a finished one.
    is_finished = status.done + status.skipped >= status.planned
    if database.is_in_use() and (drop_replies or not is_finished or study_rows.count_rows(database, "claims", study)):
        harmed = "need replies of" if drop_replies else "be working on"
        raise InputError(f"a run is under way, and may {harmed} '{study}'; let it end or stop it. Nothing was deleted")
    # Another study's batch may answer priors that this one paid for.
    if waiting := [each.study for each in batches.outstanding_batches(database) if drop_replies]:
        raise InputError(f"study '{min(waiting)}' has an open batch; run it again to collect it. Nothing was deleted")
    ids = study_rows.used_call_ids(database, study) | study_rows.paid_call_ids(database, study)
    paid = find_payments(database, ids)
    dropped = set()
    if drop_replies:
        # A study that paid for a reply may need it for a trial that it has not finished.
        dropped = {id for id, (payer, _) in paid.items() if payer == study or study_rows.is_former_study(payer)}
        dropped -= study_rows.used_call_ids(database, study, by_others=True)
    trials = status.done + status.skipped
    return Deletion(study, trials, len(paid) - len(dropped), len(dropped), status.spent_usd), dropped


def delete_study(database: Database, study: str, *, drop_replies: bool) -> tuple[Deletion, set[str]]:
    """Delete a study, and return what `planned` does. Call it in a transaction.

    The sum of the costs in `calls` and `charges` stays as it was.
    """
    # Passing through as a runner charges the calls that a killed run left in flight.
    record_heartbeat(database, "delete")
    retire_runner(database, "delete")
    deletion, dropped = plan_deletion(database, study, drop_replies=drop_replies)
    if drop_replies:
        # A provider's error may quote the prompt.
        database.run("update charges set cause = ? where study = ? and cause <> ?", CAUSE_DROPPED, study, REPLY_DROPPED)
    study_rows.insert_rows(database, "charges", list(map(_as_charge, study_rows.calls_by_id(database, dropped))))
    database.run_many("delete from calls where call_id = ?", [(id,) for id in dropped])
    former = study + study_rows.DELETED
    database.run("update calls set study = ?, tick = ? where study = ?", former, database.tick, study)
    database.run("update charges set study = ? where study = ?", former, study)
    for table in study_rows.STUDY_TABLES:
        database.run(f"delete from {table} where study = ?", study)
    return deletion, dropped


def clear_leftovers(database: Database) -> None:
    """Clear SQLite's files of old copies of deleted rows, in its write-ahead log and in the gaps of its pages."""
    if database.workspace and database.workspace.ledger_url:
        return
    # A run's writes would wait for the vacuum, and it needs room for a copy. The rows themselves are zeroed already.
    if not database.is_in_use():
        with suppress(StorageError):
            database.run("vacuum")
    database.run("pragma wal_checkpoint(truncate)")


def _as_charge(call: study_rows.Row) -> study_rows.Row:
    return {
        "call_id": study_rows.reply_id(call["call_id"], call["created_at"]),
        "cause": REPLY_DROPPED,
        **{name: call[name] for name in ("study", "model", "cost_usd")},
        **{name: call[name] or 0 for name in ("prompt_tokens", "completion_tokens")},
    }
