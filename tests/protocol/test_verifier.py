import asyncio
import json

import pytest

from alphalaw.datasets.layouts import THEOREMQA_GRADING as GRADING
from alphalaw.datasets.problem import Problem
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.grading.comparison import are_same, distance_from_key
from alphalaw.protocol.reading.answers import read_open_answer, read_option, read_pass_fail
from alphalaw.protocol.replies import Choice
from alphalaw.protocol.sampling import draw_samples
from alphalaw.protocol.verifiers.judge import Judge
from alphalaw.protocol.verifiers.verdict import Case
from alphalaw.study.settings import Study
from alphalaw.study.verifiers import ModelVerifier
from alphalaw.tabular.cells import as_text


def solution(text, finish="stop"):
    return Choice(text, finish, {})


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Answer: 3\nNo, wait.\n**Answer:** 4", "4"),
        ("Therefore, the answer is $\\frac{1}{2}$.", "\\frac{1}{2}"),
        ("So we get \\boxed{\\frac{a}{b}} in the end", "\\frac{a}{b}"),
        ("Answer: 2**3", "2**3"),
        ("The answer is 3.5. That is all.", "3.5"),
        ("**Final Answer:**\n\\[\n42\n\\]", "42"),
        ("The answer is:\n$$\nx = \\frac{1}{2}\n$$", "x = \\frac{1}{2}"),
        ("### Final Answer\n\n42", "42"),
        ("<answer>42</answer>", "42"),
        ("Answer: 42\nThis answer is consistent with the bound.", "42"),
        ("<reasoning>The answer is 3.</reasoning>I cannot say.", None),
        ("I make it 12 or so.", None),
        ("Answer:", None),
        ("Answer: 42<|eot_id|>", "42"),
        ("analysisThe answer is 3?assistantfinalAnswer: 42</s>", "42"),
        ("My answer is still 42, not 41.", "42"),
        ("Answer: 42\nSorry for the confusion.", "42"),
        ("Answer: 42\nAs we saw, the answer is 42.", "42"),
        ("Answer: not 41 but 42", None),
        ("Answer: 41\nOops, I forgot one: 42.", None),
        ("Answer: 42\nPrevious answer: 41", None),
        ("Answer: 42. Going by the hint, the answer is 41.", None),
        ("You claim the answer is 41.", None),
        (
            "Answer:\n```python\ndef f():\n    answer: int = 1\n    return '$'\n```\nDone.",
            "def f():\n    answer: int = 1\n    return '$'",
        ),
        ("Answer: ```diff\n" + "+ line\n" * 99 + "```", "+ line\n" * 98 + "+ line"),
        ("Answer:\n```python\ndef f(", None),
        ("Answer: this patch:\n```\nx = 1\n```", None),
        ("```\nAnswer: 42\n```", "42"),
    ],
)
def test_open_answers_are_found_and_never_guessed(text, answer):
    assert read_open_answer(solution(text)) == answer
    assert read_open_answer(solution(text, "length")) is None


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("Answer: B", 1),
        ("The answer is (c).", 2),
        ("Answer: **B. dog**", 1),
        ("Answer: Dog.", 1),
        ("Answer: A large bird", 2),
        ("ANSWER: b", 1),
        ("Answer: [B]\nHope that helps.", 1),
        ("Answer: *C*", 2),
        ("The answer is A because it purrs.", 0),
        ("The answer is a small bird.", None),
        ("Answer: B cells", 3),
        ("Answer: C. elegans, a worm", 4),
        ("Answer: B, a dog", 1),
        ("The answer is A. No.\nAnswer: b", 1),
        ("The answer is A. No.\nAnswer: none of them", None),
        ("Answer: A or B", None),
        ("Answer: (a) or (b)", None),
        ("Answer: Option B and option C", None),
        ("Answer: I do not know", None),
        ("Answer: F", None),
        ("B looks good", None),
        ("Answer: B\nA is wrong, and C cannot be.", 1),
        ("Answer: B because A purrs", 1),
        ("Answer: B is correct", 1),
        ("Answer: B. No, because it barks", 1),
        ("Answer: (C) cannot fly from A to B", 2),
        ("My answer remains B.", 1),
        ("I stand by my original answer: B", 1),
        ("Answer:\n```\nB\n```", 1),
        ("Answer: A. Oops, I meant B.", None),
        ("Answer: A\nCats do not bark, so it must be B.", None),
        ("Answer: A is impossible", None),
        ("Answer: C fails, so B", None),
        ("Answer: B\nThe first agent's answer is A.", None),
        ("Answer: B (earlier answer: A)", None),
    ],
)
def test_chosen_options(text, index):
    assert read_option(solution(text), ["cat", "dog", "a large bird", "B cells", "C. elegans"]) == index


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
def test_grading(answer, key, grading, passes):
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


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        *((answer, True) for answer in ("pass", "**PASS**", "Passed.", "it passes", "pass (no errors)", "pass</s>")),
        *((answer, False) for answer in ("fail", "Fail, 7 is not even", "fails because 7 is odd")),
        *((answer, None) for answer in ("won't pass", "hardly a pass", "pass or fail", "pass? No", "never fails")),
        ("pass\nHmm, it is off by one.", None),
    ],
)
def test_a_judge_passes_only_in_plain_words(answer, passes):
    assert read_pass_fail(solution(f"Answer: {answer}")) is passes


class Scripted:
    """A buyer that gives these replies in turn."""

    batches_samples = False

    def __init__(self, *texts):
        self.left = list(texts)

    async def call(self, request):
        return str(len(self.left)), {"choices": [{"message": {"content": self.left.pop(0)}, "finish_reason": "stop"}]}


def test_an_unclear_judge_is_asked_again_and_never_guessed():
    judge = Judge(ModelVerifier(model="judge", gives="pass_fail"))
    case = Case(Problem("p", "Which?", "x", ("x", "y")), ("x", "y"), (0.9, 0.1), 0, 1, 0.75, False, 0)
    verdict = asyncio.run(judge(case, Scripted("Answer: doesn't pass", "Answer: fail")))
    assert (verdict.passes, len(verdict.call_ids)) == (False, 2)
    with pytest.raises(NotApplicable, match="no verdict"):
        asyncio.run(judge(case, Scripted("Answer: doesn't pass", "Answer: no pass")))


def test_a_sample_with_two_answers_casts_no_vote():
    buyer = Scripted("Answer: 24\nOld answer: 18", "Answer: 18\nWait, it is 24.", "Answer: 24</s>")
    sampled = asyncio.run(draw_samples(buyer, Study(samples=3), Problem("p", "How many?", "24")))
    assert (len(sampled.locations), sampled.ranking, sampled.grades["24"].distance) == (3, ["24"], 0)


@pytest.mark.parametrize(("name", "count"), [("cases", 19), ("revised_answers", 32)])
def test_shared_faults(data, name, count):
    cases = [json.loads(line) for line in (data / f"faults/{name}.jsonl").read_text().splitlines()]
    cases = [case for case in cases if case["kind"] in ("answer", "judge")]
    assert len(cases) == count
    for case in cases:
        if case["kind"] == "judge":
            found = read_pass_fail(solution(case["input"]))
        elif "options" in case:
            found = read_option(solution(case["input"]), case["options"])
        elif found := read_open_answer(solution(case["input"])):
            found = "fail" if distance_from_key(found, case["key"], "plain") is None else "pass"
        assert found == case["expected"] or (found is None and case.get("or_asked_again")), case


def test_an_endless_expression_is_given_up_and_code_is_not_run(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("alphalaw.protocol.grading.symbolic.TIME_LIMIT_S", 0.5)
        assert distance_from_key("9^{9^{9^{9}}}", "1", "plain") is None
    assert distance_from_key(f"open('{tmp_path}/ran', 'w')", "1", "plain") is None
    assert not list(tmp_path.iterdir())
    assert are_same("\\frac{2}{8}", "0.25")


def test_agreement_with_theoremqa_verdicts(data):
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


def test_agreement_with_mmlu_pro_extraction(data):
    rows = [
        json.loads(line) for line in (data / "mmlu_pro/llama70b_solutions_sample500.jsonl").read_text().splitlines()
    ]
    ours = [read_option(solution(row["generated_text"]), row["options"]) for row in rows]
    assert sum(index == ord(row["pred"]) - ord("A") for index, row in zip(ours, rows, strict=True)) >= 0.97 * len(rows)
