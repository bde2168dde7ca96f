"""Opening a workspace's ledger, and upgrading one that an earlier version of alphalaw wrote.

A ledger's *format* is the number of migrations in sql/migrations/ that have been applied to it. The other modules of
this package take an open `Database` as their first argument.
"""

from typing import Self
from uuid import uuid4

from filelock import FileLock

from alphalaw.errors import AlphalawError, InputError, StorageError
from alphalaw.sql import migrations
from alphalaw.store.ledger.connection import Connection
from alphalaw.store.ledger.database_errors import check_ledger_file
from alphalaw.store.ledger.migrations import REWRITES
from alphalaw.workspace import Workspace

RUNNER_SILENCE_S = 10
"""A runner is a process that runs a study. One that has sent no heartbeat for this long has ended.

The runner may be an earlier release of alphalaw, so this must be longer than any release waits between heartbeats.
"""


class Database(Connection):
    """A workspace's ledger. Use `with Database.open(workspace) as ledger`."""

    @classmethod
    def open(cls, workspace: Workspace, *, create: bool = False) -> Self:
        """Connect to the ledger, and bring it up to the newest format.

        Args:
            workspace: The workspace whose ledger to open.
            create: Whether the caller is about to write, so that a missing ledger is created. Without it, an older
                SQLite ledger that is read-only or in use is left as it is, and an upgraded read-only copy is returned.

        Raises:
            InputError: If there is no ledger, if its format is newer than ours, or if it must be upgraded while an
                earlier version is running a study in it.
            StorageError: If it cannot be read or upgraded.
        """
        if create:
            workspace.create()
        elif not workspace.has_ledger:
            raise InputError(f"The workspace {workspace.root} holds no study yet. Start one with `alphalaw run`.")

        database = cls.open_without_upgrading(workspace)
        try:
            if database.format_version() == len(migrations()):
                return database
            if not database.is_postgres:
                if not create and (database.is_read_only or database.is_in_use()):
                    with database:
                        return database._make_upgraded_copy()
                if not database.is_read_only:
                    # SQLite does not wait for other connections when it changes its journal mode, so we take turns.
                    with FileLock(workspace.root / ".ledger.lock"):
                        database.run("pragma journal_mode = wal")
            database.migrate()
        except BaseException:
            database.close()
            raise
        return database

    @classmethod
    def open_without_upgrading(cls, workspace: Workspace) -> Self:
        """Connect to the ledger, whatever its format."""
        workspace.protect()
        if not workspace.ledger_url:
            check_ledger_file(workspace)
        return cls(workspace)

    def format_version(self) -> int:
        """Return the ledger's format, which is 0 for an empty database.

        Raises:
            InputError: If the format is newer than this version of alphalaw knows.
        """
        version = int(self.value("select version from ledger")) if "ledger" in self.tables() else 0
        newest = len(migrations())
        if version > newest:
            raise InputError(
                f"A newer version of alphalaw wrote {self.name}. It has format {version}, and this version reads "
                f"formats up to {newest}. Nothing was changed. Upgrade alphalaw to open it."
            )
        return version

    def ledger_id(self) -> str:
        """Return the random id that this ledger was given when it was created."""
        return str(self.value("select id from ledger"))

    def last_tick(self) -> int:
        """Return the number of the latest write transaction, by any process."""
        return int(self.value("select tick from ledger"))

    def is_in_use(self) -> bool:
        """Return whether any process is running a study."""
        live_runners = f"select 1 from runners where seen_at >= {self.now} - {RUNNER_SILENCE_S}"
        return self.format_version() > 0 and bool(self.value(live_runners))

    def migrate(self, to: int | None = None) -> None:
        """Upgrade to a format, by default the newest, in one transaction.

        If two processes try at once, the second waits and then finds nothing to do.
        """
        target = to or len(migrations())
        with self.holding_write_lock():
            if self.format_version() < target and self.is_in_use():
                # That run would fail to store its replies in tables that have changed.
                raise InputError(
                    f"An earlier version of alphalaw is running a study in {self.name}, and this version must upgrade "
                    f"the ledger before using it. Nothing was changed. Try again {RUNNER_SILENCE_S} seconds after "
                    "that run has ended."
                )
            self._apply_migrations(target)

    def _make_upgraded_copy(self) -> Self:
        """Return a temporary, read-only copy of this ledger in the newest format."""
        copy = type(self)(workspace=None)
        self.copy_to(copy)
        copy.name = self.name
        copy.workspace = self.workspace
        # Not `migrate`, which would see the copied heartbeats and refuse, as if a study were running in the copy.
        with copy.holding_write_lock():
            copy._apply_migrations(len(migrations()))
        copy.run("pragma query_only = on")
        return copy

    def _apply_migrations(self, target: int) -> None:
        version = self.format_version()
        if version == 0:
            self.run("create table ledger (version integer not null, tick bigint not null, id text not null)")
            self.run("insert into ledger (version, tick, id) values (0, 0, ?)", uuid4().hex)
        try:
            for next_version, script in enumerate(migrations()[version:target], start=version + 1):
                # Some migrations have a Python step, which rewrites stored JSON before their SQL runs.
                if next_version in REWRITES:
                    REWRITES[next_version](self)
                self.run_script(script)
        except AlphalawError as error:
            raise StorageError(
                f"alphalaw cannot upgrade the ledger to format {target}, so the ledger is unchanged. {error}"
            ) from None
        self.run("update ledger set version = ?", max(version, target))
