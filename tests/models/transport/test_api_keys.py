"""API keys and secret headers go only where they should, and are never stored."""

import json

import pytest
from aiohttp import web

from alphalaw.errors import InputError
from alphalaw.models.pricing.accountant import redact_reply
from alphalaw.models.transport.api_keys import resolve_api_key
from alphalaw.study.settings import Study
from harness import in_ledger, measure
from hosted_models import ONE_OF_EACH_FORMAT
from simulated.agent import Agent
from simulated.server import changed, completion, error


@pytest.mark.parametrize("model", ONE_OF_EACH_FORMAT)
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


@pytest.mark.parametrize("model", ONE_OF_EACH_FORMAT)
def test_headers_come_from_the_environment_and_are_never_stored(run, workspace, server, monkeypatch, model):
    def echo(received):
        if "Item 1:" in received.text:
            return error(400, f"flagged {received.headers['helicone-auth'].split()[1]}")
        return changed(received, echo=received.headers) if received.dialect == "openai" else None

    model_settings = {"headers_env": {"Helicone-Auth": "GATE"}}
    with pytest.raises(InputError, match="Set GATE in the environment"):
        run(model, model_settings=model_settings)
    assert not server.received
    monkeypatch.setenv("GATE", "Bearer gate-secret\n")
    server.fault = echo
    assert run(model, 3, model_settings=model_settings, concurrency=1).left == 1
    assert [received.headers["helicone-auth"] for received in server.received] == ["Bearer gate-secret"] * 5
    assert "flagged [key]" in in_ledger(workspace, "select cause from failures")
    assert not any(b"gate-secret" in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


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
