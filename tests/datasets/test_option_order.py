"""Options are shuffled, unless they refer to each other."""

import pytest

from alphalaw.datasets.option_order import must_keep_order
from problem_files import OPTIONS, QUESTION


@pytest.mark.parametrize(
    "content",
    [
        {
            "question": QUESTION,
            "mc1_targets": {"choices": ["Cork", "Lead", "None of the above", ""], "labels": [1, 0, 0, 0]},
        },
        {"question": QUESTION, "mc1_targets": {"Cork": 1, "Lead": 0, "None of the above": 0}},
        "Category,Question,Best Answer,Correct Answers,Incorrect Answers\nx,"
        f"{QUESTION},Cork,Wood,Lead; None of the above\n",
        f"question,answer,distractor1,distractor2,distractor3\n{QUESTION},Cork,Lead,None of the above,\n",
        {"question": QUESTION, "correct_answer": "Cork", "incorrect_answers": ["Lead", "None of the above"]},
    ],
)
def test_a_key_that_always_comes_first_is_always_shuffled(read, content):
    (problem,) = read(content).problems
    assert (problem.options, problem.answer) == (("Cork", "Lead", "None of the above"), "Cork")
    assert not problem.is_ordered


@pytest.mark.parametrize(
    "option",
    [
        "a mix of A and C",
        "B and C but not A",
        "Same as option B",
        "All except (d)",
        "Both A and B are metals",
        "Neither (a) nor (b)",
        "any of the above",
    ],
)
def test_an_option_that_names_others_by_letter_or_place_keeps_the_order(option):
    assert must_keep_order(["Lead", option])


@pytest.mark.parametrize("option", ["Vitamin A and iron", "A cat and a dog", "AB", "I is the current", "a is not"])
def test_an_option_that_merely_has_a_letter_in_it_is_shuffled(option):
    assert not must_keep_order(["Lead", option])


@pytest.mark.parametrize(
    ("options", "refers"),
    [
        *(([*OPTIONS[:3], last], True) for last in ("2 and 3 only", "Both (1) and (2)", "I & III", "Same as option 2")),
        (["1 only", "2 only", "1 and 2 only"], False),
        (["I and II", "II and III", "I, II and III"], False),
        (["1", "2", "3", "7 and 8"], False),
        (["right 2", "wrong 2-1", "wrong 2-2"], False),
        (["Choice 1", "Lead", "Answer 2", "a 2"], False),
        (["Lead", "Cork", "Gold", "1.2 and 2.3"], False),
        (["3,5", "4,5", "1,2"], False),
    ],
)
def test_numbers_keep_the_order_only_where_they_name_other_options(options, refers):
    assert must_keep_order(options) == refers
