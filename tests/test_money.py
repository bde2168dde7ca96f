import json
import re

import pytest

from alphalaw.errors import InputError
from harness import cli, in_ledger, measure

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


def billed(server):
    return sum(10e-6 * received.usage[0] + 30e-6 * received.usage[1] for received in server.replies)


def spent(workspace):
    return in_ledger(workspace, "select spent_usd from studies")


def test_a_budget_is_never_passed_and_a_higher_one_continues(workspace, server, study):
    server.latency = 0.02
    for budget in (0, 0.05, 0.05, 0.15):
        outcome = measure(workspace, **study, budget=budget)
        assert outcome.halts["openai/x"].kind == "budget"
        assert budget - 0.015 < billed(server) <= budget
        assert spent(workspace) == pytest.approx(billed(server))
        assert not outcome.causes
    assert measure(workspace, **study, budget=5).left == 0
    assert len({json.dumps(received.body) for received in server.received}) == len(server.received)


def test_a_call_that_timed_out_stays_charged(workspace, server, study):
    server.fault = lambda received: "hang"
    outcome = measure(workspace, **study, budget=0.02, timeout_s=0.3)
    assert outcome.halts["openai/x"].kind == "budget"
    assert 0.01 < spent(workspace) == pytest.approx(in_ledger(workspace, "select sum(cost_usd) from charges"))
    assert spent(workspace) <= 0.02


def test_an_unknown_price_is_unknown_until_the_study_gives_it(workspace, server, study):
    unpriced = study | {"model_settings": {"openai/x": {"max_tokens": 64, "sample_max_tokens": 32}}}
    with pytest.raises(InputError, match="budget needs the price of openai/x"):
        measure(workspace, **unpriced, budget=1)
    measure(workspace, **unpriced, limit=10)
    assert in_ledger(workspace, "select count(cost_usd) from calls") == 0
    assert "unknown" in cli(workspace, "status").out
    assert measure(workspace, **study, budget=billed(server)).bought == 0
    assert spent(workspace) == pytest.approx(billed(server))


def test_plan_buys_nothing_and_comes_close(workspace, server, study, tmp_path):
    (tmp_path / "study.yaml").write_text(json.dumps(study | {"steps": 3}))

    def plan():
        out = cli(workspace, "plan", tmp_path / "study.yaml").out
        estimate, ceiling = re.search(r"about \$([\d.]+), and at most \$([\d.]+)\.", out).groups()
        return out, float(estimate), float(ceiling), int(re.search(r"estimate +(\d+)", out)[1])

    out, _, first_ceiling, _ = plan()
    assert "option " in out
    assert not server.received
    assert not workspace.root.exists()
    measure(workspace, **study, steps=3, limit=4)
    before, calls_before = billed(server), len(server.received)
    _, estimate, ceiling, calls = plan()
    measure(workspace, **study, steps=3)
    assert estimate == pytest.approx(billed(server) - before, rel=0.25)
    assert calls == pytest.approx(len(server.received) - calls_before, rel=0.03)
    assert billed(server) - before < ceiling < first_ceiling
    assert plan()[1:] == (0, 0, 0)
