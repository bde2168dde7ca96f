"""The folder that holds a user's ledger, results and report.

Every other module asks a `Workspace` for these paths, so the folder's layout is defined only here.
"""

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

from alphalaw.errors import InputError

Folder = str | Path | None
"""A workspace as the user names it. None stands for the default."""

PRIVATE_ENTRIES = ("ledger.sqlite*", "results.duckdb*", "editions", "report.html", "report[-.]*.html", "prefect")
"""Glob patterns for the files and folders that alphalaw writes and that hold replies, results or a password."""
OTHER_OWN_ENTRIES = ("studies", "expectations", ".ledger.lock", ".reserve-*", ".results.link", ".report*")
"""Glob patterns for alphalaw's files and folders that are not in `PRIVATE_ENTRIES`."""
GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO


@dataclass(frozen=True)
class Workspace:
    """The paths inside one workspace. The folder need not exist yet."""

    root: Path
    """The folder itself."""

    @classmethod
    def at(cls, folder: Folder = None) -> Self:
        """Return the workspace in this folder. The default is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace."""
        root = Path(folder or os.environ.get("ALPHALAW_WORKSPACE") or "alphalaw-workspace")
        return cls(root.expanduser().resolve())

    def create(self) -> None:
        """Make the folder if it is missing, and keep other users out of it.

        Raises:
            InputError: If the folder cannot be made.
        """
        try:
            self.root.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.root} cannot be used as the workspace: {error.strerror}. Choose another with --workspace."
            ) from None
        self.protect()

    def protect(self) -> None:
        """Let only the owner read alphalaw's private files, and the whole folder if all its entries are alphalaw's.

        A folder that is missing, read-only or someone else's stays as it is.
        """
        with suppress(OSError):
            status = self.root.stat()
            is_writable = status.st_mode & stat.S_IWUSR
            if status.st_uid != os.getuid() or not is_writable:
                return

            entries = list(self.root.iterdir())
            holds_only_our_entries = all(_matches(entry, PRIVATE_ENTRIES + OTHER_OWN_ENTRIES) for entry in entries)
            # The sticky bit marks a folder that is meant for everyone, such as /tmp.
            is_shared = status.st_mode & stat.S_ISVTX
            if holds_only_our_entries and not is_shared:
                _restrict_to_owner(self.root)
            for entry in entries:
                if _matches(entry, PRIVATE_ENTRIES) and not entry.is_symlink():
                    _restrict_to_owner(entry)

    @property
    def ledger_url(self) -> str | None:
        """A PostgreSQL ledger's address. It may hold a password, so it comes from the environment only."""
        return os.environ.get("ALPHALAW_LEDGER_URL") or None

    @property
    def ledger(self) -> Path:
        """The SQLite ledger, which is used unless there is a `ledger_url`."""
        return self.root / "ledger.sqlite"

    @property
    def ledger_log(self) -> Path:
        """SQLite's write-ahead log, which is there while the ledger is open and after a crash."""
        return self.root / "ledger.sqlite-wal"

    @property
    def has_ledger(self) -> bool:
        """Whether there is a ledger, or should be one.

        This is also true if only the results are left, so that opening the ledger reports that it is missing.
        """
        return self.ledger_url is not None or self.ledger.exists() or self.results.exists()

    @property
    def results(self) -> Path:
        """The DuckDB file with the published results."""
        return self.root / "results.duckdb"

    @property
    def editions(self) -> Path:
        """The files that `results` links to, one folder for each time it was published."""
        return self.root / "editions"

    @property
    def report(self) -> Path:
        """The report on all studies."""
        return self.root / "report.html"

    def report_file(self, study: str | None = None, *, conversations: bool = True) -> Path:
        """Return the path of the report on one study or on all, with or without the conversations."""
        name = "report-" + re.sub(r"[^A-Za-z0-9.@-]+", "_", study) if study else "report"
        return self.root / (f"{name}.html" if conversations else f"{name}.no-conversations.html")

    @property
    def exports(self) -> Path:
        """Where `export` writes by default."""
        return self.root / "export"

    @property
    def expectations(self) -> Path:
        """The user's expectation suites, which replace the built-in ones of the same name."""
        return self.root / "expectations"

    @property
    def studies(self) -> Path:
        """The study files of restored bundles."""
        return self.root / "studies"

    @property
    def prefect(self) -> Path:
        """The folder in which the workspace's own Prefect server keeps its files."""
        return self.root / "prefect"

    @property
    def login(self) -> Path:
        """The file with the user name and password for `alphalaw serve`, as `name:password`."""
        return self.prefect / "login"


def _restrict_to_owner(path: Path) -> None:
    """Take away the permissions of the group and of others, if that is possible."""
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & GROUP_AND_OTHERS:
            path.chmod(mode & ~GROUP_AND_OTHERS)


def _matches(entry: Path, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(entry.name, pattern) for pattern in patterns)
