"""A budget is never passed, and it carries over from run to run."""

import json
import sys
from types import SimpleNamespace

import pytest

import alphalaw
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
    assert measure(workspace, **study, budget=billed(server)).n_new_replies == 0
    assert spent(workspace) == pytest.approx(billed(server))


def test_a_budget_and_its_prices_stay_until_others_are_given(workspace, server, study):
    measure(workspace, **study, budget=0.05)
    unpriced = study | {"model_settings": {"openai/x": {"max_tokens": 64, "sample_max_tokens": 32}}}
    for again in (study, unpriced, unpriced):
        assert measure(workspace, **again).halts["openai/x"].kind == "budget"
    assert 0.03 < billed(server) <= 0.05
    assert "budget of $0.05" in repr(alphalaw.plan(alphalaw.Study(**study), workspace.root))
    assert measure(workspace, **unpriced, budget=5).left == 0
    assert spent(workspace) == pytest.approx(billed(server))


def test_price_lets_a_bundled_study_run_on_ones_own_server_under_a_budget(workspace, server):
    flags = ["profile", "--model", "openai/x", "--api-base", server.url, "--limit", 4]
    assert "In all: about $" in cli(workspace, "plan", *flags, "--price", "openai/x=10,30").out
    wrong = {"openai/y=1,2": "did you mean 'openai/x'", "openai/x=1": "MODEL=IN,OUT", "openai/x=-1,2": "greater than"}
    for price, message in wrong.items():
        refused = cli(workspace, "plan", *flags, "--price", price)
        assert (refused.status, message in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("price", "flags", "answer", "is_asked", "is_run"),
    [
        ("9000,9000", [], "\n", True, False),
        ("9000,9000", [], "y\n", True, True),
        ("9000,9000", ["--budget", 50], "", False, True),
        ("1,1", [], "", False, True),
    ],
)
def test_at_a_terminal_a_costly_run_without_a_budget_asks_first(
    workspace, server, monkeypatch, price, flags, answer, is_asked, is_run
):
    def stop(*_):
        raise InputError("it began")

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True, readline=lambda: answer))
    monkeypatch.setattr("alphalaw.api.running.run", stop)
    result = cli(
        workspace, "run", "--model", "openai/x", "--api-base", server.url, "--price", f"openai/x={price}", *flags
    )
    assert ("Go ahead? [y/N]" in result.err, "it began" in result.err) == (is_asked, is_run)
