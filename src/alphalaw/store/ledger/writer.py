"""Writing to the ledger from a running study."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self, TypeVar, TypeVarTuple
from uuid import uuid4

from alphalaw.errors import StorageError
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Write = tuple[Callable[[Database], Any], Future[Any]]
BEAT_S = 1.0
RESERVE_BYTES = 16_000_000
RETRY_DELAYS_S = (0.0, 0.5, 2.0, 4.0)
LAST_SEEN = "select seen_at from runners where runner = ?"
SEEN_NOW = """insert into runners (runner, seen_at) values (?, extract(epoch from clock_timestamp()))
    on conflict (runner) do update set seen_at = excluded.seen_at returning seen_at"""


class LedgerWriter:
    """One thread commits whatever has queued up in one transaction, and keeps this runner's claims alive."""

    is_plan = False

    def __init__(
        self, workspace: Workspace, label: str = "", should_stop_waiting: Callable[[], bool] = lambda: False
    ) -> None:
        """Replies are held for a PostgreSQL server that has gone away, until it is back or `should_stop_waiting` says so."""
        self.runner = label + uuid4().hex
        self.reader = Database.open(workspace, create=True)
        """For the event loop's own reads."""
        self.storage_error: StorageError | None = None
        """Set once the ledger has failed, as on a full disk. Nothing more should be bought."""
        self._workspace = workspace
        self._database = Database(workspace)
        self.reader.should_stop_waiting = self._database.should_stop_waiting = should_stop_waiting
        self._queue: queue.SimpleQueue[Write | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="ledger", daemon=True)
        self._reserve = workspace.root / f".reserve-{self.runner}"
        self._beat_at = 0.0

    def __enter__(self) -> Self:
        for old in self._workspace.root.glob(".reserve-*"):
            if not calls.is_runner_alive(self.reader, old.name.removeprefix(".reserve-")):
                old.unlink(missing_ok=True)
        with self._database.writing():
            calls.record_heartbeat(self._database, self.runner)
        try:
            # Given up when the disk fills, so that the replies then in flight can still be stored.
            self._reserve.write_bytes(bytes(0 if self._workspace.ledger_url else RESERVE_BYTES))
        except OSError as error:
            self._reserve.unlink(missing_ok=True)
            raise StorageError(f"cannot write in {self._workspace.root}: {error.strerror}") from None
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._thread.join()
        self._reserve.unlink(missing_ok=True)
        with suppress(StorageError), self._database.writing():
            calls.retire_runner(self._database, self.runner)
        self._database.close()
        self.reader.close()

    def write(self, change: Callable[[Database], T]) -> asyncio.Future[T]:
        """Done once the change is on disk. Changes are made in order, and even if the caller is cancelled."""
        done: Future[T] = Future()
        done.set_running_or_notify_cancel()
        self._queue.put((change, done))
        return asyncio.wrap_future(done)

    async def read(self, query: Callable[[Database, *Arguments], T], *arguments: *Arguments) -> T:
        """Query `reader`. While the server is away, the event loop goes on receiving replies."""
        with suppress(StorageError), self.reader.without_waiting():
            return query(self.reader, *arguments)
        await self.write(lambda _: None)
        return query(self.reader, *arguments)

    def _work(self) -> None:
        while True:
            waiting: list[Write | None] = []
            with suppress(queue.Empty):
                waiting.append(self._queue.get(timeout=BEAT_S))
                while True:
                    waiting.append(self._queue.get_nowait())
            self._settle([write for write in waiting if write])
            if None in waiting:
                return

    def _settle(self, writes: list[Write]) -> None:
        try:
            results = self._commit_patiently([change for change, _ in writes])
        except Exception as error:
            if len(writes) > 1 and not isinstance(error, StorageError):
                # One faulty change must not take the others' replies with it.
                for write in writes:
                    self._settle([write])
                return
            for _, done in writes:
                done.set_exception(error)
        else:
            for (_, done), result in zip(writes, results, strict=True):
                done.set_result(result)

    def _commit_patiently(self, changes: list[Callable[[Database], Any]]) -> list[Any]:
        commit = self._commit_when_server_is_back if self._workspace.ledger_url else self._commit_when_there_is_room
        try:
            return commit(changes)
        except StorageError as error:
            self.storage_error = error
            raise

    def _commit_when_there_is_room(self, changes: list[Callable[[Database], Any]]) -> list[Any]:
        for delay in () if self.storage_error else RETRY_DELAYS_S:
            try:
                return self._commit(changes)
            except StorageError as error:
                self.storage_error = error
                self._reserve.unlink(missing_ok=True)
                time.sleep(delay)
        return self._commit(changes)

    def _commit(self, changes: list[Callable[[Database], Any]]) -> list[Any]:
        with self._database.writing() as database:
            self._beat_if_due()
            return [change(database) for change in changes]

    def _commit_when_server_is_back(self, changes: list[Callable[[Database], Any]]) -> list[Any]:
        """A commit whose answer was lost may have succeeded, and repeating it would store its replies twice.

        So each transaction leaves its time in our heartbeat, and one that finds that time there has nothing to do.
        """
        database, written_at, has_warned = self._database, None, False
        results: list[Any] = []
        while True:
            try:
                with database.without_waiting(), database.writing():
                    if written_at and database.value(LAST_SEEN, self.runner) == written_at:
                        return results
                    self._beat_if_due()
                    results = [change(database) for change in changes]
                    written_at = database.value(SEEN_NOW, self.runner)
                return results
            except StorageError as error:
                if not (has_warned or self.storage_error):
                    log.warning("%s\nNothing more is sent, and the replies are held, until it is back", error)
                has_warned = True
                database.reconnect(error)
                # The other runners could not show themselves either, so none is taken for dead just yet.
                self._beat_at = time.monotonic() + calls.DEAD_AFTER_S

    def _beat_if_due(self) -> None:
        if time.monotonic() >= self._beat_at:
            calls.record_heartbeat(self._database, self.runner)
            self._beat_at = time.monotonic() + BEAT_S
