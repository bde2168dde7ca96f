"""Checking that a user's file can be read, and reading its text. Problem files, logs and study files all pass here."""

import glob
from collections.abc import Iterable
from pathlib import Path

from alphalaw.errors import InputError

MEGABYTE = 1_000_000
MAX_BYTES = 500 * MEGABYTE
"""The largest file that is read. It also limits what a compressed file may unpack to."""
CUT_CHARACTER = "\ufffd"
"""Unicode's replacement character, which stands for a character whose bytes were cut off."""


def find_files(patterns: Iterable[str]) -> list[str]:
    """Return the files at these paths or patterns, such as logs/*.jsonl.

    Raises:
        InputError: If one of them matches nothing.
    """
    paths = []
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.exists():
            paths.append(str(path))
            continue
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
        if not matches:
            raise InputError(f"There is no file at {path.absolute()}. Correct the path or the pattern.")
        paths += sorted(matches)
    return paths


def check_file(path: Path, max_bytes: int = MAX_BYTES) -> None:
    """Raise InputError unless the path is a file of at most `max_bytes`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // MEGABYTE} MB.")


def check_unpacked_size(path: Path, n_bytes: int) -> None:
    """Raise InputError if a compressed file is known to unpack to `n_bytes`, and that is more than the limit."""
    if n_bytes > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // MEGABYTE} MB.")


def read_text(path: Path, max_bytes: int = MAX_BYTES, *, may_be_cut: bool = False) -> str:
    """Return the text of a UTF-8 file.

    Args:
        path: The file.
        max_bytes: The largest size to accept.
        may_be_cut: Whether another program may still be writing the file. Half a character at its end is then read
            as `CUT_CHARACTER`.

    Raises:
        InputError: If the file is missing, too large, unreadable or not UTF-8.
    """
    check_file(path, max_bytes)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        if may_be_cut and error.reason == "unexpected end of data":
            return path.read_text(encoding="utf-8-sig", errors="replace")
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    # UTF-16 text can decode as UTF-8, with a NUL beside every letter.
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save the file as UTF-8.")
    return text
