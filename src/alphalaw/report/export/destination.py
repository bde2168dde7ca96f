"""Decide where an export goes and in which format, from the user's `--output` and `--format`."""

import re
from dataclasses import dataclass
from pathlib import Path

from alphalaw.errors import InputError, describe_unknown

SUFFIXES = {"csv": ".csv", "parquet": ".parquet", "latex": ".tex", "markdown": ".md", "svg": ".svg", "pdf": ".pdf"}
"""The ending of a file in each format."""
MAX_STEM_CHARACTERS = 150


@dataclass(frozen=True)
class Destination:
    """A file or a folder to export to."""

    path: Path
    """The file or the folder."""
    format: str
    """One of the keys of `SUFFIXES`."""
    is_file: bool
    """Whether everything goes into the one file `path`. Otherwise each table or figure gets a file in that folder."""

    @property
    def is_for_figures(self) -> bool:
        """Whether the format holds pictures rather than tables."""
        return self.format in ("svg", "pdf")

    @property
    def is_document(self) -> bool:
        """Whether the format is one for people to read. One such file can hold several tables."""
        return self.format in ("latex", "markdown")

    def prepare_file(self, name: str, part_number: int = 1) -> Path:
        """Return the path to write a table or a figure to, after creating its folder. Later parts are numbered."""
        stem = re.sub(r"[^\w.@-]+", "-", name)[:MAX_STEM_CHARACTERS]
        if part_number > 1:
            stem += f"_{part_number}"
        path = self.path if self.is_file else self.path / (stem + SUFFIXES[self.format])
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def choose_destination(output: str | Path, format: str | None, default_format: str = "csv") -> Destination:
    """Return the destination that a path and a format mean.

    Args:
        output: A path with the ending of one of the formats is a file, unless it is a folder already. Any other path
            is a folder.
        format: By default it follows from the file's ending.
        default_format: The format for a folder, if none is given.

    Raises:
        InputError: If the format is not known, or does not agree with the file's ending.
    """
    if format is not None and format not in SUFFIXES:
        raise InputError(describe_unknown("format", format, SUFFIXES))

    path = Path(output).expanduser()
    formats_by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    format_of_file = None if path.is_dir() else formats_by_suffix.get(path.suffix.lower())
    if format_of_file is None:
        if path.is_file():
            suffixes = ", ".join(SUFFIXES.values())
            raise InputError(f"{path} is a file of no known format; end its name in one of {suffixes}")
        return Destination(path, format or default_format, is_file=False)

    if format and format != format_of_file:
        raise InputError(f"{path.name} is not a {format} file; end its name in {SUFFIXES[format]}, or name a folder")
    return Destination(path, format_of_file, is_file=True)
