"""A connection to the ledger. All that differs between SQLite and PostgreSQL is here."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self
from uuid import uuid4

from filelock import FileLock

from alphalaw.errors import InputError, StorageError
from alphalaw.sql import migrations
from alphalaw.workspace import Workspace

CHUNK = 500


class Database:
    """Statements mark their parameters with `?`."""

    def __init__(self, workspace: Workspace) -> None:
        self.tick = 0
        """The number of the current write transaction."""
        self._is_postgres = workspace.ledger_url is not None
        self._name = "the PostgreSQL ledger" if self._is_postgres else str(workspace.ledger)
        self._failures: tuple[type[Exception], ...] = (sqlite3.DatabaseError,)
        self._connection: Any
        if workspace.ledger_url:
            self._connection = self._connect_postgres(workspace.ledger_url)
        else:
            with self._explained():
                self._connection = sqlite3.connect(
                    workspace.ledger, timeout=60, isolation_level=None, check_same_thread=False
                )
            self.run("pragma synchronous = full")

    def _connect_postgres(self, url: str) -> Any:
        try:
            import psycopg
        except ImportError:
            raise InputError("a PostgreSQL ledger needs the extra: pip install '.[postgres]'") from None
        self._failures = (psycopg.OperationalError, psycopg.InterfaceError, psycopg.errors.InternalError)
        try:
            # A machine that vanishes in a transaction must not hold the write lock for ever.
            options = "-c idle_in_transaction_session_timeout=60s"
            with self._explained():
                return psycopg.connect(url, autocommit=True, connect_timeout=10, options=options)
        except psycopg.ProgrammingError:
            raise InputError("ALPHALAW_LEDGER_URL is not a postgresql:// address") from None

    @classmethod
    def open(cls, workspace: Workspace, *, create: bool = False) -> Self:
        """Connect, bringing an older ledger up to date and refusing a newer one."""
        if create:
            workspace.create()
        elif not workspace.has_ledger:
            raise InputError(f"{workspace.root} holds no study yet; start one with: alphalaw run")
        database, scripts = cls(workspace), migrations()
        if (version := database._version()) > len(scripts):
            database.close()
            raise InputError(
                f"{database._name} has format {version}, but this alphalaw reads up to {len(scripts)}; "
                "upgrade alphalaw. Nothing was changed"
            )
        if version < len(scripts):
            database._migrate(workspace, scripts)
        return database

    def _version(self) -> int:
        listed = (
            "to_regclass('ledger') is not null"
            if self._is_postgres
            else "count(*) from sqlite_master where name = 'ledger'"
        )
        return int(self.value("select version from ledger")) if self.value(f"select {listed}") else 0

    def _migrate(self, workspace: Workspace, scripts: list[str]) -> None:
        if not self._is_postgres:
            # SQLite does not wait for other connections when it changes its journal.
            with FileLock(workspace.root / ".ledger.lock"):
                self.run("pragma journal_mode = wal")
        with self._locked():
            if (version := self._version()) == 0:
                self.run("create table ledger (version integer not null, tick bigint not null, id text not null)")
                self.run("insert into ledger values (0, 0, ?)", uuid4().hex)
            for script in scripts[version:]:
                for statement in filter(str.strip, script.split(";\n")):
                    self.run(statement)
            self.run("update ledger set version = ?", max(version, len(scripts)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            raise StorageError(f"cannot use {self._name}: {str(error).strip()}") from None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.run("begin" if self._is_postgres else "begin immediate")
        try:
            if self._is_postgres:
                self.run("select pg_advisory_xact_lock(hashtext('alphalaw'))")
            yield
            self.run("commit")
        except BaseException:
            with suppress(StorageError):
                self.run("rollback")
            raise

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """A transaction. Writers take turns, which is what makes claims and budgets exact."""
        with self._locked():
            self.tick = self.value("update ledger set tick = tick + 1 returning tick")
            yield self

    @property
    def now(self) -> str:
        """SQL for the database's own clock, which every machine shares."""
        return (
            "extract(epoch from clock_timestamp())" if self._is_postgres else "(julianday('now') - 2440587.5) * 86400"
        )

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self._explained():
            cursor = self._connection.execute(self._marked(statement), parameters)
            return list(cursor.fetchall()) if cursor.description else []

    def run_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._explained():
            self._connection.cursor().executemany(self._marked(statement), rows)

    def value(self, statement: str, *parameters: object) -> Any:
        """The first value of the first row, or None."""
        return next((row[0] for row in self.run(statement, *parameters)), None)

    def chunks(self, statement: str, *parameters: object, size: int = CHUNK) -> Iterator[list[tuple[Any, ...]]]:
        """A long result, a few rows at a time."""
        with self._explained():
            cursor = (
                self._connection.cursor(uuid4().hex, withhold=True) if self._is_postgres else self._connection.cursor()
            )
            cursor.execute(self._marked(statement), parameters)
            while rows := cursor.fetchmany(size):
                yield rows
            cursor.close()

    def among(self, statement: str, values: Sequence[object], *parameters: object) -> list[tuple[Any, ...]]:
        """Run a statement that ends in `in` for any number of values."""
        parts = (values[start : start + CHUNK] for start in range(0, len(values), CHUNK))
        return [
            row for part in parts for row in self.run(f"{statement} ({','.join('?' * len(part))})", *parameters, *part)
        ]

    def _marked(self, statement: str) -> str:
        return statement.replace("?", "%s") if self._is_postgres else statement

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
