import json
import re
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web

import alphalaw
from alphalaw.errors import InputError
from alphalaw.report.numbers import money
from alphalaw.runner.series import resolve_series_run
from alphalaw.store.ledger.database import Database
from harness import cli, in_ledger, measure
from simulated.agent import Agent
from simulated.server import completion, error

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


def test_a_budget_and_its_prices_stay_until_others_are_given(workspace, server, study):
    measure(workspace, **study, budget=0.05)
    unpriced = study | {"model_settings": {"openai/x": {"max_tokens": 64, "sample_max_tokens": 32}}}
    for again in (study, unpriced, unpriced):
        assert measure(workspace, **again).halts["openai/x"].kind == "budget"
    assert 0.03 < billed(server) <= 0.05
    assert "budget of $0.05" in repr(alphalaw.plan(alphalaw.Study(**study), workspace.root))
    assert measure(workspace, **unpriced, budget=5).left == 0
    assert spent(workspace) == pytest.approx(billed(server))


def test_a_run_states_its_estimate_its_spending_and_what_it_reused(workspace, server, study, problems, notices):
    study["datasets"] = [str(problems(160))]
    measure(workspace, **study, limit=20)
    first = billed(server)
    assert re.match(r"Study 's' needs about 60 calls, for about \$0\.\d+", notices[0])
    assert notices[-1] == f"This run got 60 new replies for {money(first)}, and reused 0 stored ones."
    notices.clear()
    measure(workspace, **study | {"name": "t"})
    calls, dollars = re.match(r"Study 't' needs about (\d+) calls, for about \$([\d.]+)\.$", notices[0]).groups()
    assert (int(calls), float(dollars)) == pytest.approx((420, billed(server) - first), rel=0.1)
    assert notices[-1].endswith("and reused 60 stored ones (60 from study 's').")
    measure(workspace, **study, limit=4)
    assert notices[-1] == (
        f"This run got no new replies, and reused 12 stored ones. The study has cost {money(first)} in all."
    )


def test_price_lets_a_bundled_study_run_on_ones_own_server_under_a_budget(workspace, server):
    flags = ["profile", "--model", "openai/x", "--api-base", server.url, "--limit", 4]
    assert "In all: about $" in cli(workspace, "plan", *flags, "--price", "openai/x=10,30").out
    wrong = {"openai/y=1,2": "did you mean 'openai/x'", "openai/x=1": "MODEL=IN,OUT", "openai/x=-1,2": "greater than"}
    for price, message in wrong.items():
        refused = cli(workspace, "plan", *flags, "--price", price)
        assert (refused.status, message in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("price", "more", "answer", "is_asked", "is_run"),
    [
        ("9000,9000", [], "\n", True, False),
        ("9000,9000", [], "y\n", True, True),
        ("9000,9000", ["--budget", 50], "", False, True),
        ("1,1", [], "", False, True),
    ],
)
def test_at_a_terminal_a_costly_run_without_a_budget_asks_first(
    workspace, server, monkeypatch, price, more, answer, is_asked, is_run
):
    def stop(*_):
        raise InputError("it began")

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True, readline=lambda: answer))
    monkeypatch.setattr("alphalaw.api.running.run", stop)
    result = cli(
        workspace, "run", "--model", "openai/x", "--api-base", server.url, "--price", f"openai/x={price}", *more
    )
    assert ("Go ahead? [y/N]" in result.err, "it began" in result.err) == (is_asked, is_run)


def test_an_estimate_learns_from_like_calls_only_and_is_revised_aloud(
    workspace, server, problems, notices, monkeypatch
):
    def thinking(received):
        reply = completion(Agent(), received.messages)
        thought = 2500 * (received.body.get("reasoning_effort") == "high")
        reply["usage"] = {name: count + thought * (name != "prompt_tokens") for name, count in reply["usage"].items()}
        return web.json_response(reply)

    def settings(effort):
        own = {"gpt-5.2": {"parameters": {"reasoning_effort": effort}}}
        return {
            "name": effort,
            "models": ["gpt-5.2"],
            "datasets": [path],
            "api_base": server.url,
            "model_settings": own,
        }

    monkeypatch.setattr("alphalaw.cost.bill.POLL_S", 0.001)
    server.fault, path = thinking, str(problems(40))
    measure(workspace, **settings("none"))
    planned = alphalaw.plan(alphalaw.Study(**settings("high")), workspace.root)
    notices.clear()
    measure(workspace, **settings("high"), concurrency=2)
    cost = in_ledger(workspace, "select spent_usd from studies where study = 'high'")
    low, high = planned.cost_range_usd
    assert low < cost / 2 < planned.cost_usd < 2 * cost < high
    assert f"between {money(low)} and {money(high)}" in repr(planned)
    (revised,) = (each for each in notices if "Going by" in each)
    assert float(re.search(r"about 120 calls, for about \$([\d.]+)\.$", revised)[1]) == pytest.approx(cost, rel=0.05)
    again = alphalaw.plan(alphalaw.Study(**settings("high") | {"name": "again", "replicate": "2"}), workspace.root)
    assert again.cost_range_usd == pytest.approx((cost, cost), rel=0.05)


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


def test_plan_says_how_many_rounds_a_budget_forces_on_batches(workspace, server, problems):
    def notes(budget):
        study = alphalaw.Study(
            models=["gpt-5.2"], datasets=[str(problems(40))], api_base=server.url, batch=True, budget=budget
        )
        return " ".join(alphalaw.plan(study, workspace.root).notes)

    assert re.search(r"budget.* \d+ rounds", notes(1))
    assert not re.search(r"\d+ rounds", notes(1000))
