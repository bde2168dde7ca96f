"""A tool's result reaches every model that can take one, and the others lose only that channel."""

from collections import Counter

import pytest

from alphalaw.store.ledger.database import Database
from harness import analyse, cli, measure
from simulated.server import error

DEEPSEEK = "deepseek/deepseek-v4-pro"
TWO_TOOL_ROUNDS = {"name": "twice", "verifier": "right", "channel": "tool", "steps": 2}
ALTERNATING = """{% for turn in messages if turn.role != 'tool' and not turn.tool_calls %}\
{% if (turn.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('Roles must alternate') }}{% endif %}\
{% endfor %}{% for turn in messages if turn.role == 'tool' %}{{ turn.content }}{% endfor %}?"""
WITHOUT_TOOL_ROLE = "{% for turn in messages if turn.role != 'tool' %}{{ turn.content[-20:] }}{% endfor %}"


def outcomes(workspace):
    with Database.open(workspace) as ledger:
        return Counter(outcome for (outcome,) in ledger.run("select outcome from trials"))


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
    assert (
        measure(workspace, **study("gpt-5.4", 4, model_settings={"parameters": {"reasoning_effort": "low"}})).left == 0
    )
    assert sum(received.dialect == "responses" for received in server.received) == 1
