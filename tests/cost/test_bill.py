"""What `plan` and a run say about the cost."""

import json
import re

import pytest
from aiohttp import web

import alphalaw
from alphalaw.report.numbers import money
from harness import cli, in_ledger, measure
from simulated.agent import Agent
from simulated.server import completion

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


def test_plan_calls_no_model_and_comes_close(workspace, server, study, tmp_path):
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
    billed_before = billed(server)
    calls_before = len(server.received)
    _, estimate, ceiling, calls = plan()
    measure(workspace, **study, steps=3)
    assert estimate == pytest.approx(billed(server) - billed_before, rel=0.25)
    assert calls == pytest.approx(len(server.received) - calls_before, rel=0.03)
    assert billed(server) - billed_before < ceiling < first_ceiling
    assert plan()[1:] == (0, 0, 0)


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


def test_an_estimate_learns_from_similar_calls_only_and_is_revised_aloud(
    workspace, server, problems, notices, monkeypatch
):
    def thinking(received):
        reply = completion(Agent(), received.messages)
        thought = 2500 * (received.body.get("reasoning_effort") == "high")
        reply["usage"] = {name: count + thought * (name != "prompt_tokens") for name, count in reply["usage"].items()}
        return web.json_response(reply)

    def settings(effort):
        model_settings = {"gpt-5.2": {"parameters": {"reasoning_effort": effort}}}
        return {
            "name": effort,
            "models": ["gpt-5.2"],
            "datasets": [path],
            "api_base": server.url,
            "model_settings": model_settings,
        }

    monkeypatch.setattr("alphalaw.cost.bill.POLL_S", 0.001)
    server.fault = thinking
    path = str(problems(40))
    measure(workspace, **settings("none"))
    planned = alphalaw.plan(alphalaw.Study(**settings("high")), workspace.root)
    notices.clear()
    measure(workspace, **settings("high"), concurrency=2)
    cost = in_ledger(workspace, "select spent_usd from studies where study = 'high'")
    low, high = planned.cost_range_usd
    assert low < cost / 2 < planned.cost_usd < 2 * cost < high
    assert f"between {money(low)} and {money(high)}" in repr(planned)
    (revised,) = (notice for notice in notices if "Going by" in notice)
    assert float(re.search(r"about 120 calls, for about \$([\d.]+)\.$", revised)[1]) == pytest.approx(cost, rel=0.05)
    again = alphalaw.plan(alphalaw.Study(**settings("high") | {"name": "again", "replicate": "2"}), workspace.root)
    assert again.cost_range_usd == pytest.approx((cost, cost), rel=0.05)


def test_plan_says_how_many_rounds_a_budget_forces_on_batches(workspace, server, problems):
    def notes(budget):
        study = alphalaw.Study(
            models=["gpt-5.2"], datasets=[str(problems(40))], api_base=server.url, batch=True, budget=budget
        )
        return " ".join(alphalaw.plan(study, workspace.root).notes)

    assert re.search(r"budget.* \d+ rounds", notes(1))
    assert not re.search(r"\d+ rounds", notes(1000))
