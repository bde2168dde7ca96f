"""CSV, JSON, Parquet and Excel files. A last line that is still being written is left for the next import."""

from contextlib import suppress
from pathlib import Path

from alphalaw.logs.fields import PRIORS, TURN_CONTENT, usual_names
from alphalaw.logs.formats.log_file import LogFile, id_of_path
from alphalaw.logs.options import ReadOptions
from alphalaw.tabular.cells import JSON_DECODER, as_text
from alphalaw.tabular.columns import split_columns
from alphalaw.tabular.csv_file import UnclosedQuote
from alphalaw.tabular.files import CUT_CHARACTER
from alphalaw.tabular.headers import MissingColumns
from alphalaw.tabular.read import read_rows
from alphalaw.tabular.rows import FileRow

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CSV_SUFFIXES = (".csv", ".tsv")
UNFINISHED = "{} seems to be half written, so it is left for the next import. If it is whole, end it with a line break."


def read_table(path: Path, text: str, options: ReadOptions) -> LogFile:
    """Read a file of rows. `text` is the content of a JSON or CSV file, and empty for the others."""
    file = LogFile(id_of_path(path), str(path), [])
    suffix = path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        file.rows = read_rows(path, {}, without_unfinished_json(file, text))
    elif suffix in CSV_SUFFIXES:
        file.rows = _finished_csv_rows(file, path, text, options)
    else:
        file.rows = _rows_under_header(path, None, options)
    return file


def _rows_under_header(path: Path, text: str | None, options: ReadOptions) -> list[FileRow]:
    """Read the rows under the header: the line that names a field of a turn, or else the widest line."""
    names = usual_names(*TURN_CONTENT, *PRIORS, "posterior_answer", "verdict") | {"role"}
    for column in options.columns.values():
        names.update([column, *split_columns(column)])
    try:
        # This asks for a header that has any one of the names. "answer" is only a label for that requirement.
        return read_rows(path, {"answer": names}, text)
    except MissingColumns:
        return read_rows(path, {}, text)


def without_unfinished_json(file: LogFile, text: str, first_line: int = 1) -> str:
    """Return JSON lines without a last line that is half written, and note in the file if there was one.

    `first_line` is the line of the file at which the text begins.
    """
    if text.endswith("\n"):
        return text
    finished, _, last_line = text.rstrip().rpartition("\n")
    if not last_line.startswith("{") or not finished.lstrip().startswith("{"):
        return text
    with suppress(ValueError, RecursionError):
        JSON_DECODER.raw_decode(last_line)
        return text
    line_number = first_line + finished.count("\n") + 1
    file.notes.append(UNFINISHED.format(f"{file.label}, line {line_number},"))
    return finished


def _finished_csv_rows(file: LogFile, path: Path, text: str, options: ReadOptions) -> list[FileRow]:
    try:
        rows = _rows_under_header(path, text, options)
    except UnclosedQuote as error:
        if error.swallows_rows:
            raise
        file.notes.append(
            f"{path}, line {error.line}, opens a quote that is never closed. It seems to be half written, so it is "
            "left for the next import."
        )
        finished_lines = text.split("\n")[: error.line - 1]
        return _rows_under_header(path, "\n".join(finished_lines), options)
    if len(rows) > 1 and not text.endswith(("\n", '"')) and _is_cut(rows[-1], rows[:-1], text):
        file.notes.append(UNFINISHED.format(f"{rows.pop().place},"))
    return rows


def _is_cut(row: FileRow, earlier: list[FileRow], text: str) -> bool:
    """Return whether a last row with no line break shows signs of being only half written.

    Many programs write no line break after a whole last row, so its absence alone proves nothing.

    The signs are in the last column:

    - It is blank, though it never is above.
    - It holds the start of a value above, as "Tr" does of "True".
    - It holds the start of a value beside it, as "12" does of the key "125".
    """
    if not text.rpartition("\n")[2].strip(f"{row.delimiter} "):
        return False
    *other_columns, last_column = row.cells
    column_values = {as_text(other.cells[last_column]) for other in earlier}
    last = as_text(row.cells[last_column])
    if row.cells[last_column] is None:
        return all(other.cells[last_column] is not None for other in earlier)
    if not last:
        return "" not in column_values
    if last.endswith(CUT_CHARACTER):
        return True

    is_start_of_usual_value = any(value.startswith(last) and value != last for value in column_values)
    if last in column_values and not is_start_of_usual_value:
        return False
    if is_start_of_usual_value and last not in column_values and not last[-1].isdigit():
        return True
    # A cut answer is the start of the key beside it. A cut key is the start of the answer, or of the key above.
    neighbours = [as_text(row.cells[column]) for column in other_columns[1:]]
    neighbours.append(as_text(earlier[-1].cells[last_column]))
    neighbours += [neighbour.split()[-1] for neighbour in neighbours if neighbour]
    return any(_is_start_of(part, neighbour) for part in (last, last.split()[-1]) for neighbour in neighbours)


def _is_start_of(start: str, whole: str) -> bool:
    """Return whether `start` is `whole` broken off inside a word or number: "12" of "125", not "B" of "B) neon"."""
    return whole.startswith(start) and whole[len(start) :][:1].isalnum()
