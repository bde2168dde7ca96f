"""Results are published while a study is still running."""

import threading

import pytest

from alphalaw.runner import live_publishing
from alphalaw.store.ledger.database import Database
from harness import cli, until


@pytest.fixture
def dataset(problems):
    return problems(40, n_open=2)


def test_results_are_published_while_a_study_runs(run_study, workspace, server, monkeypatch):
    monkeypatch.setattr(live_publishing, "FIRST_AFTER_S", 0.1)
    monkeypatch.setattr(live_publishing, "EVERY_S", 0.3)
    Database.open(workspace, create=True).close()
    results_seen = threading.Event()
    # The study cannot finish until a reader has seen results.
    server.fault = lambda received: "hang" if received.number >= 30 and not results_seen.is_set() else None

    def has_clean_revisions():
        query = "from revisions where is_clean"
        return workspace.results.exists() and cli(workspace, "sql", query, "--format", "json").json

    def watch():
        until(has_clean_revisions)
        results_seen.set()

    threading.Thread(target=watch, daemon=True).start()
    with live_publishing.publishing_live(workspace):
        assert run_study(20, concurrency=2, timeout_s=3, attempts=50).left == 0
    assert results_seen.is_set()


def test_a_publish_that_fails_while_a_study_runs_says_why(workspace, monkeypatch, warned):
    monkeypatch.setattr(live_publishing, "FIRST_AFTER_S", 0)
    workspace.expectations.mkdir(parents=True)
    (workspace.expectations / "revisions.json").write_text("{")
    with live_publishing.publishing_live(workspace):
        (warning,) = until(lambda: warned)
    assert "not published as the run goes" in warning
    assert "not an expectation suite" in warning
