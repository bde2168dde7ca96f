"""Writing to the ledger from a running study.

A commit waits for the disk, which must not stall the event loop that has hundreds of calls in flight. So all writes go
through one thread, which commits whatever has queued up in a single transaction. The thread also sends the runner's
heartbeat, and does what it can to save paid replies when the disk fills or the PostgreSQL server goes away.
"""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar, TypeVarTuple
from uuid import uuid4

from alphalaw.errors import StorageError
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Change = Callable[[Database], Any]
"""A function that writes to the ledger. It is called inside a transaction, and again if that has to be retried."""

HEARTBEAT_INTERVAL_S = 1.0
RESERVE_BYTES = 16_000_000
"""The size of a file that is deleted when the disk fills, so that the replies then in flight can still be stored."""
RESERVE_PREFIX = ".reserve-"
RETRY_DELAYS_S = (0.0, 0.5, 2.0, 4.0)

READ_HEARTBEAT = "select seen_at from runners where runner = ?"
WRITE_HEARTBEAT_IN_POSTGRES = """insert into runners (runner, seen_at) values (?, extract(epoch from clock_timestamp()))
    on conflict (runner) do update set seen_at = excluded.seen_at returning seen_at"""


@dataclass(frozen=True)
class _PendingWrite:
    change: Change
    future: Future[Any]


class LedgerWriter:
    """One runner's access to the ledger. Use it as a context manager, which starts and stops its thread.

    Args:
        workspace: The workspace whose ledger to write to.
        label: The start of the runner's id, by which another process can check that it is alive.
        should_stop_waiting: While the PostgreSQL server is away, replies are held in memory until this returns True.

    Attributes:
        runner: The id under which this process claims calls.
        reader: A second connection, for the event loop's own reads.
        storage_error: Set once the ledger has failed, as on a full disk. No more calls should be sent after that.
        is_plan: Always False. `alphalaw plan` uses a stand-in for this class, in which it is True.
    """

    is_plan = False

    def __init__(
        self, workspace: Workspace, label: str = "", should_stop_waiting: Callable[[], bool] = lambda: False
    ) -> None:
        self.runner = label + uuid4().hex
        self.storage_error: StorageError | None = None
        self.reader = Database.open(workspace, create=True)
        self.reader.should_stop_waiting = should_stop_waiting
        self._database = Database(workspace)
        self._database.should_stop_waiting = should_stop_waiting
        self._workspace = workspace
        # None in the queue tells the thread to stop.
        self._queue: queue.SimpleQueue[_PendingWrite | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve_queue, name="ledger", daemon=True)
        self._reserve_file = workspace.root / f"{RESERVE_PREFIX}{self.runner}"
        self._next_heartbeat_at = 0.0

    def __enter__(self) -> Self:
        for reserve_file in self._workspace.root.glob(f"{RESERVE_PREFIX}*"):
            owner = reserve_file.name.removeprefix(RESERVE_PREFIX)
            if not calls.is_runner_alive(self.reader, owner):
                reserve_file.unlink(missing_ok=True)
        with self._database.writing():
            calls.record_heartbeat(self._database, self.runner)
        try:
            # A PostgreSQL ledger is not on this disk, so an empty file is enough to show that we can write here.
            n_reserved_bytes = 0 if self._database.is_postgres else RESERVE_BYTES
            self._reserve_file.write_bytes(bytes(n_reserved_bytes))
        except OSError as error:
            self._reserve_file.unlink(missing_ok=True)
            raise StorageError(
                f"alphalaw cannot write in {self._workspace.root} ({error.strerror}). Check the folder's permissions "
                "and the disk's free space."
            ) from None
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._thread.join()
        self._reserve_file.unlink(missing_ok=True)
        with suppress(StorageError), self._database.writing():
            calls.retire_runner(self._database, self.runner)
        self._database.close()
        self.reader.close()

    def write(self, change: Callable[[Database], T]) -> asyncio.Future[T]:
        """Queue a change, and return a future that has its result once it is on disk.

        Changes are made in order, and are made even if the caller is cancelled.
        """
        future: Future[T] = Future()
        # A future that is marked as running cannot be cancelled.
        future.set_running_or_notify_cancel()
        self._queue.put(_PendingWrite(change, future))
        return asyncio.wrap_future(future)

    async def read(self, query: Callable[[Database, *Arguments], T], *arguments: *Arguments) -> T:
        """Return `query(self.reader, *arguments)`, without blocking the event loop while the server is away."""
        with suppress(StorageError), self.reader.without_waiting():
            return query(self.reader, *arguments)
        # An empty write finishes when the server is back. Meanwhile the event loop goes on receiving replies.
        await self.write(lambda _: None)
        return query(self.reader, *arguments)

    def _serve_queue(self) -> None:
        while True:
            queued: list[_PendingWrite | None] = []
            with suppress(queue.Empty):
                queued.append(self._queue.get(timeout=HEARTBEAT_INTERVAL_S))
                while True:
                    queued.append(self._queue.get_nowait())
            # This runs with no writes too, because the transaction carries the heartbeat.
            self._commit_and_notify([write for write in queued if write])
            was_told_to_stop = None in queued
            if was_told_to_stop:
                return

    def _commit_and_notify(self, writes: list[_PendingWrite]) -> None:
        try:
            results = self._commit_with_retries([write.change for write in writes])
        except Exception as error:
            if len(writes) > 1 and not isinstance(error, StorageError):
                # One faulty change must not take the others' replies with it, so each is tried alone.
                for write in writes:
                    self._commit_and_notify([write])
                return
            for write in writes:
                write.future.set_exception(error)
        else:
            for write, result in zip(writes, results, strict=True):
                write.future.set_result(result)

    def _commit_with_retries(self, changes: list[Change]) -> list[Any]:
        try:
            if self._database.is_postgres:
                return self._commit_despite_outage(changes)
            return self._commit_despite_full_disk(changes)
        except StorageError as error:
            self.storage_error = error
            raise

    def _commit_despite_full_disk(self, changes: list[Change]) -> list[Any]:
        """Commit to SQLite. The first time that fails, free the reserved space and try a few more times."""
        delays_s = () if self.storage_error else RETRY_DELAYS_S
        for delay_s in delays_s:
            try:
                return self._commit(changes)
            except StorageError as error:
                self.storage_error = error
                self._reserve_file.unlink(missing_ok=True)
                time.sleep(delay_s)
        return self._commit(changes)

    def _commit(self, changes: list[Change]) -> list[Any]:
        with self._database.writing() as database:
            self._record_heartbeat_if_due()
            return [change(database) for change in changes]

    def _commit_despite_outage(self, changes: list[Change]) -> list[Any]:
        """Commit to PostgreSQL, waiting for the server if it goes away.

        If the connection drops before the server confirms a commit, the commit may still have succeeded, and repeating
        it would store its replies twice. So each attempt ends by writing the time into our heartbeat. If the next
        attempt finds that time there, the earlier commit succeeded, and its results are returned.
        """
        database = self._database
        last_attempt_time = None
        has_warned = False
        results: list[Any] = []
        while True:
            try:
                with database.without_waiting(), database.writing():
                    if last_attempt_time and database.value(READ_HEARTBEAT, self.runner) == last_attempt_time:
                        return results
                    self._record_heartbeat_if_due()
                    results = [change(database) for change in changes]
                    last_attempt_time = database.value(WRITE_HEARTBEAT_IN_POSTGRES, self.runner)
                return results
            except StorageError as error:
                if not has_warned and not self.storage_error:
                    log.warning(
                        "%s\nNo more calls are sent until the server is back. Replies that have arrived are held in "
                        "memory.",
                        error,
                    )
                has_warned = True
                database.reconnect(error)
                # A regular heartbeat also frees the claims of silent runners. They could not reach the server either,
                # so give them time to come back.
                self._next_heartbeat_at = time.monotonic() + calls.DEAD_AFTER_S

    def _record_heartbeat_if_due(self) -> None:
        if time.monotonic() >= self._next_heartbeat_at:
            calls.record_heartbeat(self._database, self.runner)
            self._next_heartbeat_at = time.monotonic() + HEARTBEAT_INTERVAL_S
