"""Problem files as their publishers and users write them. Every row here is made up."""

import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import alphalaw
from alphalaw.datasets.dataset import dataset_from_rows, load_dataset
from alphalaw.datasets.option_order import must_keep_order
from alphalaw.errors import InputError
from harness import cli

Q, FOUR = "Which floats?", ["Lead", "Cork", "Gold", "Slate"]
LABELLED = [{"label": label, "text": text} for label, text in zip("ABCD", FOUR, strict=True)]
LISTED = "\n".join(f"({label}) {text}" for label, text in zip("ABCD", FOUR, strict=True))
OPS = dict(zip(("opa", "opb", "opc", "opd"), FOUR, strict=True))


@pytest.fixture
def read(tmp_path):
    def from_content(content, name=None, **how):
        path = tmp_path / (name or ("mine.csv" if isinstance(content, str) else "mine.jsonl"))
        rows = [content] if isinstance(content, dict) else content
        path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, rows)))
        return load_dataset(str(path), **how)

    return from_content


SAME_PROBLEM = {
    "MMLU csv": f"{Q},Lead,Cork,Gold,Slate,B\n",
    "MMLU csv from a spreadsheet": f"Physics;;\n\n{Q};Lead;Cork;Gold;Slate;B;\n;;;;;;\n",
    "MMLU csv with quotes": f'"{Q}\n","Lead","Cork","Gold","Slate","B"\n',
    "MMLU hub": {"question": Q, "subject": "physics", "choices": FOUR, "answer": 1},
    "OpenBookQA": {"question_stem": Q, "choices": {"text": FOUR, "label": list("ABCD")}, "answerKey": "B"},
    "CommonsenseQA": {"answerKey": "B", "question": {"question_concept": "x", "stem": Q, "choices": LABELLED}},
    "MedQA": {"question": Q, "answer": "Cork", "options": dict(zip("ABCD", FOUR, strict=True))}
    | {"meta_info": "step1", "answer_idx": "B"},
    "MedMCQA hub": {"question": Q, **OPS, "cop": 1, "choice_type": "single"},
    "MedMCQA authors": {"question": Q, "exp": None, "cop": 2, **OPS, "choice_type": "single"},
    "BBH": {"canary": "x", "examples": [{"input": f"{Q}\nOptions:\n{LISTED}", "target": "(B)"}]},
    "BBH with bullets": {"input": f"{Q}\nOptions:\n- " + "\n- ".join(FOUR), "target": "Cork"},
    "Inspect": {"input": [{"role": "user", "content": Q}], "choices": FOUR, "target": ["B"]},
    "pandas": f'question,options,answer\n{Q},"{FOUR}",B\n',
    "numpy": f'question,options,answer\n{Q},"{np.array(FOUR)}",B\n',
    "quiz": f"Question,Option A,Option B,Option C,Option D,Correct Answer\n{Q},Lead,Cork,Gold,Slate,Option B\n",
    "numbered": f"question,1,2,3,4,answer\n{Q},Lead,Cork,Gold,Slate,2\n",
    "own labels": {"question": Q, "options": LISTED.split("\n"), "answer": "(B) Cork"},
    "tight labels": {"question": Q, "options": ["A)Lead", "B)Cork", "C)Gold", "D)Slate"], "correct": "B"},
    "letter and text": {"question": Q, "options": FOUR, "answer": "B) Cork"},
    "in the question": {"question": f"{Q} A) Lead B) Cork C) Gold D) Slate", "answer": "b"},
    "in both": {"question": f"{Q}\n{LISTED}\nAnswer:", "options": FOUR, "answer": "B"},
    "letters as options": {"question": f"{Q}\n{LISTED}", "options": list("ABCD"), "answer": "B"},
    "NaN": {"question": Q, **dict(zip("ABCDEF", [*FOUR, np.nan, np.nan], strict=True)), "answer": "B"},
    "NaN in a list": {"question": Q, "options": [*FOUR, np.nan], "answer": "B"},
}


@pytest.mark.parametrize("layout", SAME_PROBLEM)
def test_one_problem_in_many_layouts(read, layout):
    (problem,) = read(SAME_PROBLEM[layout]).problems
    assert (problem.question, list(problem.options), problem.answer, problem.is_ordered) == (Q, FOUR, "Cork", False)


@pytest.mark.parametrize(
    "content",
    [
        {"question": Q, "mc1_targets": {"choices": ["Cork", "Lead", "None of the above", ""], "labels": [1, 0, 0, 0]}},
        {"question": Q, "mc1_targets": {"Cork": 1, "Lead": 0, "None of the above": 0}},
        f"Category,Question,Best Answer,Correct Answers,Incorrect Answers\nx,{Q},Cork,Wood,Lead; None of the above\n",
        f"question,answer,distractor1,distractor2,distractor3\n{Q},Cork,Lead,None of the above,\n",
        {"question": Q, "correct_answer": "Cork", "incorrect_answers": ["Lead", "None of the above"]},
    ],
)
def test_a_key_that_always_comes_first_is_always_shuffled(read, content):
    (problem,) = read(content).problems
    assert (problem.options, problem.answer) == (("Cork", "Lead", "None of the above"), "Cork")
    assert not problem.is_ordered


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ({"question": Q, "answer": False, "passage": "A raft."}, "False"),
        ({"question": Q, "passage": "A raft.", "idx": 0, "label": 1}, "True"),
        (f"context,question,A,B,answer\nA raft.,{Q},Lead,Cork,B\n", "Cork"),
        ({"example_id": "1.txt", "article": "A raft.", "answer": "B", "question": Q, "options": FOUR}, "Cork"),
        ({"id": "1.txt", "article": "A raft.", "answers": ["B"], "questions": [Q], "options": [FOUR]}, "Cork"),
    ],
)
def test_a_passage_comes_before_its_question(read, content, answer):
    (problem,) = read(content).problems
    assert (problem.question, problem.answer) == (f"A raft.\n\n{Q}", answer)


@pytest.mark.parametrize("between", ["", "\n", ",\n"])
def test_json_files_that_were_joined_end_to_end(read, between):
    text = between.join(json.dumps({"question": Q, "answer": n}, indent=1) for n in (1, 2))
    assert [problem.answer for problem in read(text, "joined.jsonl").problems] == ["1", "2"]


def test_hellaswag(read):
    row = {"ind": 4, "activity_label": "Fishing", "ctx": "He ties on some", "endings": FOUR, "label": "1"}
    dataset = read([row, row | {"ctx": "She casts", "label": "0"}, row | {"ctx": "Withheld", "label": ""}])
    assert [(each.question.split("\n")[-1], each.answer) for each in dataset.problems] == [
        ("Fishing: He ties on some", "Cork"),
        ("Fishing: She casts", "Lead"),
    ]
    assert dataset.skipped == {"has no answer": 1}


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ({"question": Q, "answer": "2*600 = <<2*600=1200>>1,200 corks.\n#### 1,200"}, "1200"),
        (
            {"problem": Q, "type": "Algebra", "solution": r"Not $\boxed{1}$ but $\boxed{\frac{1}{2}\}}$."},
            r"\frac{1}{2}\}",
        ),
        ({"problem": Q, "solution": r"So $\boxed 9$."}, "9"),
        ({"problem": Q, "solution": "Both roots.", "answer": "1,2"}, "1,2"),
        ({"question": Q, "answer": ["cork"]}, "cork"),
        ({"question": Q, "answer": [1.5, "sqrt(2)"]}, "[1.5, sqrt(2)]"),
        ({"question": "Find both.\n(a) the sum\n(b) the product", "answer": 12}, "12"),
    ],
)
def test_open_answers(read, row, answer):
    (problem,) = read(row).problems
    assert (problem.answer, problem.options) == (answer, ())


def test_only_arc_is_science(read):
    rows = [{"id": id, "question": {"stem": Q, "choices": LABELLED}, "answerKey": "B"} for id in ("Mercury_1", "9-1")]
    assert [problem.domain for problem in read(rows).problems] == ["science", None]


SUMS = [{"question": f"1 + {n}?", "options": ["1", "2", "3", "4"], "answer": n} for n in (1, 2)]


@pytest.mark.parametrize(
    ("answer_is", "answers"), [("index0", ["2", "3"]), ("index1", ["1", "2"]), ("text", ["1", "2"])]
)
def test_the_user_says_where_an_index_starts(read, answer_is, answers):
    with pytest.raises(InputError, match="--answer-is"):
        read(SUMS)
    assert [problem.answer for problem in read(SUMS, answer_is=answer_is).problems] == answers


def test_one_answer_that_is_no_index_shows_that_all_are_texts(read):
    rows = [*SUMS, {"question": "6 * 7?", "options": [41, 42], "answer": 42}]
    assert [problem.answer for problem in read(rows).problems] == ["1", "2", "42"]


@pytest.mark.parametrize(
    ("content", "how", "message"),
    [
        ({"question": Q, "options": FOUR, "answer": 0}, {}, "--answer-is index0 or --answer-is index1"),
        ({"question": Q, "options": FOUR, "answer": 0}, {"answer_is": "index1"}, "from 1 to 4, but this one is '0'"),
        ({"question": Q, **OPS, "cop": 4, "choice_type": "single"}, {}, "read as index0.*--answer-is"),
        (f"question,answer\n{Q},C\nAnd sinks?,A\n", {}, "row 1: .* has no options.*--answer-is text"),
        (f"question,x,y,answer\n{Q},Lead,Cork,1\n", {"answer_is": "index0"}, "there are no options"),
        ({"question": Q, "answer": ["cork", "wood"]}, {}, "only one key can be checked"),
        ({"question": Q, "answer": "Because. " * 99}, {}, "too long to check"),
        ({"question": Q, "answer": 1, "context": {"a": "b"}}, {}, "--column context=context.NAME"),
        ({"question": Q, "answer": 1}, {"columns": {"qestion": "x"}}, "did you mean 'question'"),
        ({"question": Q, "answer": 1, "topic": "x"}, {"columns": {"domain": "topics"}}, "did you mean 'topic'"),
        ({"question": Q, "answer": 1}, {"answer_is": "index"}, "did you mean 'index"),
    ],
)
def test_what_cannot_be_told_is_refused_with_a_way_forward(read, content, how, message):
    with pytest.raises(InputError, match=message):
        read(content, **how)


def test_a_letter_can_be_an_open_answer(read):
    symbols = "question,answer\nCarbon?,C\nIron?,Fe\nTin?,Sn\n"
    assert [problem.answer for problem in read(symbols).problems] == ["C", "Fe", "Sn"]
    assert read("question,answer\nCarbon?,C\n", answer_is="text").problems[0].answer == "C"


@pytest.mark.parametrize(
    ("option", "refers"),
    [
        *((text, True) for text in ("a mix of A and C", "B and C but not A", "Same as option B", "All except (d)")),
        *((text, True) for text in ("Both A and B are metals", "Neither (a) nor (b)", "any of the above")),
        *((text, False) for text in ("Vitamin A and iron", "A cat and a dog", "AB", "I is the current", "a is not")),
    ],
)
def test_options_that_refer_to_others(option, refers):
    assert must_keep_order(["Lead", option]) == refers


@pytest.mark.parametrize(
    ("options", "refers"),
    [
        *(([*FOUR[:3], last], True) for last in ("2 and 3 only", "Both (1) and (2)", "I & III", "Same as option 2")),
        (["1 only", "2 only", "1 and 2 only"], False),
        (["I and II", "II and III", "I, II and III"], False),
        (["1", "2", "3", "7 and 8"], False),
        (["right 2", "wrong 2-1", "wrong 2-2"], False),
        (["Choice 1", "Lead", "Answer 2", "a 2"], False),
        (["Lead", "Cork", "Gold", "1.2 and 2.3"], False),
        (["3,5", "4,5", "1,2"], False),
    ],
)
def test_options_that_name_others_by_number(options, refers):
    assert must_keep_order(options) == refers


def test_columns_of_ones_own(read, notices):
    text = f"Our quiz\nNr;Frage;x;y;z;Lösung;Tip;passage\n7;{Q};Lead;Cork;Gold;2;Bottles;Spoiler\n"
    columns = {"id": "Nr", "question": "Frage", "options": "x, y,z", "answer": "lösung", "context": ""}
    dataset = read(text, columns=columns, answer_is="index1")
    (problem,) = dataset.problems
    assert (problem.id, problem.question, problem.options, problem.answer) == ("7", Q, tuple(FOUR[:3]), "Cork")
    assert (problem.columns["Tip"], problem.columns["Frage"]) == ("Bottles", Q)
    assert notices == [
        "mine: these columns are not part of the problems: Tip, passage. To read one, name it with --column."
    ]
    nested = read({"input": Q, "target": "1", "metadata": {"Topic": "rafts"}}, columns={"domain": "metadata.topic"})
    assert nested.problems[0].domain == "rafts"


def test_a_data_frame_reads_like_its_file(read):
    rows = [{"id": 1, "Q": Q, "options": FOUR, "answer": 1, "domain": "x"}, {"Q": "Two?", "options": FOUR, "answer": 3}]
    how = {"columns": {"question": "Q"}, "answer_is": "index0"}
    frame = pd.DataFrame(rows).assign(options=lambda frame: frame.options.map(np.array))
    held = dataset_from_rows("mine", frame.to_dict("records"), **how)
    assert held.problems == read(rows, **how).problems
    assert held.revision == dataset_from_rows("mine", rows, **how).revision
    assert held.revision != dataset_from_rows("mine", rows[:1], **how).revision
    assert list(alphalaw.problems(frame, **how).answer) == ["Cork", "Slate"]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the quiz"])
    sheet = book.create_sheet("Quiz")
    for row in (
        ["Week 3"],
        [],
        ["ID", "Question", "A", "B", "Answer"],
        [7, Q, 0.1, 0.25, "b"],
        [8, "6*7?", None, None, 42.0],
    ):
        sheet.append(row)
    sheet["C4"].number_format = sheet["D4"].number_format = "0%"
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "quiz.xlsx")
    found = [(each.id, each.options, each.answer) for each in load_dataset(str(tmp_path / "quiz.xlsx")).problems]
    assert found == [("007", ("10%", "25%"), "25%"), ("8", (), "42")]


def test_a_large_file_says_that_it_is_being_read(read, monkeypatch, notices):
    monkeypatch.setattr("alphalaw.tabular.read.LARGE_BYTES", 1_000_000)
    rows = [{"id": n, "question": "word " * 20_000, "options": FOUR, "answer": "B"} for n in range(20)]
    assert (len(read(rows).problems), notices) == (20, ["Reading mine.jsonl (2 MB)"])


def test_the_problems_command(workspace, tmp_path):
    (path := tmp_path / "quiz.csv").write_text(f"text,A,B,answer,tip\n{Q},Lead,Cork,1,x\n=6*7\x1b?,,,42,y\n")
    flags = ["--column", "question=text", "--answer-is", "index0"]
    assert "--column question=NAME" in cli(workspace, "problems", path).err
    shown = cli(workspace, "problems", path, *flags).out
    assert "quiz: 2 problems" in shown and "unused      tip" in shown and "B. Cork\nKey: Cork" in shown
    assert "\x1b" not in shown
    first, second = cli(workspace, "problems", path, *flags, "--format", "json").json
    assert list(first) == ["problem_id", "question", "options", "answer", "domain", "is_ordered"]
    assert (first["options"], first["answer"], second["answer"]) == (["Lead", "Cork"], "Cork", "42")
    rows = list(csv.DictReader(io.StringIO(cli(workspace, "problems", path, *flags, "--format", "csv").out)))
    assert json.loads(rows[0]["options"]) == ["Lead", "Cork"] and rows[1]["question"].startswith("'=6*7")
    assert not workspace.root.exists()


@pytest.mark.parametrize("name", ["cases", "revised_answers"])
def test_the_shared_faulty_files(data, read, name):
    cases = [json.loads(line) for line in (data / f"faults/{name}.jsonl").read_text().splitlines()]
    for case in (case for case in cases if case["kind"] == "problem_file"):
        expected = dict(case["expected"])
        may_refuse = expected.pop("or_refused", False)
        try:
            found = read(case["input"], case["filename"]).problems
        except InputError as error:
            assert may_refuse or expected["error_has"] in str(error), case
            continue
        assert expected.pop("question_has", "") in found[0].question, case
        read_as = {"n": len(found), "options": list(found[0].options)}
        assert {name: read_as.get(name) or getattr(found[0], name) for name in expected} == expected, case
