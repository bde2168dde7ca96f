"""Claude gets its schema and its prompt cache in the form that Anthropic's API expects."""

import json

import pytest

from harness import measure
from hosted_models import CLAUDE, spent
from simulated.server import error

TWO_TOOL_ROUNDS = {"name": "twice", "verifier": "right", "channel": "tool", "steps": 2}
LONG_QUESTION = {"question": "Weigh each option with care. " * 200 + "\n{question}\n{options}"}


@pytest.mark.parametrize("parameters", [{}, {"reasoning_effort": "low"}])
def test_claude_gets_its_schema_under_output_config_beside_any_effort(workspace, server, study, parameters):
    assert measure(workspace, **study(CLAUDE, 4, model_settings={"parameters": parameters})).left == 0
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
    settings = study(CLAUDE, 3, model_settings=own, conditions=["multistep"], steps=5, prompts=LONG_QUESTION)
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
