"""Deleting a study from the ledger keeps its costs, and harms no other study and no run."""

import io

import pytest

import alphalaw
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.errors import InputError
from alphalaw.store.ledger import calls, study_rows
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.writer import LedgerWriter
from harness import cli, in_ledger
from stored_workspaces import TOTAL_COST, publish_tables, published_rows

pytestmark = pytest.mark.usefixtures("without_fits")


@pytest.fixture
def dataset(problems):
    return problems(8, n_open=2)


def test_every_table_of_the_ledger_is_listed_for_bundling_and_deletion(workspace):
    listed = {*study_rows.STUDY_TABLES, *study_rows.COST_TABLES, *study_rows.LOCAL_TABLES}
    with Database.open(workspace, create=True) as ledger:
        assert set(ledger.tables()) <= listed


@pytest.mark.parametrize(("drop_replies", "n_kept", "n_dropped"), [(False, 16, 0), (True, 8, 8)])
def test_deleting_the_study_that_paid_leaves_whole_another_that_reused_its_replies(
    run_study, workspace, server, warned, drop_replies, n_kept, n_dropped
):
    run_study(4, name="payer", samples=2)
    run_study(2, name="s", samples=2)
    publish_tables(workspace)
    rows_before = published_rows(workspace, "s")
    cost_before = in_ledger(workspace, TOTAL_COST)
    n_requests_before = len(server.received)
    bundle = alphalaw.bundle("payer", workspace.root / "payer.zip", workspace.root)

    deletion = alphalaw.delete("payer", workspace.root, drop_replies=drop_replies)

    assert deletion.n_replies_kept == n_kept
    assert deletion.n_replies_dropped == n_dropped
    assert not any(published_rows(workspace, "payer").values())
    assert published_rows(workspace, "s") == rows_before
    assert in_ledger(workspace, TOTAL_COST) == pytest.approx(cost_before)

    # Making the tables from scratch gives what the deletion left in them.
    former_payers_rows = published_rows(workspace, "payer (deleted)")
    with refreshed_draft(workspace, rebuild=True):
        pass
    assert published_rows(workspace, "s") == rows_before
    assert published_rows(workspace, "payer (deleted)") == former_payers_rows
    assert warned == []

    # A new study of the same name pays only for the replies that were dropped.
    run_study(4, name="payer", samples=2)
    assert len(server.received) - n_requests_before == n_dropped
    new_cost = in_ledger(workspace, "select spent_usd from studies where study = 'payer'")
    assert in_ledger(workspace, TOTAL_COST) == pytest.approx(cost_before + new_cost)

    # Restoring the deleted study gives it its costs back, without counting them twice.
    alphalaw.restore(bundle.path, workspace.root, name="first")
    assert in_ledger(workspace, "select spent_usd from studies where study = 'first'") == pytest.approx(cost_before)
    assert in_ledger(workspace, TOTAL_COST) == pytest.approx(cost_before + new_cost)


def test_delete_asks_first(run_study, workspace, monkeypatch):
    run_study(2)
    for typed, status, n_studies_left in (("", 2, 1), ("\n", 0, 1), ("no\n", 0, 1), ("Y\n", 0, 0)):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        result = cli(workspace, "delete", "s")
        assert result.status == status
        assert in_ledger(workspace, "select count(*) from studies") == n_studies_left
        assert "Study 's' has 4 trials." in result.out
        assert "replies will be kept" in result.out
    assert "no study 's'" in cli(workspace, "delete", "s").err


def test_delete_refuses_during_a_run_and_charges_what_a_killed_one_left(run_study, workspace):
    run_study(1, name="finished")
    run_study(2, budget=0)
    with LedgerWriter(workspace):
        for study, drop_replies in (("s", False), ("finished", True)):
            with pytest.raises(InputError, match="A run is under way"):
                alphalaw.delete(study, workspace.root, drop_replies=drop_replies)
        alphalaw.delete("finished", workspace.root)
    with Database.open(workspace) as ledger, ledger.writing():
        calls.claim_call(ledger, calls.Claim("c", "killed", "s", "m", 1, 1, 0.5), None)
    assert alphalaw.delete("s", workspace.root).spent_usd == 0.5
    assert in_ledger(workspace, "select sum(cost_usd) from charges where study = 's (deleted)'") == 0.5
