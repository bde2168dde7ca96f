"""Each provider's own rules for tool turns, schemas, logins and caching, which the loopback server enforces."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

import alphalaw
from alphalaw.errors import InputError
from alphalaw.models.pricing.prices import ServiceTerms
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import resolve_api_key
from alphalaw.models.transport.litellm_client import load_litellm
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from harness import analyse, cli, in_ledger, measure
from simulated.agent import Agent
from simulated.server import completion, error

CLAUDE = "claude-sonnet-4-6"
DEEPSEEK = "deepseek/deepseek-v4-pro"
TWO_TOOL_ROUNDS = {"name": "twice", "verifier": "right", "channel": "tool", "steps": 2}
LONG_QUESTION = {"question": "Weigh each option with care. " * 200 + "\n{question}\n{options}"}
MONDAY = datetime(2027, 1, 4, tzinfo=UTC)


@pytest.fixture
def study(server, problems):
    def with_settings(model, n=8, own=None, **settings):
        base = server.root if "claude" in model or "ollama" in model else server.url
        about = {"name": "s", "models": [model], "datasets": [str(problems(n))], "api_base": base}
        return about | {"conditions": ["channels"], "model_settings": {model: own or {}}} | settings

    return with_settings


def outcomes(workspace):
    with Database.open(workspace) as ledger:
        return Counter(outcome for (outcome,) in ledger.run("select outcome from trials"))


def spent(workspace):
    return in_ledger(workspace, "select spent_usd from studies")


@pytest.mark.parametrize(
    ("model", "n_wasted"),
    [
        (DEEPSEEK, 0),
        ("mistral/mistral-small-latest", 0),
        ("openai/deepseek-behind-a-gateway", 1),
        ("hosted_vllm/Mistral-Small", 1),
        ("ollama/qwen3", 1),
    ],
)
def test_a_tools_result_reaches_every_model_that_can_take_one(workspace, server, study, model, n_wasted):
    settings = study(model, 3, conditions=[TWO_TOOL_ROUNDS], concurrency=1)
    assert measure(workspace, **settings | {"limit": 1}).left == 0
    assert len(server.received) == 3 + n_wasted
    assert measure(workspace, **settings).left == 0
    assert outcomes(workspace) == {"done": 3}
    assert sum(turn["role"] == "tool" for turn in server.received[-1].messages) == 2
    assert measure(workspace, **settings | {"name": "again"}).n_new_replies == 0


def test_the_turn_that_mistral_needs_does_not_hide_the_tools_result(workspace, study):
    measure(workspace, **study("mistral/mistral-small-latest", 1, conditions=[TWO_TOOL_ROUNDS]))
    analyse(workspace, only=[])
    assert cli(workspace, "show").out.count("\ntool:\n") == 2


@pytest.mark.parametrize(
    ("model", "status", "refusal"),
    [
        ("ollama/gemma3", None, None),
        ("hosted_vllm/gemma-3", None, None),
        ("perplexity/sonar", None, None),
        ("openrouter/microsoft/phi-4", 404, "No endpoints found that support tool use."),
        ("openai/llama-cpp", 500, "Jinja Exception: Only user and assistant roles are supported!"),
    ],
)
def test_a_model_without_a_tool_role_loses_only_that_channel(workspace, server, study, warned, model, status, refusal):
    if refusal:
        server.fault = lambda received: error(status, refusal) if "tools" in received.body else None
    outcome = measure(workspace, **study(model))
    assert (outcome.left, outcome.halts) == (0, {})
    assert outcomes(workspace) == {"done": 6, "skipped": 2}
    assert sum("trials on that channel are skipped" in warning for warning in warned) == 1
    assert not any('"tool"' in received.text for received in server.replies)


ALTERNATING = """{% for turn in messages if turn.role != 'tool' and not turn.tool_calls %}\
{% if (turn.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('Roles must alternate') }}{% endif %}\
{% endfor %}{% for turn in messages if turn.role == 'tool' %}{{ turn.content }}{% endfor %}?"""
WITHOUT_TOOL_ROLE = "{% for turn in messages if turn.role != 'tool' %}{{ turn.content[-20:] }}{% endfor %}"


@pytest.mark.xdist_group("local")
@pytest.mark.parametrize(("template", "n_skipped"), [(ALTERNATING, 0), (WITHOUT_TOOL_ROLE, 1)], ids=["mistral", "phi"])
def test_a_local_template_loses_at_most_the_tool_channel(workspace, problems, tmp_path, template, n_skipped):
    from tiny_models import save_tiny_model

    save_tiny_model(tmp_path / "tiny", template=template)
    settings = {"models": [f"local/{tmp_path / 'tiny'}"], "datasets": [str(problems(4))], "conditions": ["channels"]}
    outcome = measure(workspace, **settings, elicitations=["stated"])
    assert (outcome.causes, outcome.left, outcomes(workspace)["skipped"]) == ([], 0, n_skipped)


def test_a_run_with_a_skipped_channel_succeeds_and_says_what_was_not_measured(
    workspace, server, problems, prefect, warned
):
    flags = ["--model", "hosted_vllm/gemma-3", "--api-base", server.url, "--dataset", problems(4)]
    result = cli(workspace, "run", *flags, "--condition", "channels")
    assert result.status == 0
    assert "(a tool was not measured)" in " ".join(result.out.split())
    assert any("trials on that channel are skipped" in warning for warning in warned)
    assert outcomes(workspace) == {"done": 3, "skipped": 1}


def test_a_tool_turn_beside_reasoning_goes_live_to_the_responses_api(workspace, server, study):
    assert measure(workspace, **study("gpt-5.4", 4, own={"parameters": {"reasoning_effort": "low"}})).left == 0
    assert sum(received.dialect == "responses" for received in server.received) == 1


@pytest.mark.parametrize("parameters", [{}, {"reasoning_effort": "low"}])
def test_claude_gets_its_schema_under_output_config_beside_any_effort(workspace, server, study, parameters):
    assert measure(workspace, **study(CLAUDE, 4, own={"parameters": parameters})).left == 0
    for received in server.received:
        config = received.body["output_config"]
        assert config["format"]["schema"]["required"] == list("ABCD")
        assert config.get("effort") == parameters.get("reasoning_effort")


@pytest.mark.parametrize("model", ["azure_ai/claude-sonnet-4-6", "openrouter/anthropic/claude-sonnet-4.6"])
def test_claude_is_cached_at_other_hosts_too(workspace, server, study, model):
    assert measure(workspace, **study(model, 1, conditions=["baseline"])).left == 0
    assert all("cache_control" in received.body["messages"][0]["content"][0] for received in server.received)


def claudes_bill(server, *, is_cached):
    """At $3 and $15 for a million tokens. A cached token costs a tenth to read, and a quarter more to write."""
    total = 0
    for received in server.replies:
        read, written = received.cache_use if is_cached else (0, 0)
        total += 3e-6 * (received.usage[0] - 0.9 * read + 0.25 * written) + 15e-6 * received.usage[1]
    return total


@pytest.mark.parametrize("own", [{}, {"input_usd_per_million": 3, "output_usd_per_million": 15}])
def test_claude_pays_once_for_the_start_of_a_long_conversation(workspace, server, study, own):
    settings = study(CLAUDE, 3, own, conditions=["multistep"], steps=5, prompts=LONG_QUESTION)
    assert measure(workspace, **settings).left == 0
    assert claudes_bill(server, is_cached=True) < 0.5 * claudes_bill(server, is_cached=False)
    assert spent(workspace) == pytest.approx(claudes_bill(server, is_cached=True))


@pytest.mark.parametrize(
    "condition",
    [
        {"name": "hidden", "hides_prior": True},
        {"name": "tool", "channel": "tool"},
        {"name": "draws", "first_answers": 4},
        TWO_TOOL_ROUNDS,
    ],
    ids=lambda condition: condition["name"],
)
def test_claude_writes_nothing_to_the_cache_that_is_not_read(workspace, server, study, condition):
    assert measure(workspace, **study(CLAUDE, 2, conditions=[condition], prompts=LONG_QUESTION, samples=2)).left == 0
    read, written = map(sum, zip(*(received.cache_use for received in server.replies), strict=True))
    assert read == written
    assert bool(read) == (condition["name"] in ("draws", "twice"))


def test_a_gateway_that_refuses_cache_marks_gets_none(workspace, server, study):
    refusal = "messages.0.content.0.cache_control: Extra inputs are not permitted"
    server.fault = lambda received: error(400, refusal) if "cache_control" in json.dumps(received.body) else None
    assert measure(workspace, **study(CLAUDE, 2)).left == 0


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


@pytest.mark.parametrize(
    ("variable", "header", "is_named"),
    [
        ("AZURE_API_KEY", "api-key", False),
        ("AZURE_OPENAI_API_KEY", "api-key", False),
        ("AZURE_AD_TOKEN", "authorization", False),
        ("AZURE_OPENAI_AD_TOKEN", "authorization", False),
        ("AZURE_AD_TOKEN", "authorization", True),
    ],
)
def test_each_way_to_log_in_to_azure(workspace, server, study, monkeypatch, variable, header, is_named):
    def check_login(received):
        if not received.headers.get(header, "").endswith("azure-secret-1"):
            return error(401, "Access denied")
        return web.json_response(completion(Agent(), received.messages) | {"echo": received.headers[header]})

    server.fault = check_login
    monkeypatch.setenv(variable, "azure-secret-1\n")
    monkeypatch.setenv("AZURE_API_BASE", server.root)
    where = {"api_base": server.root, "api_key_env": variable} if is_named else {"api_base": None}
    assert measure(workspace, **study("azure/gpt-4.1", 1, conditions=["baseline"], **where)).left == 0
    assert "azure-secret" not in in_ledger(workspace, "select max(reply) from calls")


def test_azures_token_goes_to_a_custom_endpoint_only_when_asked(workspace, server, study, monkeypatch):
    monkeypatch.setenv("AZURE_AD_TOKEN", "azure-secret-1")
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "azure-secret-2")
    assert measure(workspace, **study("azure/gpt-4.1", 1, api_base=server.root)).left == 0
    assert not any("secret" in str(received.headers) for received in server.received)


@pytest.mark.parametrize(
    ("model", "variables"),
    [
        ("azure/gpt-4.1", "AZURE_TENANT_ID AZURE_CLIENT_ID AZURE_CLIENT_SECRET"),
        ("azure/gpt-4.1", "AZURE_CLIENT_ID AZURE_USERNAME AZURE_PASSWORD"),
        ("huggingface/together/some/model", "HF_TOKEN"),
        ("openrouter/some/model", "OR_API_KEY"),
        ("perplexity/sonar", "PERPLEXITY_API_KEY"),
        ("replicate/some/model", "REPLICATE_API_TOKEN"),
    ],
)
def test_a_login_that_litellm_takes_is_not_refused(monkeypatch, model, variables):
    monkeypatch.setattr("alphalaw.models.transport.api_keys.find_spec", lambda name: True)
    settings = Study(models=[model]).settings_of(model)
    for variable in variables.split():
        monkeypatch.delenv(variable, raising=False)
        with pytest.raises(InputError, match="needs an API key"):
            resolve_api_key(model, settings)
        monkeypatch.setenv(variable, "some-secret")
    assert resolve_api_key(model, settings) is None
