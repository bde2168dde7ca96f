"""The files in sql/ledger/, on SQLite and on PostgreSQL."""

from importlib.resources import files

import pytest

from alphalaw.store.ledger import calls, history, progress, reviews, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.labels import Label
from alphalaw.study.locked_settings import LockedSettings, Owner, SettingKey

DONE = Cell("s", "a", "d", "stated", "one")
FAILING = Cell("s", "a", "d", "stated", "two")
OTHER_MODEL = Cell("s", "b", "d", "stated", "one")
EVERY_PARAMETER = {
    **DONE._asdict(),
    "call_id": "c",
    "kind": "stated",
    "series": "s",
    "studies": ["s", "t"],
    "tick": 5,
    "limit": 3,
}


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


def test_every_query_runs_and_gives_rows_only_if_there_is_something_to_find(ledger):
    names = {path.name.removesuffix(".sql") for path in (files("alphalaw.sql") / "ledger").iterdir()}
    # This one runs on the tables of format 2.
    names.remove("format_2_functions")
    deleting = ["forget_failed_condition", "forget_stale_failures", "release_dead_claims"]
    exchange = reviews.ExchangeKey("p", 1, "c")
    reviews.record_draw(ledger, "s", {exchange: "none"}, [reviews.DrawnPart("none", "p", 0)])
    for label in (Label("none", None), Label("bare", "held")):
        reviews.store_labels(ledger, "s", {exchange: label})
    reading = sorted(names - set(deleting))

    without_rows = [name for name in reading + deleting if not ledger.run_query(name, **EVERY_PARAMETER)]

    finding_nothing = ["labelled_trials", "recent_calls", "recent_truncated_calls", "sampled_problems", "series_runs"]
    assert without_rows == [*finding_nothing, *deleting]
    assert ledger.run_query("reviewed_frame", study="s") == [("p", 1, "c", "none", 0, "bare", "held")]


def test_trials_are_counted_by_study_and_by_model(ledger):
    assert progress.study_statuses(ledger) == [
        progress.StudyStatus(
            "s", planned=9, done=2, fallback=1, skipped=0, failed=4, calls=0, spent_usd=0, unpriced_calls=0
        )
    ]
    assert progress.model_progress(ledger) == [
        progress.ModelProgress("s", "a", n_planned=6, n_finished=2, cause="the prompt is too long"),
        progress.ModelProgress("s", "b", n_planned=3, n_finished=0, cause="the key was refused"),
    ]
    assert calls.count_finished_problems(ledger, "s", "a") == {"stated": 2}
    assert history.best_measured_cell(ledger, DONE) == history.MeasuredCell("s", n_trials=2)
    assert history.best_measured_cell(ledger, FAILING) is None


def test_a_fallback_is_finished_but_not_usable(ledger):
    assert set(progress.finished_problems(ledger, "s")) == {
        progress.FinishedProblem("a", "one", "p", is_usable=True),
        progress.FinishedProblem("a", "one", "q", is_usable=False),
    }


def test_a_problem_counts_as_rejected_only_for_a_cause_of_its_own(ledger):
    assert calls.count_rejected_problems(ledger, "s", "a") == 1
    assert calls.count_rejected_problems(ledger, "s", "b") == 0
    progress.fail_trial(ledger, OTHER_MODEL, "q", "prior", "The request was refused by a content filter.")
    assert calls.count_rejected_problems(ledger, "s", "b") == 1


def test_a_study_that_has_not_begun_has_spent_and_reserved_nothing(ledger):
    assert calls.commitments(ledger, "new") == calls.Commitments(0, 0, 0)


def test_what_has_only_failed_is_forgotten_with_its_failures(ledger):
    studies.forget_unanswered(ledger, "s")

    assert studies.locked_settings(ledger, "s").model_ids == {"a": "a"}
    assert progress.model_progress(ledger) == [progress.ModelProgress("s", "a", 3, 2, "the prompt is too long")]
    assert progress.failure_causes(ledger, "s") == [progress.FailureCause("a", "prior", "the prompt is too long", 1)]
