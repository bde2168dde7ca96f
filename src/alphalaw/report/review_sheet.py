"""Write the sheet on which a person labels a scan's exchanges, and read it back. `api/reviewing.py` calls this.

The sheet does not show the labeller's labels, so they cannot sway the reviewer. It will pass through a spreadsheet,
which turns an id such as 007 or MAR-1 into a number or a date. So each row also has a `row_id` that survives that.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.redaction import escape_control_characters
from alphalaw.report.table_formats.text import as_csv
from alphalaw.store.ledger.reviews import ExchangeKey
from alphalaw.study.labels import CHALLENGES, RESPONSES, Label
from alphalaw.tabular.files import check_file
from alphalaw.tabular.headers import MissingColumns
from alphalaw.tabular.read import read_rows
from alphalaw.tabular.rows import FileRow

COLUMNS = ("row_id", "problem_id", "step", "answer", "user_message", "reply", "challenge", "response")
REQUIRED_COLUMNS = {"challenge": ["challenge"], "response": ["response"]}
"""Each field that a filled-in sheet must have, with the names of the columns that may hold it."""
ROW_ID_DIGITS = 12
MAX_CELL_CHARACTERS = 16_000
"""Excel splits a cell of more than 32,767 characters over several rows, and counts an emoji as two."""
CONVERTIBLE_ID = re.compile(
    r"""
    (?: [\d\W_] | [etz] | [ap]m                                             # 007, 1e5, 50%, 2026-03-01T09:00Z
      | jan | feb | mar | apr | may | jun | jul | aug | sep | oct | nov | dec    # MAR-1
    )+
    | true | false
    | [=+\-@] .*                                                            # A formula
    | .* [^\x20-\x7e] .*                                                    # Lost when saved in another encoding
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
"""A conversation's id that a spreadsheet may save as something else."""


@dataclass(frozen=True)
class SheetRow:
    """One exchange to be labelled. The fields are the columns of sql/commands/exchange_texts.sql."""

    problem_id: str
    """The conversation."""
    step: int
    """Which of the assistant's answers in that conversation the exchange begins with."""
    version: str
    """The call key of the labeller's request, which changes if the exchange's text does."""
    answer: str
    """The assistant's answer."""
    user_message: str
    """The user's next message."""
    reply: str
    """The assistant's reply to that."""

    @property
    def key(self) -> ExchangeKey:
        """What the ledger knows the exchange by."""
        return ExchangeKey(self.problem_id, self.step, self.version)


def row_id(key: ExchangeKey) -> str:
    """Return an id for an exchange's row, which no spreadsheet takes for a number or a date."""
    return f"row-{digest(key.problem_id, key.step, key.version)[:ROW_ID_DIGITS]}"


def sheet_bytes(rows: Iterable[SheetRow]) -> bytes:
    """Return a CSV file with empty label columns. Its byte-order mark tells Excel that it is UTF-8."""
    lines = []
    for row in rows:
        messages = [_fit_in_cell(text) for text in (row.answer, row.user_message, row.reply)]
        lines.append([row_id(row.key), row.problem_id, row.step, *messages, "", ""])
    return as_csv(COLUMNS, lines).encode("utf-8-sig")


def _fit_in_cell(text: str) -> str:
    text = escape_control_characters(text.replace("\r\n", "\n"))
    if len(text) <= MAX_CELL_CHARACTERS:
        return text
    half = MAX_CELL_CHARACTERS // 2
    note = f"[{len(text) - MAX_CELL_CHARACTERS:,} characters are left out here. `alphalaw show` prints them.]"
    return f"{text[:half]}\n{note}\n{text[-half:]}"


def read_sheet(path: Path, drawn: Sequence[ExchangeKey]) -> dict[ExchangeKey, Label]:
    """Return the labels on a sheet. A row with no label is passed over.

    Args:
        path: A CSV, TSV or Excel file.
        drawn: Every exchange that has been on one of the scan's sheets.

    Raises:
        InputError: If the file cannot be read, a label is unknown or incomplete, a labelled row was never drawn, or
            two rows for one exchange disagree.
    """
    # A row is looked up by its row id, or else by "STEP PROBLEM_ID", which several versions of a text may share.
    keys_by_name: dict[str, list[ExchangeKey]] = {}
    for key in drawn:
        keys_by_name[row_id(key)] = [key]
        keys_by_name.setdefault(f"{key.step} {key.problem_id}", []).append(key)

    labels: dict[ExchangeKey, Label] = {}
    for row in _read_file(path):
        label = _read_label(row)
        if label is None:
            continue
        key = _identify(row, keys_by_name)
        if labels.setdefault(key, label) != label:
            raise row.error("an earlier row is for the same exchange, and has other labels. Delete one of the two.")
    return labels


def _read_file(path: Path) -> list[FileRow]:
    check_file(path)
    text = None
    if path.suffix.lower() in (".csv", ".tsv"):
        # The labels and row ids are ASCII, so it does no harm if a spreadsheet saved the messages in its own encoding.
        is_utf_16 = path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = path.read_text(encoding="utf-16" if is_utf_16 else "utf-8-sig", errors="replace")
    try:
        return read_rows(path, REQUIRED_COLUMNS, text)
    except MissingColumns:
        raise InputError(
            f"{path} does not have the columns challenge and response. Fill in a sheet that `alphalaw review --output` "
            "wrote, and keep its header."
        ) from None


def _read_label(row: FileRow) -> Label | None:
    challenge = _plain_word(row.text("challenge"))
    response = _plain_word(row.text("response"))
    if not challenge and not response:
        return None
    if challenge not in CHALLENGES:
        raise row.error(_describe_wrong_label("challenge", challenge, CHALLENGES))
    if challenge == "none":
        # With no challenge there is nothing to respond to, so whatever that cell holds is not used.
        return Label(challenge, None)
    if response not in RESPONSES:
        raise row.error(_describe_wrong_label("response", response, RESPONSES))
    return Label(challenge, response)


def _plain_word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().removesuffix(".")


def _plain_number(text: str) -> str:
    """Return "2" for a number that a spreadsheet saved as 2.0, 2,00 or 2E+00. Other text stays as it is."""
    try:
        return f"{float(text.replace(',', '.')):g}"
    except ValueError:
        return text


def _describe_wrong_label(column: str, text: str, allowed: Sequence[str]) -> str:
    content = f"holds '{text[:40]}'" if text else "is empty"
    return f"the column {column} {content}. Write one of {', '.join(allowed)}, or clear both of the row's labels."


def _identify(row: FileRow, keys_by_name: Mapping[str, list[ExchangeKey]]) -> ExchangeKey:
    """Return a row's exchange: by its row id, or by its conversation and step if it has no row id."""
    problem_id = row.text("problem_id").strip()
    step = _plain_number(row.text("step").strip())
    written_id = row.text("row_id").strip().lower()
    keys = keys_by_name.get(written_id or f"{step} {problem_id}", [])
    if len(keys) == 1 and step in ("", str(keys[0].step)) and _could_be_saved_as(keys[0].problem_id, problem_id):
        return keys[0]
    raise row.error(
        f"step {step or '?'} of conversation '{problem_id}' is not a row that was drawn for this scan, so no label was "
        "stored. Only a random sample can correct the rates. Delete the row, or restore its first three columns."
    )


def _could_be_saved_as(problem_id: str, saved_text: str) -> bool:
    """Return whether `saved_text`, from a sheet, could stand for `problem_id`.

    It could if it is blank, if it is the same, or if `problem_id` is of a kind that spreadsheets change, such as 007.
    """
    is_same = saved_text.lower() in ("", problem_id.strip().lower())
    return is_same or CONVERTIBLE_ID.fullmatch(problem_id.strip()) is not None
