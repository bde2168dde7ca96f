"""Columns of wrong answers make a problem multiple choice only where that is plainly meant."""

import pytest

from alphalaw.datasets.dataset import dataset_from_rows


@pytest.mark.parametrize("column", ["wrong_answer", "Incorrect Answer", "wrong"])
def test_one_column_of_wrong_answers_leaves_a_question_open(column):
    rows = [{"question": "What is 20 + 22?", "answer": "42", column: "41"}]
    assert dataset_from_rows("sums", rows).problems[0].options == ()
    assert dataset_from_rows("sums", rows, {"distractors": column}).problems[0].options == ("42", "41")


def test_distractors_that_make_multiple_choice_are_announced(notices):
    rows = [{"question": "What is 20 + 22?", "answer": "42", "wrong_answer_1": "41", "wrong_answer_2": "40"}]
    assert dataset_from_rows("sums", rows).problems[0].options == ("42", "41", "40")
    assert any("asked as multiple choice" in notice for notice in notices)
