"""What the reader of a format returns."""

from dataclasses import dataclass, field
from pathlib import Path

from alphalaw.digest import digest
from alphalaw.tabular.rows import FileRow


@dataclass
class LogFile:
    """The rows of one file, query or data frame."""

    id: str
    """Stands for the file in the ledger. Importing the same file again replaces its records."""
    label: str
    """Its name in messages."""
    rows: list[FileRow]
    layout: str = ""
    """The format's name, such as "a log of Inspect". It is empty for a plain table."""
    notes: list[str] = field(default_factory=list)
    has_own_scores: bool = False
    """Whether the format says that a row's `is_correct` is the score of its whole conversation."""
    dataset: str = ""
    """The dataset of the rows that name none."""
    row_prefix: str = ""
    """A prefix for the ids that are made for rows without any, so that the problems of several files stay apart."""


def id_of_path(path: Path) -> str:
    """Return a file's id: its name and a hash of its full path, so that a bundle never reveals the path."""
    return build_file_id(path.name, str(path.resolve()))


def build_file_id(name: str, identity: object) -> str:
    """Return an id made of a name for people and a hash of whatever identifies the file."""
    return f"{name} {digest(identity)[:12]}"


def name_in_file_id(file: str) -> str:
    """Return the name in a file's id."""
    return file.rpartition(" ")[0]
