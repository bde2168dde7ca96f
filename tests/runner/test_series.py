"""Which study a run continues when it is measured afresh."""

import pytest

import alphalaw
from alphalaw.runner.series import resolve_series_run
from alphalaw.store.ledger.database import Database
from harness import measure
from simulated.server import error

PRICES = {"input_usd_per_million": 10, "output_usd_per_million": 30, "max_tokens": 64, "sample_max_tokens": 32}


@pytest.fixture
def study(server, problems):
    return {
        "name": "s",
        "models": ["openai/x"],
        "datasets": [str(problems(60, n_open=6))],
        "api_base": server.url,
        "model_settings": {"openai/x": PRICES},
    }


def test_under_afresh_running_again_continues_an_unfinished_run(workspace, server, study):
    def next_run(run_id, is_scheduled=False, **changes):
        with Database.open(workspace, create=True) as ledger:
            return resolve_series_run(
                alphalaw.Study(**study | changes, limit=6, afresh=True), ledger, run_id, is_scheduled
            )

    def change(statement, *parameters):
        with Database.open(workspace) as ledger:
            ledger.run(statement, *parameters)

    server.fault = lambda received: error(400) if received.number == 5 else None
    first, series = next_run("first-id")
    assert measure(workspace, **first.model_dump(exclude_unset=True)).left > 0
    change("update studies set series = ?", series)
    assert next_run("other-id")[0] == first
    assert first.name not in (next_run("other-id", is_scheduled=True)[0].name, next_run("other-id", seed=1)[0].name)
    change("update studies set created_at = created_at - 13 * 3600")
    assert next_run("other-id")[0].name != first.name
    assert next_run("other-id", name=first.name) == (first, series)
    change("insert into batches values ('b', ?, 'm', 'm', '', '', 'open', 'id', 1, 0, 0, null)", first.name)
    assert next_run("other-id", is_scheduled=True)[0] == first
