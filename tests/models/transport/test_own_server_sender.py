"""Calls that are posted directly to a user's own server must be just like those that litellm sends."""

import asyncio
import re

import pytest
from aiohttp import web

from alphalaw.models.fault_classifier import classify_error, find_reply_fault
from alphalaw.models.route import Route
from alphalaw.models.transport import senders
from alphalaw.protocol.replies import choices
from alphalaw.study.settings import Study
from simulated.agent import Agent
from simulated.server import completion, error

QUESTION = [{"role": "user", "content": "Item 1: é?\nA. right\nB. wrong\nGive the letter only."}]
SENT = {"max_tokens": 16, "temperature": 0.5, "seed": 1, "logprobs": True, "top_logprobs": 2}


def reply(message=None, **choice):
    made = completion(Agent(), QUESTION)
    made["choices"][0] |= choice
    made["choices"][0]["message"] |= message or {}
    return web.json_response(made)


RESPONSES = {
    "ordinary": reply,
    "cut off": lambda: reply(finish_reason="max_tokens"),
    "broken off": lambda: reply(finish_reason="abort"),
    "thinking": lambda: reply({"content": "<think>B?</think>A"}),
    "separate thinking": lambda: reply({"content": None, "reasoning": "B?"}),
    "refused": lambda: reply({"content": None, "refusal": "No."}),
    "in parts": lambda: reply({"content": [{"type": "text", "text": "A"}, {"type": "text", "text": "."}]}),
    "parallel logprobs": lambda: reply(logprobs={"tokens": ["A"], "top_logprobs": [{"A": -0.1, "B": -2.4}]}),
    "no choices": lambda: web.json_response({"id": "1"}),
    "an error with status 200": lambda: web.json_response({"error": {"message": "overloaded", "code": 502}}),
    "a web page": lambda: web.Response(text="<html>Sign in</html>", content_type="text/html"),
    "bad compression": lambda: web.Response(body=b"plain", headers={"content-encoding": "gzip"}),
    "rate limit": lambda: error(429, headers={"retry-after": "7"}),
    "long prompt": lambda: error(400, "This model's maximum context length is 10 tokens"),
    "bad parameter": lambda: error(400, "Unsupported value", param="seed"),
    "cap spent": lambda: error(
        400, "Could not finish the message because max_tokens or model output limit was reached"
    ),
    "bad key": lambda: error(401),
    "server error": lambda: error(503),
    "reset": lambda: "reset",
    "timeout": lambda: "hang",
}


def as_read(reply):
    read = [(c.text, c.finish_reason, c.is_refused, c.has_separate_thinking, c.positions()) for c in choices(reply)]
    return read, find_reply_fault(reply, QUESTION), reply["usage"]


def lower_case(headers):
    """Without the SDK's note of the timeout, which is the same for all of a study's calls but not of a test's."""
    return {name.lower(): value for name, value in headers.items() if not name.endswith("read-timeout")}


def outcomes(server, sender_class, responses, model="openai/x", sent=SENT, timeout_s=60):
    """What is made of an ordinary reply and then of each response."""
    route = Route(Study(models=[model], api_base=server.url), model)

    async def send_all():
        sender, results = sender_class(route, "a-key-of-ours"), []
        for response in (reply, *responses):
            server.fault = lambda _, response=response: response()
            try:
                results.append(as_read(await sender.send(QUESTION, sent, timeout_s if results else 60)))
            except Exception as raised:
                fault = classify_error(raised)
                results.append(vars(fault) | {"cause": re.sub(r"127\.0\.0\.1:\d+", "", fault.cause)})
        await sender.close()
        return results

    return asyncio.run(send_all())


@pytest.fixture
def through_litellm(monkeypatch):
    """The calls that litellm has sent."""
    calls, complete = [], senders.complete
    monkeypatch.setattr(senders, "complete", lambda **request: calls.append(request) or complete(**request))
    return calls


@pytest.mark.parametrize("name", RESPONSES)
def test_a_direct_call_is_sent_and_read_as_litellm_would(server, through_litellm, monkeypatch, name):
    monkeypatch.setenv("OPENAI_ORGANIZATION", "our-team")
    timeout_s = 0.5 if name == "timeout" else 60
    direct = outcomes(server, senders.OwnServerSender, [RESPONSES[name]], timeout_s=timeout_s)
    assert (len(through_litellm), len(server.received)) == (1, 2)
    assert direct == outcomes(server, senders.Sender, [RESPONSES[name]], timeout_s=timeout_s)
    ours, theirs = server.received[1], server.received[3]
    assert ours.body == theirs.body
    assert lower_case(ours.headers) == lower_case(theirs.headers)
    assert lower_case(ours.headers)["openai-organization"] == "our-team"


@pytest.mark.parametrize(
    ("model", "more"),
    [("openai/o3", {}), ("openai/responses/x", {}), ("openai/x", {"extra_headers": {"x-title": "ours"}})],
)
def test_a_request_that_litellm_changes_always_goes_through_litellm(server, through_litellm, model, more):
    outcomes(server, senders.OwnServerSender, [reply], model, {"max_tokens": 16} | more)
    assert len(through_litellm) == 2
