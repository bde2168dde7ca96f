"""A reply is priced by its model, its service terms and the hour."""

from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

import alphalaw
from alphalaw.models.pricing.prices import ServiceTerms
from alphalaw.models.route import Route
from alphalaw.models.transport.litellm_client import load_litellm
from alphalaw.study.settings import Study
from harness import in_ledger, measure
from hosted_models import CLAUDE, GEMINI, spent
from simulated.agent import Agent
from simulated.server import completion, in_anthropics_shape

LONG_WRITE = {"cache_creation_input_tokens": 40, "cache_creation": {"ephemeral_1h_input_tokens": 40}}
DEEPSEEK = "deepseek/deepseek-v4-pro"
MONDAY = datetime(2027, 1, 4, tzinfo=UTC)


def reply_with_usage(received, usage, **fields):
    """A reply of 50 tokens to a prompt of 100, with these further fields."""
    if received.dialect == "anthropic":
        reply = in_anthropics_shape(completion(Agent(), received.messages))
        return web.json_response(reply | {"usage": {"input_tokens": 100, "output_tokens": 50} | usage})
    usage = {"prompt_tokens": 100, "completion_tokens": 50} | usage
    return web.json_response(completion(Agent(), received.messages) | {"usage": usage} | fields)


@pytest.mark.parametrize(
    ("model", "parameters", "tier", "usage", "micro_usd"),
    [
        ("gpt-5.2", {"service_tier": "fast"}, "priority", {}, 100 * 3.5 + 50 * 28),
        ("gpt-5.2", {"service_tier": "fast"}, None, {}, 100 * 3.5 + 50 * 28),
        ("gpt-5.2", {"service_tier": "priority"}, "default", {}, 100 * 1.75 + 50 * 14),
        ("gpt-5.2", {}, "priority", {}, 100 * 3.5 + 50 * 28),
        ("gpt-5.2", {"service_tier": "flex"}, "flex", {}, 100 * 0.875 + 50 * 7),
        ("gpt-5.6", {}, None, {"prompt_tokens_details": {"cache_write_tokens": 40}}, 60 * 5 + 40 * 6.25 + 50 * 30),
        ("gpt-5.6", {}, None, {"prompt_tokens": 300_000}, 300_000 * 10 + 50 * 45),
        ("claude-opus-5", {"speed": "fast"}, None, {"speed": "fast"}, 2 * (100 * 5 + 50 * 25)),
        ("claude-opus-5", {"speed": "fast"}, None, {"speed": "standard"}, 100 * 5 + 50 * 25),
        (CLAUDE, {}, None, {"inference_geo": "us"}, 1.1 * (100 * 3 + 50 * 15)),
        (CLAUDE, {}, None, LONG_WRITE, 100 * 3 + 40 * 6 + 50 * 15),
    ],
)
def test_a_reply_is_priced_as_it_was_served(run, workspace, server, model, parameters, tier, usage, micro_usd):
    server.fault = lambda received: reply_with_usage(received, usage, service_tier=tier)
    run(model, 1, model_settings={"parameters": parameters})
    assert in_ledger(workspace, "select spent_usd from studies") == pytest.approx(2 * micro_usd / 1e6)


@pytest.mark.parametrize(
    ("model", "parameters", "usd_each"),
    [
        ("gpt-5.2", {"service_tier": "fast"}, 100 * 3.5e-6 + 2000 * 28e-6),
        ("claude-opus-5", {"speed": "fast"}, 100 * 10e-6 + 2000 * 50e-6),
    ],
)
def test_a_budget_holds_at_the_fast_price(run, server, model, parameters, usd_each):
    usage = {"output_tokens" if "claude" in model else "completion_tokens": 2000}
    server.fault = lambda received: reply_with_usage(received, usage)
    assert (
        run(model, 20, model_settings={"parameters": parameters, "max_tokens": 2001}, budget=0.5).halts[model].kind
        == "budget"
    )
    assert 0.35 < len(server.received) * usd_each <= 0.5


def test_prices_come_from_litellms_table_and_are_never_guessed():
    def prices(model):
        return Route(Study(models=[model]), model).prices

    usage = {"prompt_tokens": 2000, "completion_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 1500}}
    written = {"cached_tokens": 1500, "cache_write_tokens": 1000}
    assert prices("openai/gpt-5.2").cost_of_usage(usage) == pytest.approx(0.0151375)
    assert prices(GEMINI).cost_of_usage(usage) == pytest.approx(0.002695)
    assert prices(CLAUDE).cost_of_usage(
        usage | {"prompt_tokens": 3000, "prompt_tokens_details": written}
    ) == pytest.approx(0.0207)
    assert [
        prices(model)
        for model in ("anthropic/claude-sonnet-4-20250514", "openai/x", "together_ai/x-70B", "ollama_chat/x")
    ] == [None] * 4


@pytest.mark.parametrize("model", [DEEPSEEK, "tencent/deepseek-v4.1-flash", "huawei_maas/glm-5.2"])
def test_the_price_at_every_hour_of_the_week_is_litellms(model, monkeypatch):
    from litellm.cost.shared.utils import generic_cost_per_token

    route = Route(Study(models=[model]), model)
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
    costs = set()
    for hour in range(7 * 24):
        moment = MONDAY + timedelta(hours=hour)
        monkeypatch.setattr("alphalaw.models.pricing.off_peak.now", lambda moment=moment: moment)
        cost = route.price_list.prices_for(route.price_list.as_of_now(ServiceTerms())).cost_of_usage(usage)
        expected = generic_cost_per_token(
            route.provider_model, load_litellm().Usage(**usage), route.provider, current_time=moment
        )
        assert cost == pytest.approx(sum(expected))
        costs.add(cost)
    assert len(costs) == 2


@pytest.mark.parametrize(("hour", "share"), [(2, 1), (12, 0.5)])
def test_deepseek_is_booked_and_estimated_at_the_hours_price(workspace, server, study, monkeypatch, hour, share):
    monkeypatch.setattr("alphalaw.models.pricing.off_peak.now", lambda: MONDAY + timedelta(hours=hour))
    settings = study(DEEPSEEK, conditions=["baseline"])
    plan = alphalaw.plan(Study(**settings), workspace.root)
    estimate, ceiling = ((1.32e-6 * row.prompt_tokens + 3.96e-6 * row.completion_tokens) for row in plan.rows)
    assert (plan.cost_usd, plan.most_cost_usd) == pytest.approx((share * estimate, ceiling), rel=0.01)
    assert ("off-peak" in repr(plan)) == (share < 1)
    measure(workspace, **settings)
    at_peak = sum(1.32e-6 * received.usage[0] + 3.96e-6 * received.usage[1] for received in server.replies)
    assert spent(workspace) == pytest.approx(share * at_peak)
