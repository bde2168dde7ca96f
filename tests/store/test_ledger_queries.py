"""The files in sql/ledger/, on SQLite and on PostgreSQL."""

from importlib.resources import files

import pytest

from alphalaw.store.ledger import calls, progress, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.locked_settings import LockedSettings, Owner, SettingKey

DONE, FAILING, OTHER_MODEL = (
    Cell("s", model, "d", "stated", condition) for model, condition in (("a", "one"), ("a", "two"), ("b", "one"))
)
PARAMETERS = DONE._asdict() | {"call_id": "c", "kind": "stated", "series": "s", "studies": ["s", "t"]}
PARAMETERS |= {"tick": 5, "most": 3}


@pytest.fixture
def ledger(empty):
    """Model a has finished two of three problems under one condition. All else has failed."""
    with Database.open(empty, create=True) as database, database.writing():
        ids = {SettingKey("id", Owner(model=model)): model for model in ("a", "b", "judge")}
        studies.register_study(database, "s", LockedSettings(ids), "{}")
        studies.plan_cells(database, {cell: ["p", "q", "r"] for cell in (DONE, FAILING, OTHER_MODEL)})
        progress.finish_trial(database, DONE, "p", "done", {})
        progress.finish_trial(database, DONE, "q", "fallback", {})
        progress.fail_trial(database, DONE, "r", "prior", "the prompt is too long")
        progress.fail_trial(database, FAILING, "r", "prior", "the prompt is too long")
        progress.fail_trial(database, FAILING, "p", "posterior", "timed out")
        progress.fail_trial(database, OTHER_MODEL, "p", "prior", "the key was refused")
        yield database


def test_each_runs_and_only_those_with_something_to_find_give_rows(ledger):
    names = {path.name.removesuffix(".sql") for path in (files("alphalaw.sql") / "ledger").iterdir()}
    names -= {"format_2_functions"}
    deleting = ["forget_failed_condition", "forget_stale_failures", "release_dead_claims"]
    found = {name: ledger.run_query(name, **PARAMETERS) for name in [*sorted(names - set(deleting)), *deleting]}
    with_nothing_to_find = ["recent_cut_calls", "recent_like_calls", "sampled_problems", "series_runs"]
    assert [name for name, rows in found.items() if not rows] == with_nothing_to_find + deleting


def test_the_counts(ledger):
    assert progress.study_statuses(ledger) == [progress.StudyStatus("s", 9, 2, 1, 0, 4, 0, 0, 0)]
    assert ledger.run_query("progress") == [
        ("s", "a", 6, 2, "the prompt is too long"),
        ("s", "b", 3, 0, "the key was refused"),
    ]
    assert [calls.count_rejected_problems(ledger, "s", model) for model in "ab"] == [1, 0]
    assert calls.count_finished_problems(ledger, "s", "a") == {"stated": 2}
    assert sorted(ledger.run_query("finished_problems", study="s")) == [
        ("a", "one", "p", True),
        ("a", "one", "q", False),
    ]
    assert calls.commitments(ledger, "a study that has not begun") == (0, 0, 0)


def test_what_has_only_failed_is_forgotten_with_its_failures(ledger):
    studies.forget_unanswered(ledger, "s")
    assert studies.locked_settings(ledger, "s").model_ids == {"a": "a"}
    assert ledger.run_query("progress") == [("s", "a", 3, 2, "the prompt is too long")]
    assert ledger.run_query("failure_causes", study="s") == [("a", "prior", "the prompt is too long", 1)]
