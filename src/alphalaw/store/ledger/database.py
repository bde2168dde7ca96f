"""A connection to the ledger. All that differs between SQLite and PostgreSQL is here."""

import logging
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from filelock import FileLock

from alphalaw.errors import AlphalawError, InputError, StorageError
from alphalaw.sql import migrations, query
from alphalaw.store.ledger.database_errors import check_file, postgres_fault, sqlite_fault
from alphalaw.store.ledger.migrations import format_3
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
CHUNK_SIZE = 500
REWRITES = {3: format_3.rewrite}
"""By format: what its migration does in Python, before its SQL."""
PARAMETER = re.compile(r"\$(\w+)")
RECONNECT_S = 0.3
LOCK_WAIT_S = 60
RUNNER_SILENCE_S = 10
"""A runner of any release that has been silent for this long has ended."""


class Database:
    """Statements mark their parameters with `?`."""

    def __init__(self, workspace: Workspace | None) -> None:
        """With no workspace, an empty ledger in a temporary file that goes when it is closed."""
        self.workspace, self.tick = workspace, 0
        """`tick` is the number of the current write transaction."""
        url = workspace and workspace.ledger_url
        self._is_postgres = bool(url)
        self._name = "the PostgreSQL ledger" if url else str(workspace.ledger) if workspace else "a temporary ledger"
        self._errors: type[Exception] = sqlite3.Error
        self._is_read_only = False
        self.should_stop_waiting: Callable[[], bool] = lambda: False
        """Says when to stop waiting for a PostgreSQL server that has gone away."""
        self._url = url or ""
        self._connection: Any
        with self._explained():
            self._connection = self._connect_postgres(url) if url else self._connect_sqlite(workspace)

    def _connect_sqlite(self, workspace: Workspace | None) -> sqlite3.Connection:
        address, setting = "", "synchronous = off"
        if workspace:
            address, setting = workspace.ledger.absolute().as_uri(), "synchronous = full"
            self._is_read_only = not all(map(_is_writable, (workspace.root, workspace.ledger)))
            # SQLite gives its other files the same permissions, and says why if the file cannot be made.
            with suppress(OSError):
                workspace.ledger.touch(0o600, exist_ok=False)
        if workspace and self._is_read_only:
            # A reader normally makes a write-ahead log and its index (-shm). Here it must do with what there is.
            if not workspace.ledger_log.exists():
                address += "?immutable=1"
            elif Path(f"{workspace.ledger}-shm").exists():
                address += "?mode=ro"
            else:
                address, setting = f"{address}?mode=ro&vfs=unix-none", "locking_mode = exclusive"
        connection = sqlite3.connect(address, LOCK_WAIT_S, isolation_level=None, check_same_thread=False, uri=True)
        connection.execute(f"pragma {setting}")
        # What a migration or a deletion removes must not stay behind in the file's free pages.
        connection.execute("pragma secure_delete = on")
        return connection

    def _connect_postgres(self, url: str) -> Any:
        try:
            import psycopg
        except ImportError:
            raise InputError("a PostgreSQL ledger needs the extra: pip install '.[postgres]'") from None
        self._errors = psycopg.Error
        try:
            # Behind a pool such as PgBouncer, nothing outlasts a transaction, not even a prepared statement.
            return psycopg.connect(url, autocommit=True, connect_timeout=10, prepare_threshold=None)
        except psycopg.ProgrammingError:
            raise InputError("ALPHALAW_LEDGER_URL is not a postgresql:// address") from None

    def reconnect(self, error: StorageError) -> None:
        """Wait until PostgreSQL is back. Raises the error if we give up first."""
        while not self.should_stop_waiting():
            time.sleep(RECONNECT_S)
            with suppress(self._errors):
                lost, self._connection = self._connection, self._connect_postgres(self._url)
                lost.close()
                return
        raise error

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        """In the block, a lost connection is an error at once."""
        before, self.should_stop_waiting = self.should_stop_waiting, lambda: True
        try:
            yield
        finally:
            self.should_stop_waiting = before

    @classmethod
    def open_without_upgrading(cls, workspace: Workspace) -> Self:
        """Connect, whatever the ledger's format."""
        workspace.protect()
        if not workspace.ledger_url:
            check_file(workspace)
        return cls(workspace)

    @classmethod
    def open(cls, workspace: Workspace, *, create: bool = False) -> Self:
        """Connect, bringing an older ledger up to date and refusing a newer one.

        Without `create`, an older ledger that cannot be changed now is read through an upgraded copy.
        """
        if create:
            workspace.create()
        elif not workspace.has_ledger:
            raise InputError(f"{workspace.root} holds no study yet; start one with: alphalaw run")
        database = cls.open_without_upgrading(workspace)
        try:
            if database.format_version() == len(migrations()):
                return database
            if not database._is_postgres and not create and (database._is_read_only or database.is_in_use()):
                with database:
                    return database._upgraded_copy()
            if not database._is_postgres and not database._is_read_only:
                # SQLite does not wait for other connections when it changes its journal.
                with FileLock(workspace.root / ".ledger.lock"):
                    database.run("pragma journal_mode = wal")
            database.migrate()
        except BaseException:
            database.close()
            raise
        return database

    def format_version(self) -> int:
        """0 for an empty database. A format newer than ours is refused."""
        version = int(self.value("select version from ledger")) if "ledger" in self.tables() else 0
        if version > (newest := len(migrations())):
            raise InputError(
                f"{self._name} has format {version}, but this alphalaw reads up to {newest}; "
                "upgrade alphalaw. Nothing was changed"
            )
        return version

    def tables(self) -> list[str]:
        # Not to_regclass, whose cache misses a table that was made while we waited for the write lock.
        listing = (
            "select tablename from pg_tables where schemaname = any(current_schemas(false))"
            if self._is_postgres
            else "select name from sqlite_master where type = 'table'"
        )
        return [name for (name,) in self.run(listing)]

    def columns(self, table: str) -> list[str]:
        with self._explained():
            return [column[0] for column in self._connection.execute(f"select * from {table} where false").description]

    def is_in_use(self) -> bool:
        """Whether any process is running a study."""
        alive = f"select 1 from runners where seen_at >= {self.now} - {RUNNER_SILENCE_S}"
        return self.format_version() > 0 and bool(self.value(alive))

    def _upgraded_copy(self) -> Self:
        copy = type(self)(None)
        with self._explained():
            self._connection.backup(copy._connection)
        copy._name, copy.workspace = self._name, self.workspace
        with copy._locked():
            copy._apply_migrations(len(migrations()))
        copy.run("pragma query_only = on")
        return copy

    def migrate(self, to: int | None = None) -> None:
        """Reach a format, by default the newest, in one transaction. Of two processes, the second finds it done."""
        target = to or len(migrations())
        with self._locked():
            if self.format_version() < target and self.is_in_use():
                # That run would fail to store its replies in tables that have changed.
                raise InputError(
                    f"an earlier version of alphalaw is running a study in {self._name}, which this version must "
                    f"upgrade; try again {RUNNER_SILENCE_S} s after that run has ended. Nothing was changed"
                )
            self._apply_migrations(target)

    def _apply_migrations(self, target: int) -> None:
        if (version := self.format_version()) == 0:
            self.run("create table ledger (version integer not null, tick bigint not null, id text not null)")
            self.run("insert into ledger (version, tick, id) values (0, 0, ?)", uuid4().hex)
        try:
            with self._explained():
                for reached, script in enumerate(migrations()[version:target], version + 1):
                    if rewrite := REWRITES.get(reached):
                        rewrite(self)
                    for statement in _statements(script):
                        self._connection.execute(statement)
        except AlphalawError as error:
            raise StorageError(f"cannot upgrade the ledger to format {target}, so it is unchanged: {error}") from None
        self.run("update ledger set version = ?", max(version, target))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise (postgres_fault if self._is_postgres else sqlite_fault)(self._name, error) from None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self.run(begin)
        # A new connection could not go on with this transaction.
        with self.without_waiting():
            try:
                yield
                self.run("commit")
            except BaseException:
                with suppress(AlphalawError):
                    self.run("rollback")
                raise

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._transaction("begin" if self._is_postgres else "begin immediate"):
            if self._is_postgres:
                # A machine that vanishes in a transaction must not hold the write lock for ever.
                timeout = "set_config('idle_in_transaction_session_timeout', '60s', true)"
                self.run(f"select {timeout}, pg_advisory_xact_lock(hashtext('alphalaw'))")
            yield

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """A transaction. Writers take turns, which is what makes claims and budgets exact."""
        with self._locked():
            self.tick = self.value("update ledger set tick = tick + 1 returning tick")
            yield self

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """Reads in the block see the ledger as it was at the first of them, and hold up no writer."""
        with self._transaction("begin isolation level repeatable read" if self._is_postgres else "begin"):
            if self._is_postgres:
                self.run("set local idle_in_transaction_session_timeout = 0")
            yield self

    @property
    def now(self) -> str:
        """SQL for the database's own clock, which every machine shares."""
        return (
            "extract(epoch from clock_timestamp())" if self._is_postgres else "(julianday('now') - 2440587.5) * 86400"
        )

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Outside a transaction, a statement waits for a PostgreSQL server that has gone away."""
        while True:
            try:
                with self._explained():
                    cursor = self._connection.execute(self._marked(statement), parameters)
                    return list(cursor.fetchall()) if cursor.description else []
            except StorageError as error:
                if not (self._is_postgres and self._connection.broken) or self.should_stop_waiting():
                    raise
                log.warning("waiting for the PostgreSQL ledger to come back")
                self.reconnect(error)

    def select(self, name: str, **parameters: object) -> list[tuple[Any, ...]]:
        """Run one of the queries in sql/ledger/."""
        return self.run(*statement_and_values(name, **parameters))

    def ledger_id(self) -> str:
        return str(self.value("select id from ledger"))

    def last_tick(self) -> int:
        """The number of the last write transaction, by any process."""
        return int(self.value("select tick from ledger"))

    def run_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._explained():
            self._connection.cursor().executemany(self._marked(statement), rows)

    def value(self, statement: str, *parameters: object) -> Any:
        """The first value of the first row, or None."""
        return next((row[0] for row in self.run(statement, *parameters)), None)

    def chunks(self, statement: str, *parameters: object, size: int = CHUNK_SIZE) -> Iterator[list[tuple[Any, ...]]]:
        """A long result, a few rows at a time."""
        with self._explained():
            # PostgreSQL's own cursors need a transaction. Outside one, the whole result is fetched at once.
            is_paged = self._is_postgres and self._connection.info.transaction_status.name != "IDLE"
            cursor = self._connection.cursor(uuid4().hex) if is_paged else self._connection.cursor()
            cursor.execute(self._marked(statement), parameters)
            while rows := cursor.fetchmany(size):
                yield rows
            cursor.close()

    def run_for_values(self, statement: str, values: Sequence[object], *parameters: object) -> list[tuple[Any, ...]]:
        """Run a statement that ends in `in` for any number of values."""
        parts = (values[start : start + CHUNK_SIZE] for start in range(0, len(values), CHUNK_SIZE))
        return [
            row for part in parts for row in self.run(f"{statement} ({','.join('?' * len(part))})", *parameters, *part)
        ]

    def _marked(self, statement: str) -> str:
        return statement.replace("%", "%%").replace("?", "%s") if self._is_postgres else statement

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def statement_and_values(name: str, **parameters: object) -> tuple[Any, ...]:
    """The arguments for `run` or `chunks`: a file from sql/ledger/, and a value for each `$name` in it.

    A list is spelt out, as in `study in $studies`.
    """
    values: list[object] = []

    def marks(found: re.Match[str]) -> str:
        value = parameters[found[1]]
        values.extend(value if isinstance(value, list) else [value])
        return f"({', '.join('?' * len(value))})" if isinstance(value, list) else "?"

    return PARAMETER.sub(marks, query(name)), *values


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) or not path.exists()


def _statements(script: str) -> Iterator[str]:
    """A semicolon in a comment or a string ends no statement."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    if statement.strip():
        yield statement
