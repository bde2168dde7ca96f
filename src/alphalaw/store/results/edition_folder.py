"""One edition of the results: a folder with a DuckDB file, and our notes on what it was made from.

`editions.py` decides which of a workspace's editions is the current one, and publishes new ones.
"""

import json
import logging
import re
import shutil
import tempfile
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import duckdb

from alphalaw.store.results.table import quote_literal

log = logging.getLogger("alphalaw")
DUCKDB_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
MEMORY_LIMIT = "600MB"
STORAGE_VERSION = "v1.4.0"
"""The oldest DuckDB that opens our files. By default DuckDB 2 writes a format that no 1.x client reads."""
DATABASE_NAME = "results.duckdb"
WAL_NAME = f"{DATABASE_NAME}.wal"
"""DuckDB's write-ahead log, which holds the writes that have not reached the database file yet."""

Stamp = list[list[int]]
"""The size and modification time of a database and of its write-ahead log. Any write changes it."""


@dataclass(frozen=True)
class EditionNotes:
    """What we know about an edition. It is stored as edition.json, under these names."""

    ledger: str | None = None
    """The id of the ledger that the tables were made from."""
    tick: int | None = None
    """The number of that ledger's latest write transaction at the time."""
    fingerprints: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each study and ledger table, a short text that changes whenever the study's rows there do."""
    code: str | None = None
    """The `freshness.code_version` that made the tables."""
    basis: str | None = None
    """A hash of the code's version and of the expectation suites. If it has changed, every table is made again."""
    checksums: dict[str, str] = field(default_factory=dict)
    """A checksum for each of our own tables, which shows whether the user has edited it."""
    published: Stamp | None = None
    """The edition's stamp when it was published."""
    taken: Stamp | None = None
    """The edition's stamp when it was published or last copied into a later edition.

    If its stamp is now different, it holds writes that no other edition has.
    """
    kept_because: str | None = None
    """Why it must not be deleted once it is superseded, as words that follow the file's name in a warning."""


class Edition:
    """A folder with a results database.

    Attributes:
        folder: The folder.
        file: The database in it.
        notes: Our notes on it. They are empty if their file is missing or damaged, so that the tables are made again.
        needs_rewriting: Set this on a draft to have `rewrite` called before it is published.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / DATABASE_NAME
        self.needs_rewriting = False
        self._notes_file = folder / "edition.json"
        self.notes = _read_notes(self._notes_file)

    def save(self, **changes: Any) -> None:
        """Change these fields of the notes, and write all the notes to disk in one step."""
        self.notes = replace(self.notes, **changes)
        known_notes = {name: value for name, value in asdict(self.notes).items() if value is not None}
        draft_file = self._notes_file.with_suffix(".draft")
        draft_file.write_text(json.dumps(known_notes))
        draft_file.replace(self._notes_file)

    def stamp(self) -> Stamp:
        """Return a value that changes whenever someone writes to the database. It has an entry per non-empty file."""
        stats = [file.stat() for file in (self.file, self.folder / WAL_NAME) if file.exists()]
        return [[stat.st_size, stat.st_mtime_ns] for stat in stats if stat.st_size]

    def open_error(self) -> str | None:
        """Return DuckDB's reason why a reader cannot open the database, or None if one can."""
        # Within one process, DuckDB admits only connections with the same settings. So try ours, and the defaults.
        for config in (DUCKDB_CONFIG, {}):
            try:
                duckdb.connect(self.file, read_only=True, config=config).close()
            except duckdb.Error as error:
                # Callers look for words such as "lock" in the reason, so a folder called "lock" must not be part of it.
                reason = str(error).replace(str(self.folder), "")
            else:
                return None
        return reason

    def is_open_for_writing(self) -> bool:
        """Return whether this or another process has a read-write connection to the database."""
        return re.search(r"\block\b|different configuration", self.open_error() or "") is not None

    def copy_to(self, folder: Path) -> None:
        """Copy the database, with any write-ahead log, into another folder."""
        for name in (DATABASE_NAME, WAL_NAME):
            if (self.folder / name).exists():
                shutil.copyfile(self.folder / name, folder / name)

    def rewrite(self) -> None:
        """Replace the database by a fresh copy of its contents, in our storage version.

        DuckDB leaves deleted rows in a file's free blocks, and a file keeps the version that it was created with.
        """
        try:
            self._rewrite_as(STORAGE_VERSION)
        except (duckdb.InvalidInputException, duckdb.BinderException, duckdb.NotImplementedException) as error:
            log.warning(
                "%s does not open in DuckDB 1.x, because a table that you added needs a later version (%s). Open it "
                "with DuckDB 2, or drop that table.",
                DATABASE_NAME,
                error,
            )
            self._rewrite_as("latest")

    def _rewrite_as(self, storage_version: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            new_file = Path(folder, DATABASE_NAME)
            quoted_path = quote_literal(str(new_file))
            with duckdb.connect(self.file, config=DUCKDB_CONFIG | {"memory_limit": MEMORY_LIMIT}) as connection:
                connection.execute(f"attach {quoted_path} as new (storage_version '{storage_version}')")
                connection.execute("copy from database results to new")
                connection.execute("detach new")
            new_file.replace(self.file)


def _read_notes(file: Path) -> EditionNotes:
    try:
        stored = json.loads(file.read_text())
    except (FileNotFoundError, ValueError):
        return EditionNotes()
    # Another version of alphalaw may have kept other notes.
    known_names = {note.name for note in fields(EditionNotes)}
    return EditionNotes(**{name: value for name, value in stored.items() if name in known_names})
