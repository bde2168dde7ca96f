"""A bundle gives its receiver the same study, and can be extended and sent back."""

import shutil

import pytest

import alphalaw
from alphalaw.analysis.refresh import ALL_TABLES
from alphalaw.api import publishing
from alphalaw.errors import InputError
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import analyse, cli, in_ledger, measure, select
from stored_workspaces import (
    TOTAL_COST,
    extract_released,
    publish_tables,
    published_rows,
    send_bundle,
    whole_ledger,
    write_zip,
)

pytestmark = pytest.mark.usefixtures("without_fits")
whole_publish = publishing.publish_results


@pytest.fixture
def dataset(problems):
    return problems(8, n_open=2)


def test_a_bundle_restores_the_same_tables_and_deleting_leaves_none(
    run_study, workspace, receiver, tmp_path, monkeypatch
):
    monkeypatch.setattr(publishing, "publish_results", whole_publish)
    run_study(10, samples=2)
    analyse(workspace)
    assert "with 20 trials and 40 replies" in cli(workspace, "bundle", "s", "--output", tmp_path / "s.zip").out
    restored = cli(receiver, "import", tmp_path / "s.zip")
    assert (restored.status, "20 trials and 40 replies are new" in restored.out) == (0, True), restored.err
    assert published_rows(receiver, "s", ALL_TABLES) == published_rows(workspace, "s", ALL_TABLES)
    assert select(receiver, "from alpha") != []

    assert "openai/x" in receiver.report.read_text()
    assert cli(receiver, "delete", "s", "--yes").status == 0
    assert not any(published_rows(receiver, "s", ALL_TABLES).values())
    assert "openai/x" not in receiver.report.read_text()


def test_a_co_author_extends_it_and_sends_it_back(run_study, workspace, receiver, server, tmp_path):
    # The study "s" reuses every reply of "payer".
    run_study(4, name="payer")
    run_study(4, name="s")
    restored = send_bundle(workspace, "s", receiver)
    assert restored.n_new_replies == len(server.received)
    assert in_ledger(receiver, "select spent_usd from studies") == 0
    assert select(receiver, "select distinct study from calls") == [{"study": "payer (elsewhere)"}]

    def count_new_calls(**changes):
        """Run the bundle's study file with these changes, and count its calls other than those for samples."""
        n_before = len(server.received)
        study = Study.load(str(restored.study_file), **changes)
        assert measure(receiver, **study.model_dump(exclude_unset=True)).left == 0
        return len([request for request in server.received[n_before:] if request.body.get("n", 1) == 1])

    shutil.copy(tmp_path / "items.jsonl", receiver.studies)
    assert count_new_calls() == 0
    assert count_new_calls(conditions=["baseline", "reliability_70"]) == 4
    assert count_new_calls(limit=5) == 3

    # Importing the first bundle again undoes none of that.
    publish_tables(receiver)
    extended_ledger = whole_ledger(receiver)
    restored_again = alphalaw.restore(tmp_path / "sent.zip", receiver.root)
    assert restored_again.n_new_trials == 0
    assert restored_again.n_new_replies == 0
    assert whole_ledger(receiver) == extended_ledger

    assert send_bundle(receiver, "s", workspace).n_new_trials == 6
    assert published_rows(workspace, "s") == published_rows(receiver, "s")
    assert in_ledger(workspace, TOTAL_COST) == pytest.approx(in_ledger(receiver, TOTAL_COST))


def test_two_people_keep_their_own_replies_to_the_same_request(run_study, workspace, receiver):
    run_study(3, name="s")
    run_study(3, name="bobs", place=receiver)
    # The simulated model gives both the same replies, so Bob's are edited to differ.
    with Database.open(receiver) as ledger:
        ledger.run("update calls set reply = replace(reply, ?, ?)", r"\"A\": ", r"\"A\": 0.5, \"Z\": ")
    publish_tables(workspace)
    publish_tables(receiver)
    beliefs = "select problem_id, condition, prior, posterior from revisions where study = ? order by all"
    bobs_beliefs = select(receiver, beliefs, "bobs")
    our_beliefs = select(workspace, beliefs, "s")
    assert bobs_beliefs != our_beliefs

    assert send_bundle(workspace, "s", receiver).n_new_replies == in_ledger(workspace, "select count(*) from calls")
    assert send_bundle(workspace, "s", receiver).n_new_replies == 0

    assert select(receiver, beliefs, "bobs") == bobs_beliefs
    assert select(receiver, beliefs, "s") == our_beliefs
    assert send_bundle(receiver, "s", workspace).n_new_replies == 0


def test_a_released_study_and_an_imported_log_travel_through_postgres(tmp_path, receiver, postgres, monkeypatch):
    released = extract_released("format_1", tmp_path)
    shared = Workspace(tmp_path / "shared")
    publish_tables(released)
    for study in ("wide", "log"):
        out = tmp_path / f"{study}-out.zip"
        back = tmp_path / f"{study}-back.zip"
        alphalaw.bundle(study, out, released.root)
        with monkeypatch.context() as patch:
            patch.setenv("ALPHALAW_LEDGER_URL", postgres)
            alphalaw.restore(out, shared.root)
            alphalaw.bundle(study, back, shared.root)
            alphalaw.delete(study, shared.root, drop_replies=True)
            assert in_ledger(shared, "select count(*) from calls") == 0
        alphalaw.restore(back, receiver.root)
        assert published_rows(receiver, study) == published_rows(released, study)


def test_a_name_that_clashes_is_refused_and_another_can_be_given(run_study, workspace, receiver):
    run_study(2)
    run_study(1, place=receiver, seed=1)
    before = whole_ledger(receiver)
    with pytest.raises(InputError, match=r"study 's' is not the same study.*another --name"):
        send_bundle(workspace, "s", receiver)
    assert whole_ledger(receiver) == before
    restored = send_bundle(workspace, "s", receiver, name="../alice's")
    assert restored.results.study == "../alice's"
    assert restored.study_file.parent == receiver.studies
    assert Study.load(str(restored.study_file)).name == "../alice's"


def test_a_bundle_replaces_only_an_earlier_bundle_of_the_same_study(run_study, workspace, tmp_path):
    run_study(2, name="pilot")
    run_study(2, name="second")
    alphalaw.bundle("second", tmp_path / "second.zip", workspace.root)
    (tmp_path / "thesis.zip").write_bytes(write_zip({"thesis.tex": b"Four years"}))
    (tmp_path / "notes.zip").write_text("No zip file at all")
    for name in ("second.zip", "thesis.zip", "notes.zip"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match="exists, and is not a bundle of study 'pilot'"):
            alphalaw.bundle("pilot", tmp_path / name, workspace.root)
        assert (tmp_path / name).read_bytes() == before
    run_study(3, name="second")
    assert alphalaw.bundle("second", tmp_path / "second.zip", workspace.root).n_trials == 6
