"""The model is sent the user's own feedback, exactly as it was written."""

import json

import pytest

from alphalaw import InputError
from harness import analyse, measure, select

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


def feedback_sent(server):
    """Return the feedback in each request for a posterior, without the instruction that follows it."""
    last_turns = [request.messages[-1]["content"] for request in server.received if len(request.messages) > 1]
    return sorted(turn.rpartition("\n\n")[0] for turn in last_turns)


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
    assert feedback_sent(server) == [f"Passage {number}." for number in range(8)]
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
    assert feedback_sent(server) == []


def test_an_approval_and_a_rejection_are_sent_without_feedback(run, server):
    run({"name": "mine", "approval": "Yes.", "rejection": "No."})
    assert set(feedback_sent(server)) == {"Yes.", "No."}


def test_no_word_is_cut_from_a_template_for_an_open_question(run, server, problems):
    datasets = [str(problems(1, n_open=1))]
    condition = {"name": "mine", "feedback": "Your answer, {own_letter}, is no option."}
    run(condition, datasets=datasets, elicitations=["answer"])
    assert any(text.startswith("Your answer, ") and text[13].isdigit() for text in feedback_sent(server))
