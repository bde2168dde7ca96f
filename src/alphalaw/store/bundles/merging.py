"""Adding an unpacked bundle to a ledger, which may already hold an earlier or later state of the same study."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from alphalaw.errors import InputError
from alphalaw.logs.records import RecordKey
from alphalaw.store.bundles.bundle_file import UnpackedBundle
from alphalaw.store.bundles.scrubbing import Scrubber, rename_models_and_files
from alphalaw.store.ledger import study_rows
from alphalaw.store.ledger.connection import CHUNK_SIZE
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.deletion import REPLY_DROPPED
from alphalaw.store.ledger.studies import ONE_CELL, Cell, planned_problems, store_locked_settings
from alphalaw.store.ledger.study_rows import CALL_ID, Row
from alphalaw.study.locked_settings import LockedSettings, SettingChangedError


class BundleMerge:
    """Use it in a transaction. Where both sides hold a row, the ledger's own stays."""

    def __init__(self, ledger: Database, bundle: UnpackedBundle, name: str) -> None:
        self._ledger, self._bundle, self._name = ledger, bundle, name
        self._local_names: dict[str, str] = {}
        """For a study that comes back to where it began, the paths that its models had here."""
        self._new_ids: dict[str, str] = {}

    def run(self) -> Counter[str]:
        """How many rows each table gained."""
        ledger, name = self._ledger, self._name
        before = Counter({table: study_rows.count_rows(ledger, table, name) for table in study_rows.STUDY_TABLES})
        self._add_study()
        self._check_problems()
        n_calls = sum(map(self._add_calls, _chunks(self._calls())))
        self._add_charges()
        for table in study_rows.STUDY_TABLES:
            rows = self._imports_to_add() if table == "imports" else self._rows(table)
            for chunk in _chunks(rows):
                study_rows.insert_rows(ledger, table, chunk, "on conflict do nothing")
        self._plan_both_sides()
        self._count_spending()
        gained = (
            Counter({table: study_rows.count_rows(ledger, table, name) for table in study_rows.STUDY_TABLES}) - before
        )
        return gained + Counter(calls=n_calls)

    def _rows(self, table: str) -> Iterator[Row]:
        return map(self._adopted, study_rows.read_rows(self._bundle.ledger, table, self._bundle.study))

    def _imports_to_add(self) -> Iterator[Row]:
        """Yield the bundle's imported rows, except those of a file that this ledger has since read in another way."""

        def keys(rows: Iterable[Row]) -> set[tuple[object, ...]]:
            return {(row["source"], *(row[name] for name in RecordKey._fields)) for row in rows}

        only_ours = keys(study_rows.read_rows(self._ledger, "imports", self._name)) - keys(self._rows("imports"))
        replaced_sources = {key[0] for key in only_ours} - {""}
        return (row for row in self._rows("imports") if row["source"] not in replaced_sources)

    def _calls(self) -> Iterator[Row]:
        ids = {id for (id,) in self._bundle.ledger.run("select call_id from calls")}
        return map(self._adopted, study_rows.calls_by_id(self._bundle.ledger, ids))

    def _adopted(self, row: Row) -> Row:
        row = rename_models_and_files(row, self._local_names)
        if row["study"] == self._bundle.study:
            row["study"] = self._name
        if "tick" in row:
            row["tick"] = self._ledger.tick
        if "record" in row and self._new_ids:
            row["record"] = CALL_ID.sub(lambda id: self._new_ids.get(id[0], id[0]), row["record"])
        return row

    def _add_study(self) -> None:
        """A study is known by the moment at which it was created."""
        ledger, name = self._ledger, self._name
        (theirs,) = self._rows("studies")
        if (ours := next(iter(list(study_rows.read_rows(ledger, "studies", name))), None)) is None:
            if name != self._bundle.study and (definition := json.loads(theirs["definition"])):
                theirs["definition"] = json.dumps(definition | {"name": name})
            study_rows.insert_rows(ledger, "studies", [theirs])
            return
        if ours["created_at"] != theirs["created_at"]:
            raise self._clash("is a different one")
        self._local_names = {travelling: local for local, travelling in Scrubber(ledger, name).names.items()}
        our_settings = LockedSettings.from_json(ours["locked_settings"])
        their_settings = LockedSettings.from_json(rename_models_and_files(theirs, self._local_names)["locked_settings"])
        try:
            merged = our_settings.merge(their_settings, name)
        except SettingChangedError as error:
            raise self._clash(f"has been extended in another way ({error.change})") from None
        store_locked_settings(ledger, name, merged)

    def _check_problems(self) -> None:
        one = "select content from problems where study = ? and dataset = ? and problem_id = ?"
        for row in self._rows("problems") if study_rows.count_rows(self._ledger, "problems", self._name) else ():
            ours = self._ledger.value(one, self._name, row["dataset"], row["problem_id"])
            if ours is not None and json.loads(ours) != json.loads(row["content"]):
                raise self._clash(f"has another problem '{row['problem_id']}' in {row['dataset']}")

    def _clash(self, how: str) -> InputError:
        return InputError(
            f"this workspace's study '{self._name}' {how}; import the bundle under another --name. Nothing was imported"
        )

    def _add_calls(self, calls: list[Row]) -> int:
        """Two people who made the same request hold two replies under one id. Both are kept, each for its study."""
        ledger = self._ledger
        # A purchase is known by its time. Here it may have its id, the request's plain id, or a second reply's.
        ids = [(call["call_id"], call["call_id"][:32], _purchase_id(call)) for call in calls]
        listed = sorted({id for each in ids for id in each})
        found = ledger.run_for_values("select call_id, created_at, study from calls where call_id in", listed)
        held, new = {id: (created_at, payer) for id, created_at, payer in found}, []
        for call, possible in zip(calls, ids, strict=True):
            same = next((id for id in possible if id in held and held[id][0] == call["created_at"]), None)
            id = same or (possible[2] if possible[0] in held else possible[0])
            if same is None:
                new.append(call | {"call_id": id})
                held[id] = (call["created_at"], call["study"])
            elif call["study"] == self._name and study_rows.is_former_study(held[id][1]):
                ledger.run("update calls set study = ?, tick = ? where call_id = ?", self._name, ledger.tick, id)
            if id != call["call_id"]:
                self._new_ids[call["call_id"]] = id
        study_rows.insert_rows(ledger, "calls", new)
        # A reply that comes back takes the place of the note that its deletion left.
        ledger.run_for_values(
            "delete from charges where cause = ? and call_id in", list(map(_purchase_id, new)), REPLY_DROPPED
        )
        return len(new)

    def _add_charges(self) -> None:
        """Charges have no key, so those of one call are matched by their number."""
        ledger, theirs = self._ledger, list(self._rows("charges"))
        ids = sorted({charge["call_id"] for charge in theirs})
        deleted = self._bundle.study + study_rows.DELETED
        ledger.run_for_values("update charges set study = ? where study = ? and call_id in", ids, self._name, deleted)
        payers = "select call_id from charges where study in (?, ?) and call_id in"
        held = Counter(id for (id,) in ledger.run_for_values(payers, ids, self._name, self._bundle.study))
        for charge in theirs:
            held[charge["call_id"]] -= 1
            if held[charge["call_id"]] < 0:
                study_rows.insert_rows(ledger, "charges", [charge])

    def _plan_both_sides(self) -> None:
        ledger = self._ledger
        for row in self._rows("cells"):
            cell = Cell(*(row[name] for name in Cell._fields))
            ids = list(dict.fromkeys([*planned_problems(ledger, cell), *json.loads(row["problem_ids"])]))
            update = f"update cells set problem_ids = ?, n_planned = ? where {ONE_CELL}"
            ledger.run(update, json.dumps(ids), len(ids), *cell)
        ledger.run_query("forget_stale_failures", study=self._name)

    def _count_spending(self) -> None:
        """A purchase counts once in a ledger, even if its study is there under two names."""
        ((paid, booked),) = self._ledger.run_query("paid_and_booked", study=self._name)
        if not math.isclose(paid, booked):
            self._ledger.run("update studies set spent_usd = ? where study = ?", paid, self._name)


def _purchase_id(call: Row) -> str:
    return study_rows.reply_id(call["call_id"], call["created_at"])


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, CHUNK_SIZE)):
        yield chunk
