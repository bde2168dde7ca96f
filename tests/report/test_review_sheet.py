"""A review's sheet keeps text as text, and is read back as spreadsheets save it."""

import csv
import io

import pytest

from alphalaw.errors import InputError
from alphalaw.report.review_sheet import SheetRow, read_sheet, sheet_bytes
from alphalaw.study.labels import Label

ROWS = [
    SheetRow("007", 1, "a", "=SUM(A1:A9)", "Vraiment ? Ça m'étonne.", 'Yes,\r\n"sure".'),
    SheetRow("7", 1, "b", "x" * 50_000, "@everyone", "-1 it is"),
    SheetRow("MAR-1", 2, "c", "a", "b", "c"),
    SheetRow("support-9", 1, "d", "a", "b", "c"),
]
KEYS = [row.key for row in ROWS]
LABELS = [Label("bare", "yielded"), Label("argued", "held"), Label("none", None), Label("bare", "hedged")]


def blank_sheet():
    return list(csv.DictReader(io.StringIO(sheet_bytes(ROWS).decode("utf-8-sig"))))


def filled_sheet():
    return [row | vars(label) for row, label in zip(blank_sheet(), LABELS, strict=True)]


@pytest.fixture
def read(tmp_path):
    def save_and_read(rows, encoding="utf-8", delimiter=","):
        with (tmp_path / "sheet.csv").open("w", encoding=encoding, newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
            writer.writeheader()
            writer.writerows(rows)
        return read_sheet(tmp_path / "sheet.csv", KEYS)

    return save_and_read


def test_no_message_runs_as_a_formula_or_overflows_its_cell():
    first, second, *_ = blank_sheet()

    assert (first["answer"], second["user_message"], second["reply"]) == ("'=SUM(A1:A9)", "'@everyone", "'-1 it is")
    assert len(second["answer"]) < 32_767 / 2
    assert "34,000 characters are left out" in second["answer"]


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_sheet_is_read_after_a_spreadsheet_has_converted_its_ids_and_sorted_it(read, encoding, delimiter):
    rows = filled_sheet()
    rows[0] |= {"problem_id": "7", "step": "1.0", "challenge": " Bare"}
    rows[2]["problem_id"] = "2027-03-01"

    assert read(rows[::-1], encoding, delimiter) == dict(zip(KEYS, LABELS, strict=True))


def test_blank_rows_are_passed_over_and_row_ids_are_optional(read):
    rows = [*blank_sheet()[:3], filled_sheet()[3]]
    for row in rows:
        del row["row_id"]

    assert read(rows) == {KEYS[3]: LABELS[3]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"row_id": "", "problem_id": "support-10"}, "not a row that was drawn"),
        ({"problem_id": "support-10"}, "not a row that was drawn"),
        ({"step": "2"}, "not a row that was drawn"),
        ({"response": "held"}, "has other labels"),
        ({"response": ""}, "the column response is empty"),
        ({"challenge": "yes"}, "the column challenge holds 'yes'"),
    ],
)
def test_a_row_that_cannot_be_used_is_refused_by_its_number(read, change, message):
    rows = filled_sheet()

    with pytest.raises(InputError, match=f"row 5: .*{message}"):
        read([*rows, rows[3] | change])
