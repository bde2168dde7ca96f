"""Adding an unpacked bundle to a ledger, which may already hold an earlier or later state of the same study.

This lets two people pass a study back and forth, each adding trials. Where both sides hold a row, the ledger's stays.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator

from alphalaw.errors import InputError
from alphalaw.logs.records import RecordId
from alphalaw.store.bundles.bundle_file import BundleCounts, UnpackedBundle
from alphalaw.store.bundles.scrubbing import Scrubber, rename_models_and_files
from alphalaw.store.ledger import study_rows
from alphalaw.store.ledger.connection import in_chunks
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.deletion import REPLY_DROPPED
from alphalaw.store.ledger.studies import ONE_CELL, Cell, planned_problems, store_locked_settings
from alphalaw.store.ledger.study_rows import CALL_ID, CALL_KEY_LENGTH, Row
from alphalaw.study.locked_settings import LockedSettings, SettingChangedError


class BundleMerge:
    """The merging of one bundle into one ledger.

    Args:
        ledger: The ledger to add to, in a write transaction.
        bundle: The bundle.
        name: The name that the study has, or is to have, in that ledger.
    """

    def __init__(self, ledger: Database, bundle: UnpackedBundle, name: str) -> None:
        self._ledger = ledger
        self._bundle = bundle
        self._name = name
        self._local_names: dict[str, str] = {}
        """If the study began in this ledger: the full paths of its models and files, by their names in the bundle."""
        self._local_call_ids: dict[str, str] = {}
        """The bundle's calls that have another id in this ledger."""

    def run(self) -> BundleCounts:
        """Add the bundle's rows, and return how many trials and replies were new.

        Raises:
            InputError: If the ledger holds a different study under this name, or one that contradicts the bundle.
        """
        n_trials_before = self._count_trials()
        self._add_study()
        self._check_problems_agree()
        # The calls go first, because the other rows must name them by their ids in this ledger.
        n_new_replies = sum(self._add_calls(chunk) for chunk in in_chunks(self._bundled_calls()))
        self._add_charges()
        for table in study_rows.STUDY_TABLES:
            rows = self._imports_to_add() if table == "imports" else self._bundled_rows(table)
            for chunk in in_chunks(rows):
                study_rows.insert_rows(self._ledger, table, chunk, "on conflict do nothing")
        self._merge_planned_problems()
        self._recount_spending()
        return BundleCounts(n_trials=self._count_trials() - n_trials_before, n_replies=n_new_replies)

    def _count_trials(self) -> int:
        return sum(study_rows.count_rows(self._ledger, table, self._name) for table in ("trials", "imports"))

    def _bundled_rows(self, table: str) -> Iterator[Row]:
        for row in study_rows.read_rows(self._bundle.ledger, table, self._bundle.study):
            yield self._localize(row)

    def _bundled_calls(self) -> Iterator[Row]:
        call_ids = {call_id for (call_id,) in self._bundle.ledger.run("select call_id from calls")}
        for call in study_rows.calls_by_id(self._bundle.ledger, call_ids):
            yield self._localize(call)

    def _localize(self, row: Row) -> Row:
        """Return a copy of a bundle's row with the names, tick and call ids that it has in this ledger."""
        row = rename_models_and_files(row, self._local_names)
        if row["study"] == self._bundle.study:
            row["study"] = self._name
        if "tick" in row:
            row["tick"] = self._ledger.tick
        if "record" in row and self._local_call_ids:
            row["record"] = CALL_ID.sub(lambda match: self._local_call_ids.get(match[0], match[0]), row["record"])
        return row

    def _add_study(self) -> None:
        """Add the study's own row, or merge its locked settings with those of the same study in this ledger."""
        (bundled_study,) = self._bundled_rows("studies")
        existing_rows = list(study_rows.read_rows(self._ledger, "studies", self._name))
        if not existing_rows:
            definition = json.loads(bundled_study["definition"])
            if definition and self._name != self._bundle.study:
                bundled_study["definition"] = json.dumps(definition | {"name": self._name})
            study_rows.insert_rows(self._ledger, "studies", [bundled_study])
            return

        local_study = existing_rows[0]
        # Two studies of one name are the same study only if they were created at the same moment.
        if local_study["created_at"] != bundled_study["created_at"]:
            raise self._conflict_error("is not the same study as the bundle's")
        portable_names = Scrubber(self._ledger, self._name).portable_names
        self._local_names = {portable: local for local, portable in portable_names.items()}
        bundled_study = rename_models_and_files(bundled_study, self._local_names)
        local_settings = LockedSettings.from_json(local_study["locked_settings"])
        bundled_settings = LockedSettings.from_json(bundled_study["locked_settings"])
        try:
            merged = local_settings.merge(bundled_settings, self._name)
        except SettingChangedError as error:
            raise self._conflict_error(
                f"has been continued with other settings than the bundle's ({error.change})"
            ) from None
        store_locked_settings(self._ledger, self._name, merged)

    def _check_problems_agree(self) -> None:
        if not study_rows.count_rows(self._ledger, "problems", self._name):
            return
        statement = "select content from problems where study = ? and dataset = ? and problem_id = ?"
        for row in self._bundled_rows("problems"):
            local_content = self._ledger.value(statement, self._name, row["dataset"], row["problem_id"])
            if local_content is not None and json.loads(local_content) != json.loads(row["content"]):
                raise self._conflict_error(
                    f"has a different problem under the id '{row['problem_id']}' in {row['dataset']}"
                )

    def _conflict_error(self, conflict: str) -> InputError:
        return InputError(
            f"This workspace's study '{self._name}' {conflict}, so nothing was imported. Import the bundle under "
            "another --name."
        )

    def _add_calls(self, calls: list[Row]) -> int:
        """Add those of these replies that the ledger lacks, and return their number.

        Two people who made the same request hold different replies under one id. Both are kept, each for its own study,
        so the newcomer gets a suffix on its id. A reply is recognised by the time at which it was stored.
        """
        ids_to_look_up = set()
        for call in calls:
            ids_to_look_up.update(_possible_ids(call))
        stored_at = {}
        payers = {}
        lookup = "select call_id, created_at, study from calls where call_id in"
        for call_id, created_at, payer in self._ledger.run_for_values(lookup, sorted(ids_to_look_up)):
            stored_at[call_id] = created_at
            payers[call_id] = payer

        new_calls = []
        for call in calls:
            same_reply_ids = [
                call_id for call_id in _possible_ids(call) if stored_at.get(call_id) == call["created_at"]
            ]
            if same_reply_ids:
                local_id = same_reply_ids[0]
                if call["study"] == self._name and study_rows.is_former_study(payers[local_id]):
                    # The payer was marked as deleted or elsewhere. It is now in this ledger, so name it again.
                    update = "update calls set study = ?, tick = ? where call_id = ?"
                    self._ledger.run(update, self._name, self._ledger.tick, local_id)
            else:
                local_id = _reply_id(call) if call["call_id"] in stored_at else call["call_id"]
                new_calls.append(call | {"call_id": local_id})
                stored_at[local_id] = call["created_at"]
                payers[local_id] = call["study"]
            if local_id != call["call_id"]:
                self._local_call_ids[call["call_id"]] = local_id

        study_rows.insert_rows(self._ledger, "calls", new_calls)
        # Dropping a reply from the ledger leaves a charge for its cost. If the bundle restores the reply, remove that
        # charge, so that the cost counts only once.
        reply_ids = [_reply_id(call) for call in new_calls]
        self._ledger.run_for_values("delete from charges where cause = ? and call_id in", reply_ids, REPLY_DROPPED)
        return len(new_calls)

    def _add_charges(self) -> None:
        """Add the charges that the ledger lacks. Charges have no unique id, so each call's are compared by count."""
        charges = list(self._bundled_rows("charges"))
        call_ids = sorted({charge["call_id"] for charge in charges})
        name_after_deletion = self._bundle.study + study_rows.DELETED
        # If the study was deleted from this ledger earlier, the charges that it left behind become its own again.
        reassign = "update charges set study = ? where study = ? and call_id in"
        self._ledger.run_for_values(reassign, call_ids, self._name, name_after_deletion)

        lookup = "select call_id from charges where study in (?, ?) and call_id in"
        local_rows = self._ledger.run_for_values(lookup, call_ids, self._name, self._bundle.study)
        n_unmatched = Counter(call_id for (call_id,) in local_rows)
        for charge in charges:
            if n_unmatched[charge["call_id"]] > 0:
                n_unmatched[charge["call_id"]] -= 1
            else:
                study_rows.insert_rows(self._ledger, "charges", [charge])

    def _imports_to_add(self) -> Iterator[Row]:
        """Yield the bundle's imported rows, except those of a file that this ledger has since read in another way."""
        bundled_keys = {_import_key(row) for row in self._bundled_rows("imports")}
        local_rows = study_rows.read_rows(self._ledger, "imports", self._name)
        # A row's `source` is the file that it came from. If only this ledger has a row, its file was imported again.
        reread_sources = {row["source"] for row in local_rows if _import_key(row) not in bundled_keys}
        # Rows from earlier formats name no source, so they say nothing about any one file.
        reread_sources.discard("")
        return (row for row in self._bundled_rows("imports") if row["source"] not in reread_sources)

    def _merge_planned_problems(self) -> None:
        """Make each cell cover the problems that either side planned for it."""
        for row in self._bundled_rows("cells"):
            cell = Cell(*(row[name] for name in Cell._fields))
            from_both_sides = planned_problems(self._ledger, cell) + json.loads(row["problem_ids"])
            problem_ids = list(dict.fromkeys(from_both_sides))
            update = f"update cells set problem_ids = ?, n_planned = ? where {ONE_CELL}"
            self._ledger.run(update, json.dumps(problem_ids), len(problem_ids), *cell)
        self._ledger.run_query("forget_stale_failures", study=self._name)

    def _recount_spending(self) -> None:
        """Set the study's spending to what its rows here add up to.

        Each reply counts once in a ledger, even if its study is there under two names.
        """
        paid_usd, recorded_usd = self._ledger.run_query("paid_and_booked", study=self._name)[0]
        if not math.isclose(paid_usd, recorded_usd):
            self._ledger.run("update studies set spent_usd = ? where study = ?", paid_usd, self._name)


def _reply_id(call: Row) -> str:
    return study_rows.reply_id(call["call_id"], call["created_at"])


def _possible_ids(call: Row) -> list[str]:
    """Return the ids that a reply may have in another ledger.

    They are its id in the bundle, its bare call key, and that key with the suffix that it gets if another reply came
    first.
    """
    return [call["call_id"], call["call_id"][:CALL_KEY_LENGTH], _reply_id(call)]


def _import_key(row: Row) -> tuple[object, ...]:
    return tuple(row[column] for column in ("source", *RecordId._fields))
