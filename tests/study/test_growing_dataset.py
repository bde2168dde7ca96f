"""A study keeps the problems that it took when its dataset grows."""

import json

import pytest

from alphalaw import Study
from alphalaw.runner.series import resolve_series_run
from alphalaw.store.ledger.database import Database
from harness import in_ledger, measure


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
