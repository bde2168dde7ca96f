"""The results follow the ledger and the code: what has changed is made again, and readers are told meanwhile."""

import os
import shutil
from types import SimpleNamespace

import pytest

import alphalaw
from alphalaw.analysis import published
from alphalaw.analysis.refresh import ALL_TABLES, refreshed_draft
from alphalaw.analysis.tables import ANALYSES
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.store.results.freshness import code_version
from alphalaw.workspace import Workspace
from harness import analyse, cli, select, select_each
from stored_workspaces import count_published_problems, extract_released, publish_tables


@pytest.fixture
def dataset(problems):
    return problems(40, n_open=2)


def test_only_a_study_with_new_revisions_is_analysed_again(workspace, run_study):
    (quality,) = (analysis for analysis in ANALYSES if analysis.table.name == "quality")

    def stale_after_running(name, limit):
        run_study(limit, name=name)
        with refreshed_draft(workspace) as draft:
            for study in draft.stale:
                quality.run(draft.validate_study(study))
        return draft.stale

    assert stale_after_running("a", 3) == {"a"}
    assert stale_after_running("b", 3) == {"b"}
    assert stale_after_running("a", 3) == set()
    assert stale_after_running("b", 2) == set()
    assert stale_after_running("a", 4) == {"a"}
    counts = select(workspace, "select study, n from quality where condition = 'baseline' order by study")
    assert counts == [{"study": "a", "n": 4}, {"study": "b", "n": 3}]


def all_rows(workspace):
    return select_each(workspace, {table.name: f"from {table.name} order by all" for table in ALL_TABLES})


def test_results_built_in_steps_equal_a_rebuild_and_a_copy_of_the_workspace_works(run_study, workspace, tmp_path):
    for limit, settings in ((10, {}), (42, {"steps": 2})):
        run_study(limit, samples=2, **settings)
        analyse(workspace, only=["quality", "alpha"])
    stepwise = all_rows(workspace)
    shutil.copytree(workspace.root, tmp_path / "copy")
    workspace.results.unlink()
    analyse(workspace, only=["quality", "alpha"])
    assert all_rows(workspace) == stepwise
    workspace.results.write_bytes(b"damaged")
    assert "damaged" in cli(workspace, "sql", "select 1").err
    for place in (workspace, Workspace(tmp_path / "copy")):
        analyse(place, only=["quality", "alpha"])
        assert all_rows(place) == stepwise


def test_readers_are_told_when_the_tables_are_behind(run_study, run_and_publish, workspace, warned, monkeypatch):
    monkeypatch.setattr("alphalaw.analysis.published.MIN_AGE_TO_REBUILD_S", 3600)
    run_and_publish(2)
    run_study(2)
    assert count_published_problems(workspace) == 2
    assert warned == []
    run_study(4)
    assert count_published_problems(workspace) == 2
    assert "latest changes to 's'. Run `alphalaw analyze`" in warned.pop()
    with refreshed_draft(workspace), LedgerWriter(workspace):
        alphalaw.Results(workspace.root)
        assert "A run is under way" in warned.pop()
    assert count_published_problems(workspace) == 4
    assert warned == []


@pytest.mark.parametrize(
    ("file", "affects_tables"),
    [
        ("stats/law.py", True),
        ("analysis/paper/estimates.py", True),
        ("datasets/problem.py", True),
        ("sql/tables/alpha.sql", True),
        ("a_new_module.py", True),
        ("cli/main.py", False),
        ("report/page/writer.py", False),
    ],
)
def test_the_code_version_covers_all_code_up_to_the_analyses(tmp_path, file, affects_tables):
    path = tmp_path / file
    path.parent.mkdir(parents=True, exist_ok=True)
    uncached_code_version = code_version.__wrapped__
    path.write_text("before")
    version_before = uncached_code_version(tmp_path)

    path.write_text("after")

    assert (uncached_code_version(tmp_path) != version_before) == affects_tables


def test_other_code_makes_the_tables_again(run_and_publish, workspace, warned):
    run_and_publish(2)
    notes = workspace.results.resolve().with_name("edition.json")
    notes.write_text(notes.read_text().replace('"basis": "', '"basis": "0').replace('"code": "', '"code": "0'))
    assert count_published_problems(workspace) == 2
    assert "another version of alphalaw" in warned.pop()
    with refreshed_draft(workspace) as draft:
        assert draft.stale == {"s"}
    assert len(select(workspace, "from revisions")) == 4


@pytest.mark.parametrize("is_writable", [True, False])
def test_released_tables_are_made_again_for_queries_that_need_new_columns(tmp_path, monkeypatch, warned, is_writable):
    extract_released("format_1", tmp_path)
    place = Workspace(tmp_path / "workspace")
    before = place.results.resolve()
    monkeypatch.setattr(published, "publish", publish_tables)
    monkeypatch.setattr(published, "os", SimpleNamespace(access=lambda *_: is_writable, W_OK=os.W_OK))
    with published.open_results(place) as connection:
        assert connection.execute("select count(reliability) from revisions").fetchone()[0] > 0
    assert warned == [published.REBUILD_NOTICE]
    assert (place.results.resolve() != before) == is_writable
