"""A study can be extended under its name, but what it has measured cannot be changed."""

import json

import pytest

from alphalaw.errors import InputError
from harness import in_ledger, measure


@pytest.fixture
def problem_file(problems):
    return problems(8)


@pytest.fixture
def run(workspace, server, problem_file):
    """Runs the study 's' on two problems, with any changes, and returns how many calls that took.

    Each problem takes three calls: the prior, the posterior and the placebo.
    """
    settings = {"name": "s", "models": ["openai/a"], "datasets": [str(problem_file)], "limit": 2}

    def count_new_calls(**changes):
        return measure(workspace, **settings | {"api_base": server.url} | changes).n_new_replies

    return count_new_calls


def test_extending_a_study_makes_only_the_new_calls(run, workspace, server):
    assert run() == 6
    assert run() == 0
    assert run(limit=4) == 6
    assert run(steps=2) == pytest.approx(3, abs=1)
    assert run(models=["openai/b"]) == 6
    assert in_ledger(workspace, "select count(*) from calls") == len(server.received)


def test_another_study_reuses_the_replies_unless_it_is_a_replicate(run):
    run()

    assert run(name="shares") == 0
    assert run(name="fresh", replicate="again") == 6


def test_a_changed_setting_is_refused_before_any_call(run, server):
    run(steps=2)
    n_calls = len(server.received)
    changes = {"seed": 1, "steps": 3, "reliability": 0.8, "api_base": server.root, "prompts": {"system": "Be brief."}}

    for setting, value in changes.items():
        with pytest.raises(InputError, match=f"Study 's' was measured with {setting}"):
            run(**{setting: value})

    assert len(server.received) == n_calls


def test_a_condition_can_be_added_but_not_redefined(run):
    mine = {"name": "mine", "feedback": "No."}
    run(conditions=[mine])

    assert run(conditions=[mine, {"name": "other", "feedback": "Never."}]) == 2
    with pytest.raises(InputError, match="has measured condition 'mine' with another feedback"):
        run(conditions=[mine | {"feedback": "No!"}])


def test_an_edited_problem_needs_another_name(run, server, problem_file):
    run()
    problem_file.write_text(problem_file.read_text().replace("which one holds", "which one is true"))

    with pytest.raises(InputError, match="edited or removed"):
        run()

    assert len(server.received) == 6
    assert run(name="edited") == 6


def test_editing_a_problem_that_has_no_id_is_refused_too(workspace, server, tmp_path):
    path = tmp_path / "mine.jsonl"
    settings = {"models": ["openai/a"], "datasets": [str(path)], "api_base": server.url}
    path.write_text(json.dumps({"question": "Item 1?", "options": ["right", "wrong"], "answer": "A"}))
    measure(workspace, **settings)
    path.write_text(path.read_text().replace('"A"', '"B"'))
    with pytest.raises(InputError, match="edited or removed"):
        measure(workspace, **settings)
