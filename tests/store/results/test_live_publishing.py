"""While a study runs, the tables are built when someone reads them, and only then."""

import threading

import pytest

import alphalaw
from alphalaw.analysis import published
from alphalaw.errors import InputError
from alphalaw.store.ledger.writer import LedgerWriter
from harness import analyse, cli, in_ledger, until

COUNT_PROBLEMS = "select count(distinct problem_id) as n from revisions where is_clean"


@pytest.fixture
def dataset(problems):
    return problems(40, n_open=2)


@pytest.fixture(autouse=True)
def few_tables(monkeypatch):
    """Only the revisions are read here, so no analysis is run."""
    monkeypatch.setattr(published, "publish", lambda workspace: analyse(workspace, only=[]))


def count_problems(workspace):
    return cli(workspace, "sql", COUNT_PROBLEMS, "--format", "json").json[0]["n"]


def test_a_reader_sees_the_trials_so_far_and_the_run_loses_nothing(run_study, workspace, server):
    counts = []

    def read_once_some_trials_are_stored():
        until(lambda: len(server.received) > 30 and in_ledger(workspace, "select count(*) from trials"))
        assert not workspace.results.exists()
        counts.append(count_problems(workspace))

    # The study cannot finish until the reader has its answer.
    server.fault = lambda received: "hang" if received.number >= 30 and not counts else None
    threading.Thread(target=read_once_some_trials_are_stored, daemon=True).start()
    assert run_study(20, concurrency=2, timeout_s=3, attempts=50).left == 0
    assert 0 < counts[0] < 20


def test_tables_are_rebuilt_only_during_a_run_and_once_they_are_old_enough(run_study, workspace, monkeypatch):
    run_study(2)
    analyse(workspace, only=[])
    run_study(4)
    monkeypatch.setattr(published, "MIN_AGE_TO_REBUILD_S", 0)
    assert count_problems(workspace) == 2

    with LedgerWriter(workspace):
        monkeypatch.setattr(published, "MIN_AGE_TO_REBUILD_S", 3600)
        assert count_problems(workspace) == 2
        monkeypatch.setattr(published, "MIN_AGE_TO_REBUILD_S", 0)
        assert count_problems(workspace) == 4

        edition = workspace.results.resolve()
        alphalaw.Results(workspace.root)
        assert workspace.results.resolve() == edition, "nothing new has come, so nothing is rebuilt"


def test_a_failed_rebuild_says_why_and_leaves_the_earlier_tables(run_study, workspace, monkeypatch, warned):
    monkeypatch.setattr(published, "MIN_AGE_TO_REBUILD_S", 0)
    run_study(2)
    workspace.expectations.mkdir()
    broken_suite = workspace.expectations / "revisions.json"
    broken_suite.write_text("{")
    with LedgerWriter(workspace), pytest.raises(InputError, match="not an expectation suite"):
        alphalaw.Results(workspace.root)

    broken_suite.unlink()
    analyse(workspace, only=[])
    run_study(4)
    broken_suite.write_text("{")
    with LedgerWriter(workspace):
        assert count_problems(workspace) == 2
    assert "could not be updated" in warned[0]
    assert "not an expectation suite" in warned[0]
