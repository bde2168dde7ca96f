"""What a user is told when the ledger is damaged, lost or locked."""

import pytest

from alphalaw.errors import StorageError
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.database_errors import StatementError
from harness import cli
from stored_workspaces import count_published_problems


@pytest.mark.parametrize("end", [4096, -100, -4096])
def test_a_truncated_ledger_gets_advice(run_and_publish, workspace, end):
    run_and_publish(2)
    workspace.ledger.write_bytes(workspace.ledger.read_bytes()[:end])
    for command in ("status", "analyze"):
        result = cli(workspace, command)
        assert result.status == 1
        assert "damaged or cut short. Restore it from a backup" in result.err
    assert count_published_problems(workspace) == 2


@pytest.mark.parametrize("state", ["missing", "empty"])
def test_a_lost_ledger_is_said_to_be_lost_and_its_tables_stay(run_and_publish, workspace, server, warned, state):
    run_and_publish(2)
    if state == "missing":
        workspace.ledger.unlink()
    else:
        workspace.ledger.write_bytes(b"")
    for command in (["status"], ["analyze"], ["run", "--model", "openai/x", "--api-base", server.url]):
        result = cli(workspace, *command)
        assert result.status == 2
        assert f"ledger.sqlite is {state}" in result.err
    assert count_published_problems(workspace) == 2
    assert len(server.received) == 6
    assert f"is {state}" in warned[-1]
    assert workspace.ledger.exists() == (state == "empty")


def test_a_locked_ledger_is_not_called_a_full_disk(workspace, monkeypatch):
    monkeypatch.setattr("alphalaw.store.ledger.connection.LOCK_WAIT_S", 0)
    with Database.open(workspace, create=True) as first, Database.open(workspace) as second, first.writing():
        with pytest.raises(StorageError, match="Another program has kept it locked") as refused, second.writing():
            pass
        assert "Free some space" not in str(refused.value)


def test_a_refused_statement_is_no_fault_of_the_storage(empty):
    with Database.open(empty, create=True) as ledger:
        with pytest.raises(StatementError, match=r"(?i)null") as refused, ledger.writing():
            ledger.run("insert into runners (runner) values ('r')")
        assert not isinstance(refused.value, StorageError)
        assert ledger.value("select tick from ledger") == 0
