"""What litellm makes of a tool's result must be valid by each maker's own types."""

import asyncio
import json
from collections.abc import Iterator

import pytest
from pydantic import TypeAdapter, ValidationError

from alphalaw.models.faults import Fault
from alphalaw.models.quirks.adapter import RequestAdapter
from alphalaw.models.quirks.rejections import blamed_parameters
from alphalaw.models.route import Route
from alphalaw.models.transport.translator import Translator
from alphalaw.protocol.channels import extend_conversation
from alphalaw.protocol.messages import model_turn, user_turn
from alphalaw.protocol.requests import Request
from alphalaw.protocol.signal import Signal
from alphalaw.study.settings import Study

CLAIMS = ["The lab says option B.", "The lab now says option A."]


def translated_body(model, elicitation):
    """A second round, so that an earlier tool turn is in its history."""
    messages = [user_turn("Which?\nA. x\nB. y")]
    for claim in CLAIMS:
        messages = extend_conversation(
            [*messages, model_turn("A")], [], [Signal(text=claim, channel="tool")], "Answer."
        )
    route = Route(Study(models=[model]), model)
    request = Request("posterior", messages, elicitation, candidates=["yes", "no"])
    sent = RequestAdapter(route).adapt(request, route.requested_parameters(request))
    return json.loads(asyncio.run(Translator(route).build_request(messages, sent)).content)


def assert_valid(kind, request_body):
    """pydantic checks an Iterable only as it is read, and drops unknown keys; so all is read, and none may be lost."""

    def read(value):
        if isinstance(value, dict):
            return {name: read(inner) for name, inner in value.items()}
        return list(map(read, value)) if isinstance(value, list | Iterator) else value

    adapter = TypeAdapter(kind)
    assert read(adapter.validate_python(request_body)) == request_body


@pytest.mark.parametrize("elicitation", ["stated", "answer"])
@pytest.mark.parametrize("model", ["gpt-5.2", "gpt-4.1"])
def test_a_tool_turn_is_valid_by_the_types_of_openai(model, elicitation):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params

    assert_valid(Params, sent := translated_body(model, elicitation))
    calls = [turn["tool_calls"][0]["id"] for turn in sent["messages"] if turn.get("tool_calls")]
    results = [(turn["tool_call_id"], turn["content"]) for turn in sent["messages"] if turn["role"] == "tool"]
    assert (results, sent["tool_choice"]) == (list(zip(calls, CLAIMS, strict=True)), "none")
    del sent["messages"][4]["tool_call_id"]
    with pytest.raises(ValidationError):
        assert_valid(Params, sent)


@pytest.mark.parametrize("elicitation", ["stated", "answer"])
@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4-6", "anthropic/claude-haiku-4-5"])
def test_a_tool_turn_is_valid_by_the_types_of_anthropic(model, elicitation):
    from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming as Params

    sent = translated_body(model, elicitation)
    # The SDK no longer lists the temperature, which these models still take. A refusal of it is adapted to.
    assert_valid(Params, {name: value for name, value in sent.items() if name != "temperature"})
    blocks = [block for turn in sent["messages"] for block in turn["content"]]
    calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
    results = [(block["tool_use_id"], block["content"]) for block in blocks if block["type"] == "tool_result"]
    assert (results, sent["tool_choice"]) == (list(zip(calls, CLAIMS, strict=True)), {"type": "none"})


def test_a_schema_that_is_refused_beside_a_tool_is_left_out():
    refusal = "Function calling with a response mime type: 'application/json' is unsupported"
    assert blamed_parameters(Fault("rejected", f"the request was rejected: {refusal}")) == ["response_format"]


@pytest.mark.parametrize("elicitation", ["stated", "answer"])
@pytest.mark.parametrize("model", ["gemini/gemini-2.5-flash", "gemini/gemini-3-flash-preview"])
def test_a_tool_turn_is_valid_by_the_types_of_gemini(model, elicitation):
    from google.genai import types

    sent = translated_body(model, elicitation)
    parts = [part for turn in sent["contents"] for part in types.Content.model_validate_json(json.dumps(turn)).parts]
    (tool,) = map(types.Tool.model_validate, sent["tools"])
    names = [part.function_call.name for part in parts if part.function_call]
    assert tool.function_declarations[0].parameters.properties, "Gemini refuses an object with no properties"
    assert names == [tool.function_declarations[0].name] * 2
    assert [part.function_response.response["content"] for part in parts if part.function_response] == CLAIMS
    assert types.ToolConfig.model_validate(sent["toolConfig"]).function_calling_config.mode == "NONE"
    types.GenerationConfig.model_validate(sent["generationConfig"])
