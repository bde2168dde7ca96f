"""Finding the answer after a marker such as "Answer:", and never guessing one."""

import json

import pytest

from alphalaw.protocol.reading.answers import read_open_answer, read_option, read_pass_fail
from alphalaw.protocol.replies import Choice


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
def test_an_option_is_read_by_its_letter_or_text_unless_in_doubt(text, index):
    assert read_option(solution(text), ["cat", "dog", "a large bird", "B cells", "C. elegans"]) == index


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


def test_real_solutions_read_as_mmlu_pro_reads_them(data):
    rows = [
        json.loads(line) for line in (data / "mmlu_pro/llama70b_solutions_sample500.jsonl").read_text().splitlines()
    ]
    ours = [read_option(solution(row["generated_text"]), row["options"]) for row in rows]
    assert sum(index == ord(row["pred"]) - ord("A") for index, row in zip(ours, rows, strict=True)) >= 0.97 * len(rows)
