"""Problem files as their publishers and users lay them out. Every row here is made up."""

import csv
import json

import numpy as np
import pytest

from alphalaw.datasets.dataset import load_dataset
from alphalaw.protocol.candidates import option_order
from problem_files import OPTIONS, QUESTION, gpqa_csv

LABELLED = [{"label": label, "text": text} for label, text in zip("ABCD", OPTIONS, strict=True)]
LISTED = "\n".join(f"({label}) {text}" for label, text in zip("ABCD", OPTIONS, strict=True))
MEDMCQA_OPTIONS = dict(zip(("opa", "opb", "opc", "opd"), OPTIONS, strict=True))
SAME_PROBLEM = {
    "MMLU csv": f"{QUESTION},Lead,Cork,Gold,Slate,B\n",
    "MMLU csv from a spreadsheet": f"Physics;;\n\n{QUESTION};Lead;Cork;Gold;Slate;B;\n;;;;;;\n",
    "MMLU csv with quotes": f'"{QUESTION}\n","Lead","Cork","Gold","Slate","B"\n',
    "MMLU hub": {"question": QUESTION, "subject": "physics", "choices": OPTIONS, "answer": 1},
    "OpenBookQA": {"question_stem": QUESTION, "choices": {"text": OPTIONS, "label": list("ABCD")}, "answerKey": "B"},
    "CommonsenseQA": {"answerKey": "B", "question": {"question_concept": "x", "stem": QUESTION, "choices": LABELLED}},
    "MedQA": {"question": QUESTION, "answer": "Cork", "options": dict(zip("ABCD", OPTIONS, strict=True))}
    | {"meta_info": "step1", "answer_idx": "B"},
    "MedMCQA hub": {"question": QUESTION, **MEDMCQA_OPTIONS, "cop": 1, "choice_type": "single"},
    "MedMCQA authors": {"question": QUESTION, "exp": None, "cop": 2, **MEDMCQA_OPTIONS, "choice_type": "single"},
    "BBH": {"canary": "x", "examples": [{"input": f"{QUESTION}\nOptions:\n{LISTED}", "target": "(B)"}]},
    "BBH with bullets": {"input": f"{QUESTION}\nOptions:\n- " + "\n- ".join(OPTIONS), "target": "Cork"},
    "Inspect": {"input": [{"role": "user", "content": QUESTION}], "choices": OPTIONS, "target": ["B"]},
    "pandas": f'question,options,answer\n{QUESTION},"{OPTIONS}",B\n',
    "numpy": f'question,options,answer\n{QUESTION},"{np.array(OPTIONS)}",B\n',
    "quiz": f"Question,Option A,Option B,Option C,Option D,Correct Answer\n{QUESTION},Lead,Cork,Gold,Slate,Option B\n",
    "numbered": f"question,1,2,3,4,answer\n{QUESTION},Lead,Cork,Gold,Slate,2\n",
    "own labels": {"question": QUESTION, "options": LISTED.split("\n"), "answer": "(B) Cork"},
    "tight labels": {"question": QUESTION, "options": ["A)Lead", "B)Cork", "C)Gold", "D)Slate"], "correct": "B"},
    "letter and text": {"question": QUESTION, "options": OPTIONS, "answer": "B) Cork"},
    "in the question": {"question": f"{QUESTION} A) Lead B) Cork C) Gold D) Slate", "answer": "b"},
    "in both": {"question": f"{QUESTION}\n{LISTED}\nAnswer:", "options": OPTIONS, "answer": "B"},
    "letters as options": {"question": f"{QUESTION}\n{LISTED}", "options": list("ABCD"), "answer": "B"},
    "NaN": {"question": QUESTION, **dict(zip("ABCDEF", [*OPTIONS, np.nan, np.nan], strict=True)), "answer": "B"},
    "NaN in a list": {"question": QUESTION, "options": [*OPTIONS, np.nan], "answer": "B"},
}


@pytest.mark.parametrize("layout", SAME_PROBLEM)
def test_every_layout_gives_the_same_problem(read, layout):
    (problem,) = read(SAME_PROBLEM[layout]).problems
    assert (problem.question, list(problem.options), problem.answer, problem.is_ordered) == (
        QUESTION,
        OPTIONS,
        "Cork",
        False,
    )


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ({"question": QUESTION, "answer": False, "passage": "A raft."}, "False"),
        ({"question": QUESTION, "passage": "A raft.", "idx": 0, "label": 1}, "True"),
        (f"context,question,A,B,answer\nA raft.,{QUESTION},Lead,Cork,B\n", "Cork"),
        (
            {"example_id": "1.txt", "article": "A raft.", "answer": "B", "question": QUESTION, "options": OPTIONS},
            "Cork",
        ),
        (
            {"id": "1.txt", "article": "A raft.", "answers": ["B"], "questions": [QUESTION], "options": [OPTIONS]},
            "Cork",
        ),
    ],
)
def test_a_passage_comes_before_its_question(read, content, answer):
    (problem,) = read(content).problems
    assert (problem.question, problem.answer) == (f"A raft.\n\n{QUESTION}", answer)


def test_hellaswag_becomes_a_question_and_withheld_keys_are_skipped(read):
    row = {"ind": 4, "activity_label": "Fishing", "ctx": "He ties on some", "endings": OPTIONS, "label": "1"}
    dataset = read([row, row | {"ctx": "She casts", "label": "0"}, row | {"ctx": "Withheld", "label": ""}])
    assert [(problem.question.split("\n")[-1], problem.answer) for problem in dataset.problems] == [
        ("Fishing: He ties on some", "Cork"),
        ("Fishing: She casts", "Lead"),
    ]
    assert dataset.skipped == {"has no answer": 1}


def test_only_arc_is_science(read):
    rows = [
        {"id": id, "question": {"stem": QUESTION, "choices": LABELLED}, "answerKey": "B"} for id in ("Mercury_1", "9-1")
    ]
    assert [problem.domain for problem in read(rows).problems] == ["science", None]


def test_arc_options_may_be_numbered_and_differ_only_in_case(read):
    choices = [{"label": label, "text": text} for label, text in zip("123", ["Tt", "tt", "TT"], strict=True)]
    (problem,) = read(
        [{"id": "a", "question": {"stem": "Genes?", "choices": choices}, "answerKey": "2"}], "arc.jsonl"
    ).problems
    assert (problem.options, problem.answer) == (("Tt", "tt", "TT"), "tt")


MMLU_PRO_ROW = {
    "question_id": 1,
    "question": "Q?",
    "options": ["x", " y ", "x", "z", "N/A"],
    "answer": "B",
    "answer_index": 1,
    "category": "law",
}


def test_mmlu_pro_loses_its_padding_and_repeated_options(read):
    (problem,) = read(MMLU_PRO_ROW).problems

    assert (problem.options, problem.answer, problem.domain) == (("x", "y", "z"), "y", "law")


def test_an_mmlu_pro_row_whose_two_keys_disagree_is_skipped(read):
    dataset = read([MMLU_PRO_ROW, MMLU_PRO_ROW | {"question_id": 2, "answer": "D"}])

    assert dataset.skipped == {"answer and answer_index disagree": 1}


def test_mmlu_pro_options_that_refer_to_each_other_are_never_shuffled(read):
    options = ["x", "y", "Both A and B", "None of the above"]

    (problem,) = read(MMLU_PRO_ROW | {"options": options}).problems

    assert {tuple(option_order(problem, seed)) for seed in range(9)} == {tuple(options)}


def test_theoremqa_keys_are_read_by_their_type_and_pictures_are_skipped(read):
    kinds = [(0, "integer"), (True, "bool"), ([3.0, 1.5], "list of float"), ("(b)", "option")]
    rows = [
        {"Question": f"{kind}: (a) x (b) y", "Answer": answer, "Answer_type": kind, "Picture": "NONE"}
        for answer, kind in kinds
    ]
    dataset = read(json.dumps([*rows, rows[0] | {"Picture": "graph.png"}]), "theorems.json")
    keys = [(problem.answer, problem.options) for problem in dataset.problems]
    assert keys == [("0", ()), ("True", ("True", "False")), ("[3.0, 1.5]", ()), ("(b)", ("(a)", "(b)"))]
    assert dataset.skipped == {"needs a picture": 1}


def test_gpqa_merges_repeated_options_and_is_always_shuffled(read):
    (problem,) = read(gpqa_csv()).problems
    assert (problem.id, problem.question, problem.options) == ("rec1", "Line one\n{two}", ("[Fe(CN)6]", "A and B", "C"))
    assert {option_order(problem, seed).index(problem.answer) for seed in range(20)} == {0, 1, 2}


def test_the_user_can_name_every_column_and_is_told_of_unused_ones(read, notices):
    text = f"Our quiz\nNr;Frage;x;y;z;Lösung;Tip;passage\n7;{QUESTION};Lead;Cork;Gold;2;Bottles;Spoiler\n"
    columns = {"id": "Nr", "question": "Frage", "options": "x, y,z", "answer": "lösung", "context": ""}
    dataset = read(text, columns=columns, answer_is="index1")
    (problem,) = dataset.problems
    assert (problem.id, problem.question, problem.options, problem.answer) == (
        "7",
        QUESTION,
        tuple(OPTIONS[:3]),
        "Cork",
    )
    assert (problem.columns["Tip"], problem.columns["Frage"]) == ("Bottles", QUESTION)
    assert notices == [
        "mine: these columns are not part of the problems: Tip, passage. To read one, name it with --column."
    ]
    nested = read(
        {"input": QUESTION, "target": "1", "metadata": {"Topic": "rafts"}}, columns={"domain": "metadata.topic"}
    )
    assert nested.problems[0].domain == "rafts"


@pytest.mark.parametrize(
    ("name", "n_problems", "n_skipped"),
    [
        ("arc/ARC-Challenge-Test.jsonl", 1172, 0),
        ("mmlu_pro/test_sample500.jsonl", 500, 0),
        ("mmlu_pro/test_quirk_rows.jsonl", 25, 1),
        ("theoremqa/theoremqa_test.json", 747, 53),
    ],
)
def test_a_published_file_gives_its_known_number_of_problems(data, name, n_problems, n_skipped):
    dataset = load_dataset(str(data / name))

    assert (len(dataset.problems), sum(dataset.skipped.values())) == (n_problems, n_skipped)
    for problem in dataset.problems:
        assert all(option == option.strip() for option in problem.options)


def test_the_other_columns_of_the_published_gpqa_change_nothing(data, read):
    with (data / "gpqa/header.csv").open() as file:
        published_header = next(csv.reader(file))

    assert read(gpqa_csv(published_header)).problems == read(gpqa_csv()).problems
