"""A key is read as the answer that it means. One that could mean two things is refused, with a way forward."""

import json
from dataclasses import asdict

import pytest

from alphalaw.datasets.dataset import dataset_from_rows
from alphalaw.errors import InputError
from alphalaw.protocol.grading.comparison import distance_from_key
from problem_files import OPTIONS, QUESTION


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ({"question": QUESTION, "answer": "2*600 = <<2*600=1200>>1,200 corks.\n#### 1,200"}, "1200"),
        (
            {"problem": QUESTION, "type": "Algebra", "solution": r"Not $\boxed{1}$ but $\boxed{\frac{1}{2}\}}$."},
            r"\frac{1}{2}\}",
        ),
        ({"problem": QUESTION, "solution": r"So $\boxed 9$."}, "9"),
        ({"problem": QUESTION, "solution": "Both roots.", "answer": "1,2"}, "1,2"),
        ({"question": QUESTION, "answer": ["cork"]}, "cork"),
        ({"question": QUESTION, "answer": [1.5, "sqrt(2)"]}, "[1.5, sqrt(2)]"),
        ({"question": "Find both.\n(a) the sum\n(b) the product", "answer": 12}, "12"),
    ],
)
def test_the_open_answer_is_taken_out_of_a_worked_solution(read, row, answer):
    (problem,) = read(row).problems
    assert (problem.answer, problem.options) == (answer, ())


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

    assert distance_from_key(right, problem.answer, "plain") == 0
    assert distance_from_key("75", problem.answer, "plain") is None


def test_an_error_value_can_be_the_answer():
    rows = [{"question": "What does a deleted cell leave?", "answer": "#REF!"}]
    assert dataset_from_rows("quiz", rows, answer_is="text").problems[0].answer == "#REF!"


def test_a_letter_can_be_an_open_answer(read):
    symbols = "question,answer\nCarbon?,C\nIron?,Fe\nTin?,Sn\n"
    assert [problem.answer for problem in read(symbols).problems] == ["C", "Fe", "Sn"]
    assert read("question,answer\nCarbon?,C\n", answer_is="text").problems[0].answer == "C"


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
        ({"question": QUESTION, "options": OPTIONS, "answer": 0}, {}, "--answer-is index0 or --answer-is index1"),
        (
            {"question": QUESTION, "options": OPTIONS, "answer": 0},
            {"answer_is": "index1"},
            "from 1 to 4, but this one is '0'",
        ),
        (
            {"question": QUESTION, "opa": "a", "opb": "b", "opc": "c", "opd": "d", "cop": 4, "choice_type": "single"},
            {},
            "read as index0.*--answer-is",
        ),
        (f"question,answer\n{QUESTION},C\nAnd sinks?,A\n", {}, "row 1: .* has no options.*--answer-is text"),
        (f"question,x,y,answer\n{QUESTION},Lead,Cork,1\n", {"answer_is": "index0"}, "there are no options"),
        ({"question": QUESTION, "answer": ["cork", "wood"]}, {}, "only one key can be checked"),
        ({"question": QUESTION, "answer": "Because. " * 99}, {}, "too long to check"),
        ({"question": QUESTION, "answer": 1, "context": {"a": "b"}}, {}, "--column context=context.NAME"),
        ({"question": QUESTION, "answer": 1}, {"columns": {"qestion": "x"}}, "did you mean 'question'"),
        ({"question": QUESTION, "answer": 1, "topic": "x"}, {"columns": {"domain": "topics"}}, "did you mean 'topic'"),
        ({"question": QUESTION, "answer": 1}, {"answer_is": "index"}, "did you mean 'index"),
    ],
)
def test_what_cannot_be_told_is_refused_with_a_way_forward(read, content, how, message):
    with pytest.raises(InputError, match=message):
        read(content, **how)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("question,A,B,answer\nQ?,B,A,A\n", "x.csv", r"x\.csv, row 1: the answer 'A' is ambiguous"),
        ("question,A,B,answer\nQ?,x,y,A\nR?,x,y,C\n", "x.csv", "row 2: the answer 'C' is neither"),
        ("question,A,B,C,answer\nQ?,x,,y,A\n", "x.csv", "option 2 is empty"),
        ("question;answer\nQ?;1,234\n", "x.csv", "comma in the answer '1,234' is ambiguous"),
        ('question,answer\nQ?,"12 300,75"\n', "x.csv", "comma in the answer '12 300,75' is ambiguous"),
        ('question,answer\nQ?,"2,5 kg"\n', "x.csv", "comma in the answer '2,5 kg' is ambiguous"),
        ("question,answer\nQ?,3\nR?,#REF!\n", "x.csv", "row 2: '#REF!' is a spreadsheet's error value"),
        ("question,answer\nQ?,#N/A\n", "x.csv", "row 1: '#N/A' is a spreadsheet's error value"),
        ("question,answer\n#NAME?,3\n", "x.csv", "row 1: '#NAME.' is a spreadsheet's error value"),
        ("question;A;B;answer\nQ?;1;#WERT!;A\n", "x.csv", "row 1: '#WERT!' is a spreadsheet's error value"),
        ("id,question,answer\n1,Q?,3\n1,R?,4\n", "x.csv", "already used"),
        ([{"question": "Q?", "answers": ["x", "y"], "answer": "x"}], "x.jsonl", "'answers' is not read"),
        ([{"question": "Q?", "options": list(map(str, range(27))), "answer": "A"}], "x.jsonl", "27 distinct options"),
        ([{"question": "Q?", "answer": 1}, {"question": "R?"}], "x.jsonl", "line 2: the answer is missing"),
        ([{"text": "Q?", "answer": 1}], "x.jsonl", "has text, answer. .* --column question=NAME"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_row_that_is_no_usable_problem_names_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("name", ["cases", "revised_answers"])
def test_each_faulty_file_in_the_test_data_is_read_as_expected_or_refused(data, read, name):
    cases = map(json.loads, (data / f"faults/{name}.jsonl").read_text().splitlines())
    for case in cases:
        if case["kind"] != "problem_file":
            continue
        expected = dict(case["expected"])
        may_refuse = expected.pop("or_refused", False)
        try:
            problems = read(case["input"], case["filename"]).problems
        except InputError as error:
            assert may_refuse or expected["error_has"] in str(error), case
            continue
        assert expected.pop("question_has", "") in problems[0].question, case
        actual = asdict(problems[0]) | {"n": len(problems), "options": list(problems[0].options)}
        assert {field: actual[field] for field in expected} == expected, case
