"""The thread through which a run writes loses no reply when a write fails."""

import asyncio

import pytest

from alphalaw.errors import StorageError
from alphalaw.runner.outcome import raise_if_unfinished
from alphalaw.store.ledger.database_errors import StatementError
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.study.settings import Study
from harness import in_ledger


@pytest.fixture
def dataset(problems):
    return problems(40, n_open=2)


def test_a_full_disk_stops_clearly_and_loses_no_reply(run_study, run_and_publish, workspace, server, monkeypatch):
    """SQLite's page limit gives the error of a full disk; deleting the reserve file makes room, as it would there."""
    commit = LedgerWriter._commit

    def on_a_small_disk(writer, changes):
        writer._database.run(f"pragma max_page_count = {70 if writer._reserve_file.exists() else 10_000}")
        return commit(writer, changes)

    server.latency = 0.02
    with monkeypatch.context() as patch:
        patch.setattr(LedgerWriter, "_commit", on_a_small_disk)
        outcome = run_study(42, concurrency=4)
    with pytest.raises(StorageError, match=r"disk is full.*run again"):
        raise_if_unfinished(Study(), outcome)
    assert 0 < in_ledger(workspace, "select count(*) from calls") == len(server.received) < 100

    # With room again, the study finishes and no request is sent twice.
    assert run_and_publish(42).left == 0
    assert len(server.received) == 42 * 3 + 2


def test_a_refused_write_stops_nothing_and_takes_no_other_with_it(workspace):
    async def write_both(writer):
        lacking_a_column = writer.write(lambda ledger: ledger.value("insert into runners (runner) values ('r')"))
        sound = writer.write(lambda ledger: ledger.value("select 42"))
        return await asyncio.gather(lacking_a_column, sound, return_exceptions=True)

    with LedgerWriter(workspace) as writer:
        error, result = asyncio.run(write_both(writer))

    assert isinstance(error, StatementError)
    assert result == 42
    assert writer.storage_error is None
