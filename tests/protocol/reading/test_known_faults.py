"""Replies that earlier versions read wrongly, from the test data. For some, giving no reading is right too."""

import json
from string import ascii_uppercase

import pytest

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.grading.comparison import distance_from_key
from alphalaw.protocol.reading.answers import read_open_answer, read_option, read_pass_fail
from alphalaw.protocol.replies import Choice


def load_cases(data, file_name, *kinds):
    cases = [json.loads(line) for line in (data / f"faults/{file_name}.jsonl").read_text().splitlines()]
    return [case for case in cases if case["kind"] in kinds]


def read_belief(case):
    """Read a case whose input is a reply's text, or a whole choice with logprobs."""
    letters = ascii_uppercase[: case["options"]]
    if isinstance(case["input"], str):
        return ELICITATIONS["stated"].read({"choices": [{"message": {"content": case["input"]}}]}, letters)
    return ELICITATIONS["logprobs"].read({"choices": [case["input"]]}, letters)


def read_and_grade(case):
    """Return a judge's verdict, an option's index, or whether an open answer passes its key."""
    choice = Choice(case["input"], "stop", {})
    if case["kind"] == "judge":
        return read_pass_fail(choice)
    if "options" in case:
        return read_option(choice, case["options"])
    answer = read_open_answer(choice)
    if answer is None:
        return None
    return "fail" if distance_from_key(answer, case["key"], "plain") is None else "pass"


@pytest.mark.parametrize(("file_name", "n_cases"), [("cases", 9), ("revised_answers", 15)])
def test_probabilities_are_read_as_expected(data, file_name, n_cases):
    cases = load_cases(data, file_name, "stated")
    assert len(cases) == n_cases
    for case in cases:
        belief = read_belief(case)
        if not (belief.fault and case.get("or_asked_again")):
            assert (belief.probabilities or "fault") == pytest.approx(case["expected"], abs=1e-3), case


@pytest.mark.parametrize(("file_name", "n_cases"), [("cases", 19), ("revised_answers", 32)])
def test_answers_are_read_as_expected(data, file_name, n_cases):
    cases = load_cases(data, file_name, "answer", "judge")
    assert len(cases) == n_cases
    for case in cases:
        reading = read_and_grade(case)
        assert reading == case["expected"] or (reading is None and case.get("or_asked_again")), case
