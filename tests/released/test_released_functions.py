"""Stored studies of users' functions and texts go on as they began.

Commit 36a74f7 wrote released/functions, which holds the ledger beside its study files, problems and agents.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from alphalaw import InputError
from alphalaw.study.settings import Study
from harness import measure
from stored_workspaces import extract_released


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Return a function that runs a stored study with its trials forgotten, so each request must find its reply."""
    workspace = extract_released("functions", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run_again(study, **changes):
        with closing(sqlite3.connect(workspace.ledger)) as ledger:
            ledger.executescript("delete from trials")
        return measure(workspace, **Study.load(f"{study}.yaml", **changes).model_dump(exclude_unset=True))

    return run_again


@pytest.mark.parametrize("study", ["agent", "passage"])
def test_a_stored_study_goes_on_without_new_calls(run, notices, study):
    for _ in range(2):
        outcome = run(study)
        assert outcome.left == 0
        assert outcome.n_new_replies == 0
    assert any("in place of its feedback" in notice for notice in notices) == (study == "passage")


def test_a_study_that_made_options_of_one_wrong_answer_goes_on_once_that_column_is_named(run):
    with pytest.raises(InputError, match="is now read differently"):
        run("sums")
    outcome = run("sums", columns={"distractors": "wrong_answer"})
    assert outcome.left == 0
    assert outcome.n_new_replies == 0


def test_a_new_study_takes_none_of_a_stored_agents_replies(run):
    assert run("agent", name="new").n_new_replies == 12


def test_a_stored_study_notices_an_edit_to_its_agent(run):
    Path("mylib.py").write_text(Path("mylib.py").read_text().replace("Answer", "answer"))
    with pytest.raises(InputError, match="has changed"):
        run("agent")


def test_a_stored_study_whose_agents_shared_their_replies_is_closed(run):
    with pytest.raises(InputError, match="one set of replies"):
        run("twins")
