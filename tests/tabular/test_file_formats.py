"""A table gives the same rows in every format, however it was saved. A damaged file is refused with its cause."""

import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import alphalaw
from alphalaw.datasets.dataset import dataset_from_rows, load_dataset
from alphalaw.errors import InputError
from problem_files import OPTIONS, QUESTION

CLEAN = 'id,question,A,B,C,answer\n007,"Which, of these?",None,NA,007,B\nq2,Half of 5?,,,,2.5\n'


def test_a_csv_keeps_cells_that_look_like_numbers_or_missing_values_as_text(read):
    first, second = read(CLEAN).problems

    assert (first.id, first.question) == ("007", "Which, of these?")
    assert (first.options, first.answer) == (("None", "NA", "007"), "NA")
    assert (second.options, second.answer) == ((), "2.5")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "My questions, December\n\n" + CLEAN.replace("\nq2", "\n\n,,,,,\nq2"),
        CLEAN.replace("id,question,A,B,C,answer", " ID , Question,a,b,c, ANSWER "),
        CLEAN.replace(",B\nq2", ",b\nq2"),
        CLEAN.replace(",B\nq2", ",(B)\nq2"),
        CLEAN.replace(",B\nq2", ",NA\nq2"),
        "sep=;\nid;question;A;B;C;answer\n007;Which, of these?;None;NA;007;B\nq2;Half of 5?;;;;2,5",
        CLEAN.replace("\n", "\r\n", 1).replace("\nq2", "\n  \nq2"),
        'A "title\nid;question;A;B;C;answer;notes (a, b, c, d, e, f, g, h)\n007;Which, of these?;None;NA;007;B\n'
        "q2;Half of 5?;;;;2,5",
        "id\tquestion\tA\tB\tC\tanswer\n007\tWhich, of these?\tNone\tNA\t007\tB\nq2\tHalf of 5?\t\t\t\t2.5\n",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved, "saved [1].csv").problems == read(CLEAN).problems


def test_every_format_gives_the_same_problems(read, tmp_path):
    rows = [
        {"id": "007", "question": "Which, of these?", "options": ["None", "NA", "007"], "answer": "B"},
        {"id": "q2", "question": "Half of 5?", "options": None, "answer": "2.5"},
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "mine.parquet")
    others = [
        read(rows, "mine.jsonl"),
        read(json.dumps(rows, indent=2), "mine.json"),
        load_dataset(str(tmp_path / "mine.parquet")),
    ]
    assert [(dataset.name, dataset.problems) for dataset in others] == [("mine", read(CLEAN).problems)] * 3


# Any text that is too long to be taken for an option's letter.
texts = (
    st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters="\n"), min_size=2)
    .map(str.strip)
    .filter(lambda text: len(text) > 4)
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts, st.lists(texts, min_size=2, max_size=3, unique=True), st.sampled_from(",;\t"))
def test_any_text_survives_a_csv(tmp_path, question, options, delimiter):
    with (tmp_path / "any.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([["question", "answer", *"ABC"], [question, "(B)", *options]])
    (problem,) = load_dataset(str(tmp_path / "any.csv")).problems
    assert (problem.question, problem.options, problem.answer) == (question, tuple(options), options[1])


@pytest.mark.parametrize("between", ["", "\n", ",\n"])
def test_json_files_that_were_joined_end_to_end_read_as_one(read, between):
    text = between.join(json.dumps({"question": QUESTION, "answer": n}, indent=1) for n in (1, 2))
    assert [problem.answer for problem in read(text, "joined.jsonl").problems] == ["1", "2"]


def test_a_data_frame_reads_like_its_file(read):
    rows = [
        {"id": 1, "Q": QUESTION, "options": OPTIONS, "answer": 1, "domain": "x"},
        {"Q": "Two?", "options": OPTIONS, "answer": 3},
    ]
    how = {"columns": {"question": "Q"}, "answer_is": "index0"}
    frame = pd.DataFrame(rows).assign(options=lambda frame: frame.options.map(np.array))
    from_frame = dataset_from_rows("mine", frame.to_dict("records"), **how)
    assert from_frame.problems == read(rows, **how).problems
    assert from_frame.revision == dataset_from_rows("mine", rows, **how).revision
    assert from_frame.revision != dataset_from_rows("mine", rows[:1], **how).revision
    assert list(alphalaw.problems(frame, **how).answer) == ["Cork", "Slate"]


def test_a_workbook_is_read_from_the_sheet_with_the_header_as_excel_shows_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the quiz"])
    sheet = book.create_sheet("Quiz")
    sheet.append(["Week 3"])
    sheet.append([])
    sheet.append(["ID", "Question", "A", "B", "Answer"])
    sheet.append([7, QUESTION, 0.1, 0.25, "b"])
    sheet.append([8, "6*7?", None, None, 42.0])
    sheet["A4"].number_format = "000"
    sheet["C4"].number_format = "0%"
    sheet["D4"].number_format = "0%"
    book.save(tmp_path / "quiz.xlsx")

    first, second = load_dataset(str(tmp_path / "quiz.xlsx")).problems

    assert (first.id, first.options, first.answer) == ("007", ("10%", "25%"), "25%")
    assert (second.id, second.options, second.answer) == ("8", (), "42")


def test_a_large_file_says_that_it_is_being_read(read, monkeypatch, notices):
    monkeypatch.setattr("alphalaw.tabular.read.LARGE_BYTES", 1_000_000)
    rows = [{"id": n, "question": "word " * 20_000, "options": OPTIONS, "answer": "B"} for n in range(20)]
    assert (len(read(rows).problems), notices) == (20, ["Reading mine.jsonl (2 MB)"])


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("question,answer\nOne, two?,3\n", "x.csv", "row 1: this row has more cells than the header"),
        ('question,answer\n"Q?,3\nR?,4\n', "x.csv", "x.csv"),
        ("question,answer,Answer\nQ?,3,4\n", "x.csv", "given twice"),
        ("question,answer\nCafé?,3\n".encode("cp1252"), "x.csv", "line 2: this is not UTF-8"),
        ("question,answer\n".encode("utf-16"), "x.csv", "not UTF-8"),
        ("question,answer\n", "x.csv", "has no rows"),
        ("question,answer\nQ?,3\nR?,4\nTotal,7\n", "x.csv", "row 3: this looks like a row of totals"),
        ([{"question": "Q\ud800", "answer": 1}], "x.jsonl", "line 1"),
        ('{"question": "Q?", "answer": 1}\n{"question": ', "x.jsonl", "line 2: this is not valid JSON"),
        ('{"a": ' * 100_000, "x.json", "nested too deeply"),
        ("not parquet", "x.parquet", "not a readable Parquet"),
        ("", "x.xls", "cannot read '.xls'"),
        ("", "x.xlsx", "not a readable Excel workbook"),
        ('[{"question": "Q?", "answer": 1},', "x.json", "ends inside an array"),
        ("", "x.csv", "has no rows"),
        ("Quiz\nFrage,Antwort\nQ?,3\n", "x.csv", "but has Frage, Antwort.*--column answer=NAME"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)
