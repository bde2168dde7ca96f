"""A connection to the ledger's database. Everything that differs between SQLite and PostgreSQL is here.

This module runs statements and transactions. `database.py` builds on it to open a workspace's ledger and to upgrade it.
"""

import logging
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

from alphalaw.errors import AlphalawError, InputError, StorageError
from alphalaw.sql import query
from alphalaw.store.ledger.database_errors import explain_postgres_error, explain_sqlite_error
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
T = TypeVar("T")

CHUNK_SIZE = 500
"""How many rows are fetched, or how many values are put in one `in (...)` list, at a time."""
RECONNECT_INTERVAL_S = 0.3
LOCK_WAIT_S = 60
"""How long SQLite waits for another process to finish writing."""
NAMED_PARAMETER = re.compile(r"\$(\w+)")


class Connection:
    """A connection to SQLite or PostgreSQL, whose errors are explained in the user's terms.

    Statements mark their parameters with `?` for both databases.

    Attributes:
        workspace: The workspace whose ledger this is, or None for a temporary ledger.
        name: How messages refer to the ledger.
        tick: The number of this connection's latest write transaction. The ledger numbers them from 1, and many rows
            store the tick that wrote them, so that a reader can tell what is new.
        is_postgres: Whether the database is PostgreSQL and not SQLite.
        is_read_only: Whether it is a SQLite file that this user cannot write to.
        should_stop_waiting: Returns True when we should no longer wait for a PostgreSQL server that has gone away.
    """

    def __init__(self, workspace: Workspace | None) -> None:
        """Connect to a workspace's ledger. With None, use an empty temporary file that is removed on closing."""
        self.workspace = workspace
        self.tick = 0
        self.is_read_only = False
        self.should_stop_waiting: Callable[[], bool] = lambda: False
        self._postgres_url = (workspace.ledger_url if workspace else None) or ""
        self.is_postgres = bool(self._postgres_url)
        if self.is_postgres:
            self.name = "the PostgreSQL ledger"
        elif workspace:
            self.name = str(workspace.ledger)
        else:
            self.name = "a temporary ledger"

        self._driver_error: type[Exception] = sqlite3.Error
        self._connection: Any
        with self._explaining_errors():
            self._connection = self._connect_postgres() if self.is_postgres else self._connect_sqlite()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    # Connecting

    def _connect_sqlite(self) -> sqlite3.Connection:
        # SQLite takes an empty address to mean a temporary file, which need not survive a crash.
        address = ""
        pragma = "synchronous = off"
        if workspace := self.workspace:
            address = workspace.ledger.absolute().as_uri()
            pragma = "synchronous = full"
            self.is_read_only = not (_is_writable(workspace.root) and _is_writable(workspace.ledger))
            # Only the owner may read a new ledger, and SQLite gives its other files the same permissions.
            # If the file cannot be made, SQLite's own error says why.
            with suppress(OSError):
                workspace.ledger.touch(0o600, exist_ok=False)

        if workspace and self.is_read_only:
            # A reader normally creates a write-ahead log and its index (-shm). Here it must use what exists.
            if not workspace.ledger_log.exists():
                # There is no log, so the file holds everything and SQLite need not look for one.
                address += "?immutable=1"
            elif Path(f"{workspace.ledger}-shm").exists():
                address += "?mode=ro"
            else:
                # There is a log but no index. These two settings make SQLite build the index in memory.
                address += "?mode=ro&vfs=unix-none"
                pragma = "locking_mode = exclusive"

        connection = sqlite3.connect(address, LOCK_WAIT_S, isolation_level=None, check_same_thread=False, uri=True)
        connection.execute(f"pragma {pragma}")
        # What a migration or a deletion removes must not stay behind in the file's free pages.
        connection.execute("pragma secure_delete = on")
        return connection

    def _connect_postgres(self) -> Any:
        try:
            import psycopg
        except ImportError:
            raise InputError(
                "ALPHALAW_LEDGER_URL names a PostgreSQL ledger, but its driver is not installed. Install it with "
                "`pip install '.[postgres]'`."
            ) from None
        self._driver_error = psycopg.Error
        try:
            # Prepared statements are off, because behind a pool such as PgBouncer none outlasts its transaction.
            return psycopg.connect(self._postgres_url, autocommit=True, connect_timeout=10, prepare_threshold=None)
        except psycopg.ProgrammingError:
            raise InputError(
                "ALPHALAW_LEDGER_URL is not a postgresql:// address. Correct it, or unset it to use SQLite."
            ) from None

    def reconnect(self, error: StorageError) -> None:
        """Wait until PostgreSQL is back, or raise `error` once `should_stop_waiting` returns True."""
        while not self.should_stop_waiting():
            time.sleep(RECONNECT_INTERVAL_S)
            with suppress(self._driver_error):
                lost_connection = self._connection
                self._connection = self._connect_postgres()
                lost_connection.close()
                return
        raise error

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        """Make a lost connection an immediate error inside the block, instead of waiting for the server."""
        usual_rule = self.should_stop_waiting
        self.should_stop_waiting = lambda: True
        try:
            yield
        finally:
            self.should_stop_waiting = usual_rule

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except self._driver_error as error:
            explain = explain_postgres_error if self.is_postgres else explain_sqlite_error
            raise explain(self.name, error) from None

    # Transactions

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """Open a write transaction with the next `tick`. Writers take turns, which makes claims and budgets exact.

        Only one such transaction is open at a time, across all processes. So two runners cannot both claim the same
        call, or both spend the last of a budget.
        """
        with self.holding_write_lock():
            self.tick = self.value("update ledger set tick = tick + 1 returning tick")
            yield self

    @contextmanager
    def holding_write_lock(self) -> Iterator[None]:
        """Open a write transaction without taking a tick, as a migration does."""
        with self._transaction("begin" if self.is_postgres else "begin immediate"):
            if self.is_postgres:
                # A machine that vanishes in a transaction must not hold the write lock for ever.
                timeout = "set_config('idle_in_transaction_session_timeout', '60s', true)"
                self.run(f"select {timeout}, pg_advisory_xact_lock(hashtext('alphalaw'))")
            yield

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """Open a read transaction. Its reads all see the ledger as it was at the first one, and block no writer."""
        with self._transaction("begin isolation level repeatable read" if self.is_postgres else "begin"):
            if self.is_postgres:
                self.run("set local idle_in_transaction_session_timeout = 0")
            yield self

    @contextmanager
    def _transaction(self, begin_statement: str) -> Iterator[None]:
        self.run(begin_statement)
        # Waiting for a lost server would not help, because a new connection could not continue this transaction.
        with self.without_waiting():
            try:
                yield
                self.run("commit")
            except BaseException:
                with suppress(AlphalawError):
                    self.run("rollback")
                raise

    # Statements

    @property
    def now(self) -> str:
        """A SQL expression for the time in Unix seconds, by the database's own clock, which every machine shares."""
        if self.is_postgres:
            return "extract(epoch from clock_timestamp())"
        # 2440587.5 is the Julian day of 1 January 1970.
        return "(julianday('now') - 2440587.5) * 86400"

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run a statement and return its rows. Outside a transaction, wait for a PostgreSQL server that is away.

        Raises:
            StorageError: If the database cannot be used, for instance because the disk is full.
            StatementError: If the database refuses this statement but is otherwise sound.
        """
        while True:
            try:
                with self._explaining_errors():
                    cursor = self._connection.execute(self._with_driver_placeholders(statement), parameters)
                    return list(cursor.fetchall()) if cursor.description else []
            except StorageError as error:
                is_connection_lost = self.is_postgres and self._connection.broken
                if not is_connection_lost or self.should_stop_waiting():
                    raise
                log.warning("The connection to the PostgreSQL ledger was lost. Waiting for the server to come back.")
                self.reconnect(error)

    def value(self, statement: str, *parameters: object) -> Any:
        """Run a statement and return the first value of its first row, or None if it gives no row."""
        rows = self.run(statement, *parameters)
        return rows[0][0] if rows else None

    def run_query(self, name: str, **parameters: object) -> list[tuple[Any, ...]]:
        """Run a file of sql/ledger/, with a value for each `$name` in it, and return its rows."""
        statement, values = prepare_query(name, **parameters)
        return self.run(statement, *values)

    def run_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Run a statement once for each row of parameters."""
        with self._explaining_errors():
            self._connection.cursor().executemany(self._with_driver_placeholders(statement), rows)

    def run_for_values(self, statement: str, values: Sequence[object], *parameters: object) -> list[tuple[Any, ...]]:
        """Run a statement that ends in `in` for any number of values, and return all of its rows.

        Args:
            statement: For example `select reply from calls where call_id in`.
            values: The values for the list that follows `in`. They are sent in chunks.
            *parameters: The values for the statement's own `?` marks.
        """
        rows = []
        for chunk in in_chunks(values):
            rows += self.run(f"{statement} ({placeholders(len(chunk))})", *parameters, *chunk)
        return rows

    def chunks(self, statement: str, *parameters: object, size: int = CHUNK_SIZE) -> Iterator[list[tuple[Any, ...]]]:
        """Yield the rows of a long result in lists of at most `size`."""
        with self._explaining_errors():
            # A named cursor keeps the result on the PostgreSQL server, but it needs a transaction.
            # Outside one, the driver fetches the whole result at once.
            can_name_cursor = self.is_postgres and self._connection.info.transaction_status.name != "IDLE"
            cursor = self._connection.cursor(uuid4().hex) if can_name_cursor else self._connection.cursor()
            cursor.execute(self._with_driver_placeholders(statement), parameters)
            while rows := cursor.fetchmany(size):
                yield rows
            cursor.close()

    def run_script(self, script: str) -> None:
        """Run several statements that have no parameters, inside the current transaction."""
        with self._explaining_errors():
            for statement in _split_statements(script):
                self._connection.execute(statement)

    def _with_driver_placeholders(self, statement: str) -> str:
        return statement.replace("%", "%%").replace("?", "%s") if self.is_postgres else statement

    # The schema

    def tables(self) -> list[str]:
        """Return the names of the ledger's tables."""
        if self.is_postgres:
            # to_regclass would not do: its cache misses a table that was made while we waited for the write lock.
            statement = "select tablename from pg_tables where schemaname = any(current_schemas(false))"
        else:
            statement = "select name from sqlite_master where type = 'table'"
        return [name for (name,) in self.run(statement)]

    def columns(self, table: str) -> list[str]:
        """Return the names of a table's columns, in order."""
        with self._explaining_errors():
            cursor = self._connection.execute(f"select * from {table} where false")
            return [column[0] for column in cursor.description]

    def copy_to(self, other: "Connection") -> None:
        """Copy this whole SQLite database over another."""
        with self._explaining_errors():
            self._connection.backup(other._connection)


def prepare_query(name: str, **parameters: object) -> tuple[str, list[object]]:
    """Return a file of sql/ledger/ with `?` in place of each `$name`, and the values in that order.

    A list becomes one `?` for each item, so a query can say `study in $studies`.
    """
    values: list[object] = []

    def take_value(match: re.Match[str]) -> str:
        value = parameters[match[1]]
        if isinstance(value, list):
            values.extend(value)
            return f"({placeholders(len(value))})"
        values.append(value)
        return "?"

    statement = NAMED_PARAMETER.sub(take_value, _query_without_comments(name))
    return statement, values


@cache
def _query_without_comments(name: str) -> str:
    """Return a query without its comment lines, in which a `$name` or a `?` would be taken for a parameter."""
    lines = query(name).splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("--"))


def placeholders(count: int) -> str:
    """Return `?, ?, ...` for this many values."""
    return ", ".join(["?"] * count)


def in_chunks(items: Iterable[T], size: int = CHUNK_SIZE) -> Iterator[list[T]]:
    """Yield the items in lists of at most `size`."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) or not path.exists()


def _split_statements(script: str) -> Iterator[str]:
    """Yield a script's statements. A semicolon in a comment or a string does not end one."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    if statement.strip():
        yield statement
