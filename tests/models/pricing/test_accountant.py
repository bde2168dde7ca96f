"""What a call is charged, whatever its reply says about its usage."""

import pytest

from alphalaw.models.transport import senders
from harness import in_ledger
from hosted_models import spent
from simulated.agent import Agent
from simulated.server import changed, completion, error

PRICES = {"input_usd_per_million": 10, "output_usd_per_million": 30, "max_tokens": 100}


def test_a_request_that_never_left_is_not_charged(run, workspace, server):
    parameters = {"extra_headers": {"x-title": "é"}}
    outcome = run(n=30, model_settings=PRICES | {"parameters": parameters}, budget=10, concurrency=2)
    assert "could not be made" in str(outcome.halts["openai/x"])
    assert (server.received, spent(workspace)) == ([], 0)


def test_an_error_of_our_own_before_sending_is_not_charged(run, workspace, monkeypatch):
    monkeypatch.setattr(senders, "complete", lambda **_: 1 / 0)
    assert run(model_settings=PRICES, budget=10).left == 2
    assert spent(workspace) == 0


def test_thinking_that_is_counted_only_in_the_total_is_booked(run, workspace, server):
    server.fault = lambda received: changed(
        received, {"prompt_tokens": 50, "completion_tokens": 9, "total_tokens": 140}
    )
    run(n=1, model_settings=PRICES)
    assert spent(workspace) == pytest.approx(2 * (50 * 10e-6 + 90 * 30e-6))


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": -500},
        {"prompt_tokens": -500},
        {"completion_tokens": None, "total_tokens": None},
        {"prompt_tokens_details": {"cached_tokens": 10**6}},
    ],
)
def test_usage_that_cannot_be_true_is_no_credit(run, workspace, server, usage):
    billed = []

    def reply(received):
        true = completion(Agent(), received.messages)["usage"]
        billed.append(true["prompt_tokens"] * 1.75e-6 + true["completion_tokens"] * 14e-6)
        return changed(received, usage)

    server.fault = reply
    assert run("gpt-5.2", 40, model_settings={"max_tokens": 100}, budget=0.01).halts["gpt-5.2"].kind == "budget"
    assert 0 < sum(billed) <= spent(workspace) + 1e-12 <= 0.01


def test_usage_above_the_reservation_is_reported_and_reserved_from_then_on(run, workspace, server, notices):
    server.fault = lambda received: changed(received, {"completion_tokens": 10_000})
    assert run(n=9, model_settings=PRICES, budget=1, concurrency=1).halts["openai/x"].kind == "budget"
    assert 0.3 < spent(workspace) <= 1
    assert sum("cost more than its prompt and token limit should allow" in notice for notice in notices) == 1


def test_a_token_limit_spent_on_thinking_that_comes_as_a_400_is_booked(run, workspace, server):
    reached = "Could not finish the message because max_tokens or model output limit was reached."
    server.fault = lambda received: error(400, reached) if received.number == 0 else None
    run("gpt-5.2", 1)
    assert in_ledger(workspace, "select max(cost_usd) from calls") > 8192 * 14e-6


@pytest.mark.parametrize(
    "usage",
    [
        {"cost": 0.002},
        {"cost": 0.0005, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.0015}},
        {"estimated_cost": 0.002},
        {"cost_in_usd_ticks": 20_000_000},
    ],
)
def test_a_cost_that_the_provider_reports_is_used(run, workspace, server, usage):
    server.fault = lambda received: changed(received, usage)
    run("openrouter/maker/x", 1, model_settings=PRICES)
    assert spent(workspace) == pytest.approx(0.004)
