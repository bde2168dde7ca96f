"""Faults that cost money or give a wrong number, each through real litellm against a loopback server."""

import json
import warnings

import pytest

from alphalaw.errors import InputError
from alphalaw.models import gateway
from alphalaw.models.faults import Fault
from alphalaw.models.pricing.accountant import redact_reply
from alphalaw.models.quirks.rejections import blamed_parameters
from alphalaw.models.route import Route
from alphalaw.models.transport import senders
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.study.settings import Study
from harness import in_ledger, measure, one, select
from loading import load
from simulated.agent import Agent
from simulated.server import changed, completion, error

CLAUDE, GEMINI = "claude-sonnet-4-6", "gemini/gemini-2.5-flash"
PRICES = {"input_usd_per_million": 10, "output_usd_per_million": 30, "max_tokens": 100}


@pytest.fixture
def run(workspace, server, problems, monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_BACK_OFF_S", 0.005)

    def with_settings(model="openai/x", n=2, own=None, **settings):
        base = server.root if "claude" in model or "ollama" in model else server.url
        study = {"name": "s", "models": [model], "datasets": [str(problems(n))], "api_base": base}
        return measure(
            workspace, **study | {"model_settings": {model: own or {}}, "conditions": ["baseline"]} | settings
        )

    return with_settings


def spent(workspace):
    return in_ledger(workspace, "select spent_usd from studies")


def warnings_in_results(workspace, study="s"):
    load(workspace)
    return {row["stage"]: row["warning"] for row in select(workspace, "from sent where study = ?", study)}


@pytest.mark.parametrize("parameters", [{"extra_headers": {"x-title": 3}}, {"extra_body": 3}])
def test_parameters_that_cannot_be_sent_are_refused(run, parameters):
    with pytest.raises(InputError, match="must"):
        run(own={"parameters": parameters})


def test_a_request_that_never_left_is_not_charged(run, workspace, server):
    parameters = {"extra_headers": {"x-title": "é"}}
    outcome = run(n=30, own=PRICES | {"parameters": parameters}, budget=10, concurrency=2)
    assert "could not be made" in str(outcome.halts["openai/x"])
    assert (server.received, spent(workspace)) == ([], 0)


def test_an_error_of_our_own_before_sending_is_not_charged(run, workspace, monkeypatch):
    monkeypatch.setattr(senders, "complete", lambda **_: 1 / 0)
    assert run(own=PRICES, budget=10).left == 2
    assert spent(workspace) == 0


@pytest.mark.parametrize("elicitation", ["stated", "logprobs"])
def test_a_key_that_looks_like_a_number_mangles_no_reply(run, workspace, server, monkeypatch, elicitation):
    monkeypatch.setenv("MINE", "00000000")
    text, top = '{"A": 0.700000000, "B": 0.1, "C": 0.1, "D": 0.1}', [{"token": "A", "logprob": -0.1000000001}]
    choice = {"message": {"role": "assistant", "content": text if elicitation == "stated" else "A"}}
    server.fault = lambda received: changed(received, **choice, logprobs={"content": [top[0] | {"top_logprobs": top}]})
    assert run(n=1, api_key_env="MINE", elicitations=[elicitation]).left == 0
    stored = json.loads(in_ledger(workspace, "select reply from calls"))["choices"][0]
    assert stored["message"]["content"] == choice["message"]["content"]
    assert stored["logprobs"]["content"][0]["logprob"] == -0.1000000001


def test_an_echoed_key_is_still_removed(monkeypatch):
    monkeypatch.setenv("ONE_API_KEY", 'sk-a"b12345')
    monkeypatch.setenv("OTHER_API_KEY", "00000000")
    reply = {"id": "for 00000000", "choices": [{"message": {"content": 'sk-a"b12345 and 0.100000000'}}]}
    assert json.loads(redact_reply(reply, [])) == {
        "id": "for [key]",
        "choices": [{"message": {"content": "[key] and 0.100000000"}}],
    }


@pytest.mark.parametrize(
    ("complaint", "names"),
    [
        ('Invalid request {"model": "x", "temperature": 1.0, "seed": 5}', []),
        ('Invalid prompt: it was flagged. Parameters: "temperature", "seed"', []),
        ("Bad request: temperature=1.0 seed=4 n=8 must be sent later", []),
        ("Invalid prompt: 'line one\\nline two' isn't allowed", []),
        ('Unsupported parameter: "seed"; supported are "temperature" and "top_p"', ["seed"]),
        ("`temperature` is deprecated for this model.", ["temperature"]),
        ("`temperature` may only be set to 1 when thinking is enabled", ["temperature"]),
        ("'temperature' does not support 0.7 with this model. Only the default (1) is supported.", ["temperature"]),
        ("[{'type': 'extra_forbidden', 'loc': ('body', 'seed'), 'msg': 'Extra inputs are not permitted'}]", ["seed"]),
        ("This response_format type is unavailable now", ["response_format"]),
        ("'n' : number must be at most 1", ["n"]),
        ("Multiple candidates is not enabled for this model", ["n"]),
        ("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", ["max_tokens"]),
    ],
)
def test_only_a_parameter_that_is_objected_to_is_blamed(complaint, names):
    assert blamed_parameters(Fault("rejected", f"the request was rejected: {complaint}")) == names


@pytest.mark.parametrize(
    "complaint", ['Bad body {"temperature": 1.0, "seed": 7}', "Invalid prompt: 'At what temperature'"]
)
def test_a_rejection_that_quotes_parameters_drops_none(run, workspace, server, notices, complaint):
    server.fault = lambda received: error(400, complaint) if "Item 1:" in received.text else None
    assert run(n=4, concurrency=1).left == 1
    assert all({"temperature", "seed"} <= set(received.body) for received in server.replies)
    assert warnings_in_results(workspace) == {"prior": None, "posterior": None}
    assert not [notice for notice in notices if notice.startswith("openai/x: ")]


def test_a_dropped_setting_is_warned_of_in_every_study_that_uses_the_replies(run, workspace, server):
    def picky(received):
        if received.body.get("temperature") == 0.7:
            return error(400, "Not with this model", param="temperature")
        return error(400, "json_schema is not supported") if "response_format" in received.body else None

    server.fault = picky
    run(samples=2, own={"structured_output": True})
    assert run(samples=2, own={"structured_output": True}, name="sharing").n_new_replies == 0
    for study in ("s", "sharing"):
        found = warnings_in_results(workspace, study)
        assert found["sample"] == "the provider refused temperature 0.7, so its default temperature was used"
        assert found["prior"] == found["posterior"]
        assert found["prior"] == "the provider refused the JSON schema, so the replies were not forced to follow it"
    prior = one(workspace, "from sent where study = 's' and stage = 'prior'")
    assert (prior.temperature, prior.max_tokens, prior.has_seed, prior.n_calls) == (1, 1024, True, 2)


def test_a_schema_that_was_accepted_is_not_said_to_be_refused(run, workspace):
    run("gpt-5.2", 1)
    assert warnings_in_results(workspace) == {"prior": None, "posterior": None}
    assert [row["has_schema"] for row in select(workspace, "from sent")] == [True, True]


def test_fewer_logprobs_are_warned_of(run, workspace, server):
    too_many = error(400, "top_logprobs must be at most 5")
    server.fault = lambda received: too_many if received.number == 0 else None
    run(n=1, elicitations=["logprobs"])
    assert (
        warnings_in_results(workspace)["posterior"] == "the provider refused 20 logprobs, so only the top 5 were read"
    )


@pytest.mark.parametrize(
    ("model", "settings", "complaint"),
    [
        ("openai/x", {}, "Your account is on hold (request {})"),
        (CLAUDE, {}, "You have reached your specified API usage limits."),
        (GEMINI, {"elicitations": ["logprobs"]}, "Logprobs is not enabled for this model"),
    ],
)
def test_a_rejection_that_meets_every_call_stops_the_model(run, server, model, settings, complaint):
    server.fault = lambda received: error(400, complaint.format(f"req_a{received.number}"))
    assert complaint[:20] in str(run(model, 100, concurrency=2, **settings).halts[model])
    assert len(server.received) <= 12


def test_problems_that_were_rejected_before_do_not_stop_a_later_run(run, server):
    server.fault = lambda received: error(400, "flagged") if "0:" in received.text or "5:" in received.text else None
    assert (first := run(n=60, concurrency=2)).left == 12
    assert not first.halts
    assert not run(n=60, concurrency=2).halts


@pytest.mark.parametrize("complaint", ["Your chosen model requires moderation and your input was flagged", "Forbidden"])
def test_one_403_fails_one_problem(run, server, complaint):
    number = 0 if "moderation" in complaint else 3
    server.fault = lambda received: error(403, complaint) if received.number == number else None
    outcome = run(n=4, concurrency=1)
    assert (outcome.left, outcome.halts) == (1, {})


def test_thinking_that_is_counted_only_in_the_total_is_booked(run, workspace, server):
    server.fault = lambda received: changed(
        received, {"prompt_tokens": 50, "completion_tokens": 9, "total_tokens": 140}
    )
    run(n=1, own=PRICES)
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
    assert run("gpt-5.2", 40, own={"max_tokens": 100}, budget=0.01).halts["gpt-5.2"].kind == "budget"
    assert 0 < sum(billed) <= spent(workspace) + 1e-12 <= 0.01


def test_usage_above_the_reservation_is_said_and_reserved_from_then_on(run, workspace, server, notices):
    server.fault = lambda received: changed(received, {"completion_tokens": 10_000})
    assert run(n=9, own=PRICES, budget=1, concurrency=1).halts["openai/x"].kind == "budget"
    assert 0.3 < spent(workspace) <= 1
    assert sum("cost more than its prompt and token limit should allow" in notice for notice in notices) == 1


def test_a_cap_spent_on_thinking_that_comes_as_a_400_is_booked(run, workspace, server):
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
    run("openrouter/maker/x", 1, own=PRICES)
    assert spent(workspace) == pytest.approx(0.004)


def test_a_reasoning_model_newer_than_the_table_runs(run, server):
    complaint = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    server.fault = lambda received: error(400, complaint) if "max_tokens" in received.body else None
    assert run("openai/nova", 3, own={"parameters": {"reasoning_effort": "low"}}, concurrency=1).left == 0
    assert len(server.received) - len(server.replies) <= 2
    assert (server.received[-1].body["max_completion_tokens"], server.received[-1].body["reasoning_effort"]) == (
        8192,
        "low",
    )


def test_a_thinking_budget_above_the_cap_leaves_room_for_the_reply(run, server):
    def anthropic(received):
        if received.body["max_tokens"] <= received.body["thinking"]["budget_tokens"]:
            return error(400, "`max_tokens` must be greater than `thinking.budget_tokens`")
        is_warm = received.body.get("temperature", 1) == 1
        return None if is_warm else error(400, "`temperature` may only be set to 1 when thinking is enabled")

    server.fault = anthropic
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 10_000}}
    assert run(CLAUDE, 1, own={"parameters": thinking}, samples=1).left == 0
    assert server.received[-1].body["max_tokens"] == 10_000 + 8192


@pytest.mark.parametrize(
    "ending", [{"finish_reason": "insufficient_system_resource"}, {"native_finish_reason": "abort"}]
)
def test_a_reply_that_the_server_broke_off_is_paid_for_and_asked_again(run, workspace, server, ending):
    broken = {"message": {"role": "assistant", "content": '{"A": 0.'}, **ending}
    server.fault = lambda received: changed(received, **broken) if received.number == 0 else None
    run(n=1, own=PRICES)
    assert server.received[1].body == server.received[0].body
    load(workspace)
    assert len(one(workspace, "from revisions").call_ids) == 2
    assert one(workspace, "select count(cost_usd) as n from calls").n == 3


@pytest.mark.parametrize(
    "complaint",
    [
        "Request too large for gpt-4 on tokens per min (TPM): Limit 10000, Requested 12000.",
        "Your prepayment credits are depleted.",
        "Your team has either used all available credits or reached its monthly spending limit.",
    ],
)
def test_a_429_that_can_never_succeed_is_not_repeated(run, server, complaint):
    server.fault = lambda received: error(429, complaint)
    assert (run(n=1).left, len(server.received)) == (1, 1)


def test_an_unrelated_rejection_leaves_n_on(run, server):
    server.fault = lambda received: error(400, "try later") if received.number == 0 else None
    run(n=5, samples=4, concurrency=1)
    assert sum(received.body.get("n") == 4 for received in server.replies) == 4


def test_a_server_that_refuses_n_without_saying_so_is_learnt(run, server):
    server.fault = lambda received: error(400, "bad request") if "n" in received.body else None
    assert run(n=8, samples=2, concurrency=1).left == 0
    assert len(server.received) - len(server.replies) <= 4


def test_ollama_is_asked_through_its_chat_route(run, workspace, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", server.root)
    assert run("ollama/x", 1).left == 0
    assert [turn["role"] for turn in server.replies[-1].messages] == ["user", "assistant", "user"]


def test_pydantic_says_nothing_about_an_odd_reply(run, server):
    server.fault = lambda received: changed(received, index="0", logprobs={"content": [{"token": 1, "logprob": "x"}]})
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        run(n=1)
    assert not [warning for warning in shown if "ydantic serializer" in str(warning.message)]


@pytest.mark.parametrize(
    ("outcomes", "stops_at"), [([True], 10), ([True, True, True, False], 18), ([True, False], None)]
)
def test_a_clear_majority_of_early_fallbacks_stops_a_model(workspace, outcomes, stops_at):
    with LedgerWriter(workspace) as writer:
        model = gateway.Gateway(Route(Study(models=["openai/x"], api_base="http://127.0.0.1:1"), "openai/x"), writer)
        for is_fallback in outcomes * 100:
            model.record_trial("stated", is_fallback)
    assert f"of its first {stops_at} problems" in str(model.halt) if stops_at else model.halt is None


def test_a_model_that_mostly_falls_back_stops_and_goes_on_when_asked_again(run, server, capsys):
    server.agents = {"x": Agent(fallback_rate=1)}
    stopped = run(n=25, concurrency=1)
    assert "10 of its first 10 problems got no usable stated reply" in str(stopped.halts["openai/x"])
    assert "use --elicitation logprobs" in str(stopped.halts["openai/x"])
    assert 10 < stopped.left <= 15
    assert "trials had an unreadable reply" in capsys.readouterr().err
    assert run(n=25, concurrency=1).left == 0
