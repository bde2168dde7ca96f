import csv
import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alphalaw.datasets.dataset import dataset_from_rows, load_dataset
from alphalaw.datasets.hub import BENCHMARKS
from alphalaw.errors import InputError
from alphalaw.protocol.candidates import option_order
from alphalaw.protocol.grading.comparison import distance_from_key
from harness import clean_environment

CLEAN = 'id,question,A,B,C,answer\n007,"Which, of these?",None,NA,007,B\nq2,Half of 5?,,,,2.5\n'
GPQA = [
    "Pre-Revision Question",
    "Question",
    "Correct Answer",
    *(f"Incorrect Answer {n}" for n in (1, 2, 3)),
    "Record ID",
    "High-level domain",
]


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="mine.csv"):
        path = tmp_path / name
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(str(path))

    return from_content


def test_a_clean_csv(read):
    first, second = read(CLEAN).problems
    assert (first.id, first.question, first.options, first.answer) == (
        "007",
        "Which, of these?",
        ("None", "NA", "007"),
        "NA",
    )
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
def test_a_csv_as_people_save_it(read, saved):
    assert read(saved, "saved [1].csv").problems == read(CLEAN).problems


@pytest.mark.parametrize(
    ("key", "right"),
    [
        ("12 300,75", "12300.75"),
        ("-1\u202f234,567", "-1234.567"),
        ("1'234,5", "1234.5"),
        ("2,5 kg", "2.5"),
        ("1,5E-03", "0.0015"),
        ("12 300,75", "12 300,75"),
    ],
)
def test_a_key_with_a_decimal_comma_passes_the_right_answer(read, key, right):
    (problem,) = read(f"question;answer\nHow much?;{key}\n").problems
    assert (distance_from_key(right, problem.answer, "plain"), distance_from_key("75", problem.answer, "plain")) == (
        0,
        None,
    )


def test_an_error_value_can_be_the_answer():
    rows = [{"question": "What does a deleted cell leave?", "answer": "#REF!"}]
    assert dataset_from_rows("quiz", rows, answer_is="text").problems[0].answer == "#REF!"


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
    assert [(each.name, each.problems) for each in others] == [("mine", read(CLEAN).problems)] * 3


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("question,A,B,answer\nQ?,B,A,A\n", "x.csv", r"x\.csv, row 1: the answer 'A' is ambiguous"),
        ("question,A,B,answer\nQ?,x,y,A\nR?,x,y,C\n", "x.csv", "row 2: the answer 'C' is neither"),
        ("question,A,B,C,answer\nQ?,x,,y,A\n", "x.csv", "option 2 is empty"),
        ("question,answer\nOne, two?,3\n", "x.csv", "row 1: this row has more cells than the header"),
        ("question;answer\nQ?;1,234\n", "x.csv", "comma in the answer '1,234' is ambiguous"),
        ('question,answer\nQ?,"12 300,75"\n', "x.csv", "comma in the answer '12 300,75' is ambiguous"),
        ('question,answer\nQ?,"2,5 kg"\n', "x.csv", "comma in the answer '2,5 kg' is ambiguous"),
        ("question,answer\nQ?,3\nR?,#REF!\n", "x.csv", "row 2: '#REF!' is a spreadsheet's error value"),
        ("question,answer\nQ?,#N/A\n", "x.csv", "row 1: '#N/A' is a spreadsheet's error value"),
        ("question,answer\n#NAME?,3\n", "x.csv", "row 1: '#NAME.' is a spreadsheet's error value"),
        ("question;A;B;answer\nQ?;1;#WERT!;A\n", "x.csv", "row 1: '#WERT!' is a spreadsheet's error value"),
        ('question,answer\n"Q?,3\nR?,4\n', "x.csv", "x.csv"),
        ("question,answer,Answer\nQ?,3,4\n", "x.csv", "given twice"),
        ("question,answer\nCafé?,3\n".encode("cp1252"), "x.csv", "line 2: this is not UTF-8"),
        ("question,answer\n".encode("utf-16"), "x.csv", "not UTF-8"),
        ("id,question,answer\n1,Q?,3\n1,R?,4\n", "x.csv", "already used"),
        ("question,answer\n", "x.csv", "has no rows"),
        ("question,answer\nQ?,3\nR?,4\nTotal,7\n", "x.csv", "row 3: this looks like a row of totals"),
        ([{"question": "Q?", "answers": ["x", "y"], "answer": "x"}], "x.jsonl", "'answers' is not read"),
        ([{"question": "Q?", "options": list(map(str, range(27))), "answer": "A"}], "x.jsonl", "27 distinct options"),
        ([{"question": "Q?", "answer": 1}, {"question": "R?"}], "x.jsonl", "line 2: the answer is missing"),
        ([{"question": "Q\ud800", "answer": 1}], "x.jsonl", "line 1"),
        ([{"text": "Q?", "answer": 1}], "x.jsonl", "has text, answer. .* --column question=NAME"),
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
def test_bad_files_name_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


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


def test_arc_quirks(read):
    choices = [{"label": label, "text": text} for label, text in zip("123", ["Tt", "tt", "TT"], strict=True)]
    (problem,) = read(
        [{"id": "a", "question": {"stem": "Genes?", "choices": choices}, "answerKey": "2"}], "arc.jsonl"
    ).problems
    assert (problem.options, problem.answer) == (("Tt", "tt", "TT"), "tt")


def test_mmlu_pro_quirks(read):
    row = {
        "question_id": 1,
        "question": "Q?",
        "options": ["x", " y ", "x", "z", "N/A"],
        "answer": "B",
        "answer_index": 1,
        "category": "law",
    }
    referring = row | {"question_id": 3, "options": ["x", "y", "Both A and B", "None of the above"]}
    dataset = read([row, row | {"question_id": 2, "answer": "D"}, referring], "pro.jsonl")
    assert (dataset.problems[0].options, dataset.problems[0].answer, dataset.problems[0].domain) == (
        ("x", "y", "z"),
        "y",
        "law",
    )
    assert dataset.skipped == {"answer and answer_index disagree": 1}
    assert {tuple(option_order(dataset.problems[1], seed)) for seed in range(9)} == {tuple(referring["options"])}


def test_theoremqa_quirks(read):
    kinds = [(0, "integer"), (True, "bool"), ([3.0, 1.5], "list of float"), ("(b)", "option")]
    rows = [
        {"Question": f"{kind}: (a) x (b) y", "Answer": answer, "Answer_type": kind, "Picture": "NONE"}
        for answer, kind in kinds
    ]
    dataset = read(json.dumps([*rows, rows[0] | {"Picture": "graph.png"}]), "theorems.json")
    found = [(problem.answer, problem.options) for problem in dataset.problems]
    assert found == [("0", ()), ("True", ("True", "False")), ("[3.0, 1.5]", ()), ("(b)", ("(a)", "(b)"))]
    assert dataset.skipped == {"needs a picture": 1}


def gpqa_csv(header=GPQA):
    cells = dict(
        zip(GPQA, ["old", "Line one\n{two}", "[Fe(CN)6] ", "A and B", "C", "C", "rec1", "Chemistry"], strict=True)
    )
    return ",".join(f'"{name}"' for name in header) + "\n" + ",".join(f'"{cells.get(name, "")}"' for name in header)


def test_gpqa_quirks(read):
    (problem,) = read(gpqa_csv()).problems
    assert (problem.id, problem.question, problem.options) == ("rec1", "Line one\n{two}", ("[Fe(CN)6]", "A and B", "C"))
    assert {option_order(problem, seed).index(problem.answer) for seed in range(20)} == {0, 1, 2}


def test_the_starter_and_its_limits():
    starter = load_dataset("starter")
    assert (len(starter.problems), sum(not problem.options for problem in starter.problems)) == (60, 4)
    assert starter.in_seeded_order(0) != starter.in_seeded_order(1) != starter.problems
    with pytest.raises(InputError, match="did you mean 'mmlu-pro'"):
        load_dataset("mmlu_pro")


def test_the_real_files(data, read):
    names = [
        "arc/ARC-Challenge-Test.jsonl",
        "mmlu_pro/test_sample500.jsonl",
        "mmlu_pro/test_quirk_rows.jsonl",
        "theoremqa/theoremqa_test.json",
    ]
    datasets = [load_dataset(str(data / name)) for name in names]
    assert [(len(each.problems), sum(each.skipped.values())) for each in datasets] == [
        (1172, 0),
        (500, 0),
        (25, 1),
        (747, 53),
    ]
    assert all(option == option.strip() for each in datasets for problem in each.problems for option in problem.options)
    with (data / "gpqa/header.csv").open() as file:
        assert read(gpqa_csv(next(csv.reader(file)))).problems == read(gpqa_csv()).problems


def parquet(*rows):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(list(rows)), sink)
    return sink.getvalue().to_pybytes()


def test_downloads_from_a_server_in_the_hubs_layout(tmp_path):
    picture = {"bytes": b"png", "path": None}
    contents = {
        "arc-challenge": parquet(
            {"id": "a", "question": "Q?", "choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"}
        ),
        "theoremqa": parquet(
            *(
                {"Question": "Q?", "Answer": "[1, 2]", "Answer_type": "list of integer", "Picture": each}
                for each in (None, picture)
            )
        ),
        "gpqa-diamond": gpqa_csv().encode(),
    }
    paths = {
        f"/datasets/{file.repository}/resolve/{file.revision or 'main'}/{file.file}": name
        for name, file in BENCHMARKS.items()
    }

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = paths.get(self.path)
            is_gated = name == "gpqa-diamond" and self.headers.get("Authorization") != "Bearer accepted"
            body = b"" if is_gated else contents.get(name, b"")
            self.send_response(401 if is_gated else 200 if body else 404)
            commit = (name and BENCHMARKS[name].revision) or "f" * 40
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest(), "Content-Length": len(body)}
            for header, value in (headers | ({"X-Error-Code": "GatedRepo"} if is_gated else {})).items():
                self.send_header(header, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    script = """
import os
from alphalaw.datasets.dataset import InputError, load_dataset
for name in ("arc-challenge", "theoremqa", "mmlu-pro", "gpqa-diamond", "gpqa-diamond"):
    try:
        found = load_dataset(name)
        print(found.name, found.revision[:6], found.problems[0].answer, found.skipped)
    except InputError as error:
        print(error)
        os.environ["HF_TOKEN"] = "accepted" if "gated" in str(error) else ""
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = clean_environment(
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HOME=str(tmp_path),
            HF_TOKEN="",
            HF_HUB_ETAG_TIMEOUT="10",
        )
        lines = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).splitlines()
        hub.shutdown()
    assert lines[:2] == ["arc-challenge 210d02 y {}", "theoremqa ffffff [1, 2] {'needs a picture': 1}"]
    assert "could not download mmlu-pro" in lines[2]
    assert "pass its path to --dataset" in lines[2]
    assert "gated: accept its terms" in lines[3]
    assert lines[4] == "gpqa-diamond 90b8e5 [Fe(CN)6] {}"
