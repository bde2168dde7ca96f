"""An open answer passes its key however the same number or expression is written."""

import json

import pytest

from alphalaw.datasets.layouts import THEOREMQA_GRADING as GRADING
from alphalaw.protocol.grading.comparison import are_same, distance_from_key
from alphalaw.protocol.reading.answers import read_open_answer
from alphalaw.protocol.replies import Choice
from alphalaw.tabular.cells import as_text


def solution(text, finish="stop"):
    return Choice(text, finish, {})


@pytest.mark.parametrize(
    ("answer", "key", "grading", "passes"),
    [
        ("3π/4", "2.356", "theoremqa_float", True),
        ("103.9", "100.0", "theoremqa_float", True),
        ("104.1", "100.0", "theoremqa_float", False),
        ("170.21", "170", "theoremqa_integer", True),
        ("[1/4, 1]", "[1.0, 0.25]", "theoremqa_float", True),
        ("[1, 2]", "[1, 2, 3]", "theoremqa_integer", False),
        ("3.54 × 10⁻⁷", "3.54e-07", "theoremqa_float", True),
        ("True", "1", "theoremqa_integer", False),
        ("undefined", "0", "theoremqa_integer", False),
        ("170.21", "170", "plain", False),
        ("x = 1,200 m", "1200", "plain", True),
        ("3 million", "3", "plain", False),
        ("1.2 million", "1,200,000", "plain", True),
        ("57k", "57000", "plain", True),
        ("3 or 4", "3", "plain", False),
        ("1/3", "0.33", "plain", True),
        ("3.2", "3.14", "plain", False),
        ("[2, 1]", "[1, 2]", "plain", False),
        ("(x+1)^2", "x^2 + 2x + 1", "plain", True),
        ("x^2", "x^3", "plain", False),
        ("sqrt(8)", "2\\sqrt{2}", "plain", True),
        ("paris", "Paris", "plain", True),
        ("god", "dog", "plain", False),
        ("Paris (the capital)", "Paris", "plain", True),
        ("Paris (or Lyon)", "Paris", "plain", False),
        ("Apollo 11", "the 11 of us", "plain", False),
        ("2 (x + 1)", "2", "plain", False),
        ("2 (sin x)", "2", "plain", False),
        ("\\frac{1}{2} \\, \\pi", "0.5", "plain", False),
        ("\\frac{1}{2} \\, \\pi", "1.571", "plain", True),
        ("[3mA, 9mA]", "[3, 9]", "plain", True),
        ("[100, 200]", "100200", "plain", False),
    ],
)
def test_each_kind_of_grading_passes_only_what_it_should(answer, key, grading, passes):
    assert (distance_from_key(answer, key, grading) is not None) == passes


@pytest.mark.parametrize(
    "written",
    [
        "\\boxed{7{,}200}",
        "\\boxed{7,\\!200}",
        "\\boxed{7\\,200}",
        "7 200",
        "7\u202f200 kg",
        "$\\boxed{7200 \\, \\text{kg}}$",
        "\\boxed{7200\\ \\mathrm{m/s}}",
        "\\boxed{7200~\\text{cm}^{2}}",
        "\\boxed{7200\\text{kg}}",
        "\\boxed{\\$7,200}",
        "7200km/h",
        "7200 m (to two decimals)",
        "7200 (2 hours in seconds)",
        "7200, since 60 × 120 = 7200",
        "7200 — the rest cancel",
        "there are 7,200 ways to seat them.",
        "She makes $7200 a day.",
        "the speed is 7200 km/h",
        "the speed is 7200 miles/hour",
        "it falls at 7200 m/s^2 near the star",
        "the area is 7200 m²",
        "the core is at 7200 °C",
        "\n\\[\n7{,}200\n\\]",
    ],
)
def test_a_right_number_passes_however_it_is_written(written):
    answer = read_open_answer(solution(f"Answer: {written}"))
    assert (distance_from_key(answer, "7200", "plain"), distance_from_key(answer, "7201", "plain")) == (0, None)
    assert are_same(answer, "7200")
    assert are_same("7200", answer)


@pytest.mark.parametrize(
    "answer",
    [
        "it is not 35",
        "there are more than 35 ways",
        "it isn't 35 at all",
        "there are 35 or 36 ways",
        "35 (or 36)",
        "35 (in thousands)",
        "it costs 35 million dollars",
        "the square root of 35",
        "there are 35! ways",
        "it is 35 x long",
        "35x",
        "35k",
        "the speed is not 35 km/h",
        "it takes 35 h and 10 min",
    ],
)
def test_words_that_change_a_number_are_not_passed_over(answer):
    assert distance_from_key(answer, "35", "plain") is None


def test_an_endless_expression_is_given_up_and_code_is_not_run(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("alphalaw.protocol.grading.symbolic.TIME_LIMIT_S", 0.5)
        assert distance_from_key("9^{9^{9^{9}}}", "1", "plain") is None
    assert distance_from_key(f"open('{tmp_path}/ran', 'w')", "1", "plain") is None
    assert not list(tmp_path.iterdir())
    assert are_same("\\frac{2}{8}", "0.25")


def test_real_solutions_are_graded_as_theoremqa_grades_them(data):
    rows = [json.loads(line) for line in (data / "theoremqa/gpt4_graded.jsonl").read_text().splitlines()]
    agreed = []
    for row in (row for row in rows if row["answer_type"] in GRADING):
        answer = read_open_answer(solution(row["rationale"]))
        passes = (
            answer is not None
            and distance_from_key(answer, as_text(row["answer"]), GRADING[row["answer_type"]]) is not None
        )
        agreed.append(passes == row["correct"])
    assert len(agreed) == 668
    assert sum(agreed) / len(agreed) >= 0.97
