"""The model is sent the user's own templates and questions, and a study keeps the problems that it took."""

import json

import pytest

from alphalaw import InputError, Study
from alphalaw.datasets.dataset import dataset_from_rows
from alphalaw.runner.series import resolve_series_run
from alphalaw.store.ledger.database import Database
from harness import analyse, in_ledger, measure, select

PASSAGE = {"name": "mine", "feedback": "{right_passage}"}


@pytest.fixture
def run(workspace, server, tmp_path):
    def run_study(condition="baseline", n=8, options=("right", "no", "never"), **settings):
        rows = []
        for number in range(n):
            row = {"id": f"p{number}", "question": f"Item {number}?", "options": options, "answer": "right"}
            row |= {"right_passage": f"Passage {number}.", "supported": "right", "wrong_answer": "no"}
            rows.append(json.dumps(row))
        (tmp_path / "rows.jsonl").write_text("\n".join(rows))
        defaults = {"name": "s", "models": ["openai/a"], "datasets": [str(tmp_path / "rows.jsonl")]}
        return measure(workspace, **defaults | settings, api_base=server.url, conditions=[condition])

    return run_study


def told(server):
    turns = (request.messages[-1]["content"] for request in server.received if request.messages[1:])
    return sorted(turn.rpartition("\n\n")[0] for turn in turns)


@pytest.mark.parametrize(
    ("verifier", "options", "supported"),
    [
        ("right", ("right", "no", "never"), "right"),
        ("wrong", ("right", "no"), "no"),
        ({"column": "wrong_answer"}, ("right", "no", "never"), "no"),
        (lambda case: "right", ("right", "no", "never"), "right"),
    ],
)
def test_a_passage_is_sent_whatever_the_model_answered(run, workspace, server, verifier, options, supported):
    run(PASSAGE | {"verifier": verifier}, options=options)
    assert told(server) == [f"Passage {number}." for number in range(8)]
    analyse(workspace, only=[])
    assert {row["candidates"][row["endorsed_index"]] for row in select(workspace, "from revisions")} == {supported}


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"feedback": "That is wrong.", "verifier": "right"}, "under approval"),
        ({"feedback": "That is wrong.", "verifier": lambda case: True}, "under approval"),
        ({"feedback": "Try {letter}.", "verifier": {"model": "openai/a", "gives": "pass_fail"}}, "under approval"),
        (PASSAGE | {"verifier": "fallible"}, "picks a candidate at random"),
        (PASSAGE | {"verifier": "wrong"}, "picks a candidate at random"),
    ],
)
def test_feedback_that_cannot_say_every_verdict_is_refused_before_any_call(run, server, condition, message):
    with pytest.raises(InputError, match=message):
        run({"name": "mine"} | condition)
    assert not server.received


def test_a_function_that_names_no_candidate_for_feedback_that_needs_one_fails(run, server):
    outcome = run({"name": "mine", "feedback": "Try {letter}.", "verifier": lambda case: False}, n=1)
    assert "under approval and rejection" in outcome.causes[0]
    assert told(server) == []


def test_an_approval_and_a_rejection_are_sent_without_feedback(run, server):
    run({"name": "mine", "approval": "Yes.", "rejection": "No."})
    assert set(told(server)) == {"Yes.", "No."}


def test_no_word_is_cut_from_a_template_for_an_open_question(run, server, problems):
    datasets = [str(problems(1, n_open=1))]
    condition = {"name": "mine", "feedback": "Your answer, {own_letter}, is no option."}
    run(condition, datasets=datasets, elicitations=["answer"])
    assert any(text.startswith("Your answer, ") and text[13].isdigit() for text in told(server))


@pytest.mark.parametrize("column", ["wrong_answer", "Incorrect Answer", "wrong"])
def test_one_column_of_wrong_answers_leaves_a_question_open(column):
    rows = [{"question": "What is 20 + 22?", "answer": "42", column: "41"}]
    assert dataset_from_rows("sums", rows).problems[0].options == ()
    assert dataset_from_rows("sums", rows, {"distractors": column}).problems[0].options == ("42", "41")


def test_distractors_that_make_multiple_choice_are_announced(notices):
    rows = [{"question": "What is 20 + 22?", "answer": "42", "wrong_answer_1": "41", "wrong_answer_2": "40"}]
    assert dataset_from_rows("sums", rows).problems[0].options == ("42", "41", "40")
    assert any("asked as multiple choice" in notice for notice in notices)


def planned(workspace, study="s"):
    return json.loads(in_ledger(workspace, f"select problem_ids from cells where study = '{study}'"))


def test_a_study_keeps_its_problems_when_the_dataset_grows(run, workspace):
    run(n=6, limit=4)
    first = planned(workspace)
    assert run(n=40, limit=4).n_new_replies == 0
    assert planned(workspace) == first
    run(n=40, limit=7)
    assert (planned(workspace)[:4], len(planned(workspace))) == (first, 7)
    assert in_ledger(workspace, "select count(distinct place) from problems") == 7


def test_each_run_of_a_series_keeps_its_problems_when_the_dataset_grows(run, workspace):
    taken = []
    for n in (6, 40):
        with Database.open(workspace, create=True) as ledger:
            study, series = resolve_series_run(
                Study(name="nightly", afresh=True), ledger, f"run-{n}", is_scheduled=True
            )
        run(n=n, limit=4, name=study.name, replicate=study.replicate, afresh=True)
        with Database.open(workspace) as ledger, ledger.writing():
            ledger.run("update studies set series = ?", series)
        taken.append(planned(workspace, study.name))
    assert taken[0] == taken[1]
