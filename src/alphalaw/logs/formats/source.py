"""What the reader of a format returns."""

from dataclasses import dataclass, field
from pathlib import Path

from alphalaw.digest import digest
from alphalaw.tabular.rows import FileRow


@dataclass
class LogSource:
    """The rows of one file, query or data frame."""

    id: str
    """Stands for the source in the ledger. Importing the same source again replaces its records."""
    label: str
    """Its name in messages."""
    rows: list[FileRow]
    layout: str = ""
    """The format's name, where it is no plain table."""
    notes: list[str] = field(default_factory=list)
    has_own_scores: bool = False
    """Whether the format says that a row's `is_correct` is the score of its whole conversation."""
    dataset: str = ""
    """The dataset of the rows that name none."""
    row_prefix: str = ""
    """Keeps apart the problems of several files, where the rows have no ids."""


def file_id(path: Path) -> str:
    """Return a file's id: its name and a hash of its place, so that no path travels in a bundle."""
    return source_id(path.name, str(path.resolve()))


def source_id(name: str, identity: object) -> str:
    """Return an id made of a name for people and a hash of whatever identifies the source."""
    return f"{name} {digest(identity)[:12]}"


def source_name(source: str) -> str:
    """Return the name in a source's id."""
    return source.rpartition(" ")[0]
