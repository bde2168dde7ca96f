"""Real litellm against a loopback server. It shows what we send, not what a provider accepts."""

import json
from itertools import pairwise

import pytest
from aiohttp import web

from alphalaw.errors import InputError
from alphalaw.models import gateway
from alphalaw.models.route import Route
from alphalaw.study.settings import Study
from harness import analyse, in_ledger, measure, one, select
from loading import load
from simulated.agent import Agent
from simulated.server import changed, completion, error, in_anthropics_shape

CLAUDE, GEMINI = "claude-sonnet-4-6", "gemini/gemini-2.5-flash"
LLAMA = "together_ai/meta-llama/Llama-3.3-70B-Instruct-Turbo"
FOUR = ["gpt-5.2", CLAUDE, GEMINI, LLAMA]


@pytest.fixture
def run(workspace, server, problems, monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_BACK_OFF_S", 0.005)

    def with_settings(model, n=2, place=workspace, own=None, **settings):
        base = server.root if "claude" in model else server.url
        study = {"models": [model], "datasets": [str(problems(n))], "api_base": base, "conditions": ["baseline"]}
        return measure(place, **study | {"model_settings": {model: own or {}}} | settings)

    return with_settings


def about(model, notices):
    return [notice for notice in notices if notice.startswith(f"{model}: ")]


def revisions(workspace):
    analyse(workspace, only=["alpha"])
    return select(workspace, "select problem_id, prior, posterior from revisions order by all")


@pytest.mark.parametrize("model", FOUR)
def test_a_fifth_of_requests_failing_changes_nothing(run, workspace, server, model):
    server.agents = dict.fromkeys(
        ["gpt-5.2", CLAUDE, "gemini-2.5-flash", LLAMA.partition("/")[2]], Agent(0.7, noise=0.3)
    )
    run(model, 30)
    calm, disturbed = len(server.received), type(workspace)(workspace.root / "disturbed")
    faults = [lambda: error(429), lambda: error(500), lambda: "reset", lambda: "hang"]
    server.fault = lambda received: faults[received.number // 5 % 4]() if received.number % 5 == 0 else None
    assert run(model, 30, disturbed, timeout_s=0.5, attempts=50).left == 0
    assert len(server.received) > 2 * calm + 10
    assert revisions(disturbed) == revisions(workspace)
    headline = "select alpha from alpha where estimator = 'censored'"
    assert one(disturbed, headline) == one(workspace, headline)
    assert one(disturbed, headline).alpha == pytest.approx(0.7, abs=0.1)
    causes = {row["cause"].partition(":")[0] for row in select(disturbed, "from charges where cost_usd > 0")}
    assert causes == {"the call timed out", "the server sent no usable response"}


@pytest.mark.parametrize("model", ["gpt-5.2", GEMINI, LLAMA])
def test_each_shape_of_logprobs(run, workspace, server, model):
    run(model, 6, elicitations=["logprobs"])
    analyse(workspace, only=["alpha"])
    assert one(workspace, "from alpha where estimator = 'within'").alpha == pytest.approx(1, abs=1e-6)


def test_logprobs_are_refused_before_buying_where_there_are_none(run, server):
    with pytest.raises(InputError, match="does not give logprobs"):
        run(CLAUDE, elicitations=["logprobs"])
    with pytest.raises(InputError, match="does not accept its parameters"):
        run(CLAUDE, own={"parameters": {"logit_bias": {"1": 1}}})
    assert not server.received


def test_a_parameter_that_litellm_refuses_is_left_out_and_said_once(run, workspace, server, notices):
    assert run("claude-sonnet-5", samples=3).n_new_replies == 2 * (3 + 2)
    assert sorted(about("claude-sonnet-5", notices)) == [
        f"claude-sonnet-5: The model does not accept the parameter {name}, so it is left out."
        for name in ("seed", "temperature 0.7")
    ]
    load(workspace)
    sent = {row["stage"]: json.loads(row["request"]) for row in select(workspace, "from calls")}
    assert ("temperature" in sent["sample"], sent["prior"]["temperature"]) == (False, 1)
    assert server.received[-1].body["output_config"]["format"]["type"] == "json_schema"


def test_a_parameter_that_the_server_refuses_is_adapted(run, server, notices):
    def picky(received):
        if received.body.get("top_logprobs", 0) > 5:
            return error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
        if "temperature" in received.body:
            return error(400, "Unsupported parameter: 'temperature'")
        return error(400, "Only one completion choice is allowed") if "n" in received.body else None

    server.fault = picky
    outcome = run("openai/x", 4, samples=2, elicitations=["logprobs"])
    assert (outcome.left, outcome.n_new_replies) == (0, 4 * (2 + 2))
    assert sorted(notice.split(",")[0] for notice in about("openai/x", notices)) == [
        f"openai/x: The provider refused the parameter {name}"
        for name in ("n", "temperature 0.7", "temperature 1.0", "top_logprobs")
    ]


def test_a_rejected_request_is_not_repeated_and_does_not_stop_the_rest(run, workspace, server):
    server.fault = lambda received: error(400, "flagged") if "Item 1:" in received.text else None
    outcome = run("openai/x", 4)
    assert (outcome.left, len(server.received)) == (1, 3 * 2 + 1)
    load(workspace)
    failure = one(workspace, "from failures")
    assert (failure.problem_id, failure.stage, failure.cause) == ("p1", "prior", "the request was rejected: flagged")
    server.fault = lambda received: None
    assert run("openai/x", 4).n_new_replies == 2
    load(workspace)
    assert not select(workspace, "from failures")


@pytest.mark.parametrize("model", FOUR)
def test_there_are_no_hidden_retries(run, server, model):
    server.fault = lambda received: error(500)
    assert (run(model, 1, attempts=3).left, len(server.received)) == (1, 3)


@pytest.mark.parametrize(
    ("model", "fault", "cause"),
    [
        *((model, (401, "no such key", {}), "key was refused") for model in FOUR),
        (GEMINI, (403, "denied", {}), "key was refused"),
        ("gpt-5.2", (404, "no such model", {}), "does not know this model"),
        ("gpt-5.2", (429, "You have run out", {"code": "insufficient_quota"}), "quota or credit"),
        (CLAUDE, (400, "Your credit balance is too low", {}), "quota or credit"),
        (LLAMA, (402, "pay", {}), "quota or credit"),
    ],
)
def test_a_fault_that_waiting_cannot_mend_stops_the_model_at_once(run, server, model, fault, cause):
    server.fault = lambda received: error(fault[0], fault[1], **fault[2])
    outcome = run(model, 40, concurrency=2)
    assert cause in str(outcome.halts[model])
    assert len(server.received) <= 2


def test_a_dead_endpoint_stops_its_model_and_not_the_other(workspace, server, problems):
    with type(server)() as gone:
        own = {"openai/gone": {"api_base": gone.url}}
    study = {
        "datasets": [str(problems(60))],
        "api_base": server.url,
        "attempts": 1,
        "concurrency": 2,
        "conditions": ["baseline"],
    }
    outcome = measure(workspace, models=["openai/gone", "openai/here"], model_settings=own, **study)
    assert (outcome.left, outcome.n_new_replies, list(outcome.halts)) == (60, 120, ["openai/gone"])
    assert in_ledger(workspace, "select count(*) from charges") == 0


@pytest.mark.parametrize("model", FOUR)
def test_retry_after_is_honoured(run, server, model):
    server.fault = lambda received: error(429, headers={"Retry-After": "0.3"}) if received.number == 0 else None
    run(model, 1)
    assert server.received[1].at - server.received[0].at >= 0.3


def test_concurrency_is_bounded_and_gives_way_to_429s(run, server):
    server.latency = 0.1
    server.fault = lambda received: error(429) if received.in_flight > 4 else None
    assert run("openai/x", 40, concurrency=16).left == 0
    assert max(received.in_flight for received in server.received) <= 16
    assert 0 < len(server.received) - len(server.replies) < len(server.replies)


def test_requests_per_minute(run, server):
    run("openai/x", 6, requests_per_minute=600)
    gaps = [later.at - earlier.at for earlier, later in pairwise(server.received[2:])]
    assert sum(gaps) > 0.07 * len(gaps)


@pytest.mark.parametrize("model", FOUR)
def test_a_providers_key_goes_to_a_custom_endpoint_only_when_asked(run, workspace, server, monkeypatch, model):
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI", "TOGETHERAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "provider-secret")
    monkeypatch.setenv("MINE", "chosen-secret\n")
    run(model, 1)
    assert not any("secret" in str(received.headers) for received in server.received)
    server.fault = lambda received: error(401, f"bad key in {received.headers}")
    outcome = run(model, 2, api_key_env="MINE")
    assert any(value.endswith("chosen-secret") for value in server.received[-1].headers.values())
    assert "secret" not in str(outcome.halts[model])
    assert not any(b"chosen-secret" in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


@pytest.mark.parametrize("model", FOUR)
def test_headers_come_from_the_environment_and_are_never_stored(run, workspace, server, monkeypatch, model):
    def echo(received):
        if "Item 1:" in received.text:
            return error(400, f"flagged {received.headers['helicone-auth'].split()[1]}")
        return changed(received, echo=received.headers) if received.dialect == "openai" else None

    own = {"headers_env": {"Helicone-Auth": "GATE"}}
    with pytest.raises(InputError, match="Set GATE in the environment"):
        run(model, own=own)
    assert not server.received
    monkeypatch.setenv("GATE", "Bearer gate-secret\n")
    server.fault = echo
    assert run(model, 3, own=own, concurrency=1).left == 1
    assert [received.headers["helicone-auth"] for received in server.received] == ["Bearer gate-secret"] * 5
    assert "flagged [key]" in in_ledger(workspace, "select cause from failures")
    assert not any(b"gate-secret" in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


def served(received, usage, **fields):
    """A reply of 50 tokens to a prompt of 100, with these further fields."""
    if received.dialect == "anthropic":
        reply = in_anthropics_shape(completion(Agent(), received.messages))
        return web.json_response(reply | {"usage": {"input_tokens": 100, "output_tokens": 50} | usage})
    usage = {"prompt_tokens": 100, "completion_tokens": 50} | usage
    return web.json_response(completion(Agent(), received.messages) | {"usage": usage} | fields)


LONG_WRITE = {"cache_creation_input_tokens": 40, "cache_creation": {"ephemeral_1h_input_tokens": 40}}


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
    server.fault = lambda received: served(received, usage, service_tier=tier)
    run(model, 1, own={"parameters": parameters})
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
    server.fault = lambda received: served(received, usage)
    assert run(model, 20, own={"parameters": parameters, "max_tokens": 2001}, budget=0.5).halts[model].kind == "budget"
    assert 0.35 < len(server.received) * usd_each <= 0.5


def test_a_reply_that_spends_its_cap_on_thinking_is_said_and_asked_for_again(run, workspace, server, notices):
    usage = {"promptTokenCount": 50, "thoughtsTokenCount": 8192, "totalTokenCount": 8242}
    thought = {"candidates": [{"finishReason": "MAX_TOKENS", "content": {"role": "model"}}], "usageMetadata": usage}
    server.fault = lambda received: web.json_response(thought) if received.number == 0 else None
    run(GEMINI, 1)
    assert [received.body["generationConfig"]["max_output_tokens"] for received in server.received] == [
        8192,
        32768,
        8192,
    ]
    assert any("used its whole token limit on thinking" in notice for notice in notices)
    assert in_ledger(workspace, "select max(cost_usd) from calls") == pytest.approx(50 * 0.3e-6 + 8192 * 2.5e-6)


def test_prices():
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


def test_an_endpoint_that_ignores_logprobs_is_not_paid_for_long(run, server):
    bare = {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "A"}}]}
    server.fault = lambda received: web.json_response(bare)
    assert "returns no logprobs" in str(run("openai/x", 60, elicitations=["logprobs"], concurrency=2).halts["openai/x"])
    assert len(server.received) <= 22
