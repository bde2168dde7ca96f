"""Reading a file of JSON lines a few megabytes at a time, for `read_conversations`.

A tracing tool's export repeats each conversation's history in every call, so it can be many times larger than the
conversations in it. Read in parts, it never has to fit in memory. A *batch* here is one such part of a file, and has
nothing to do with a provider's batch API.
"""

from collections.abc import Iterator
from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.logs.formats.log_file import LogFile, id_of_path
from alphalaw.logs.formats.tables import JSON_SUFFIXES, without_unfinished_json
from alphalaw.tabular.files import MAX_BYTES, MEGABYTE
from alphalaw.tabular.json_file import read_json

BATCH_CHARACTERS = 4 * MEGABYTE


def is_read_in_batches(path: Path) -> bool:
    """Return whether a path is a JSON file that is larger than one batch."""
    return path.suffix.lower() in JSON_SUFFIXES and path.is_file() and path.stat().st_size > BATCH_CHARACTERS


def read_batches(path: Path) -> Iterator[LogFile]:
    """Yield the rows of a JSON file, batch by batch. A file that is one array or one object is a single batch.

    Raises:
        InputError: If the file is not valid JSON in UTF-8, or if a single value in it is too large.
    """
    first_line = 1
    try:
        for text in _read_texts(path):
            batch = LogFile(id_of_path(path), str(path), [])
            finished_text = without_unfinished_json(batch, text, first_line)
            batch.rows = [row for row in read_json(path, finished_text, {}, first_line) if row.cells]
            first_line += text.count("\n")
            if batch.rows:
                yield batch
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _read_texts(path: Path) -> Iterator[str]:
    """Yield the file's text in parts, cut where one line ends an object and the next line begins another."""
    lines: list[str] = []
    n_characters = 0
    with path.open(encoding="utf-8-sig") as file:
        for line in iter(lambda: file.readline(MAX_BYTES + 1), ""):
            # A last line that is still being written stays with the lines before it.
            begins_object = line.startswith("{") and line.endswith("\n")
            if n_characters > BATCH_CHARACTERS and begins_object and lines[-1].rstrip().endswith("}"):
                yield "".join(lines)
                lines = []
                n_characters = 0
            if line.isspace() and lines:
                lines[-1] += line
            else:
                lines.append(line)
            n_characters += len(line)
            if n_characters > MAX_BYTES:
                raise InputError(
                    f"{path} holds one JSON value of more than {MAX_BYTES // MEGABYTE} MB. Save it as JSON lines."
                )
    yield "".join(lines)
