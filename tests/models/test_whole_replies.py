"""What counts as a model's whole reply, and the room that it gets: through real litellm against a loopback server."""

import json

import pytest
from aiohttp import web

from alphalaw.models import gateway
from alphalaw.models.pricing import accountant
from alphalaw.models.transport import senders
from alphalaw.protocol.replies import mark_if_truncated
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.migrations import format_3_replies
from harness import in_ledger, measure, select
from loading import load
from simulated.agent import Agent
from simulated.server import changed, completion, error

BLANKS = {
    "no choices": {"id": "1", "choices": []},
    "no content and no usage": {
        "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": ""}}]
    },
}


@pytest.fixture
def run(workspace, server, problems, monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_BACK_OFF_S", 0.001)
    monkeypatch.setattr(gateway, "POLL_S", 0.001)
    monkeypatch.setenv("OLLAMA_API_BASE", server.root)

    def with_settings(model="openai/x", n=1, own=None, n_open=0, **settings):
        study = {"name": "s", "models": [model], "datasets": [str(problems(n, n_open=n_open))]}
        study |= {"api_base": server.root if "ollama" in model else server.url, "conditions": ["baseline"]}
        return measure(workspace, **study | {"model_settings": {model: own or {}}} | settings)

    return with_settings


def reasons(workspace):
    load(workspace)
    return [row["fallback_reason"] for row in select(workspace, "from revisions order by problem_id")]


def using(received, tokens, **choice):
    return changed(received, {"prompt_tokens": 50, "completion_tokens": tokens, "total_tokens": 50 + tokens}, **choice)


def at_the_cap(received):
    return using(received, received.body["max_tokens"])


def thinking_for(tokens):
    """A model that litellm does not list, and that answers only after so many tokens of thought."""

    def reply(received):
        if (cap := received.body["max_tokens"]) > tokens:
            return None
        return using(received, cap, finish_reason="length", message={"content": "<think>Let me see"}, logprobs=None)

    return reply


def test_a_reply_that_used_its_whole_cap_is_cut_off_even_if_it_says_stop(run, workspace, server):
    server.fault = at_the_cap
    run()
    assert reasons(workspace) == ["truncated"]


def test_a_letter_that_fills_a_tiny_cap_is_whole(run, workspace, server):
    server.fault = at_the_cap
    run(own={"max_tokens": 1}, elicitations=["logprobs"])
    assert (reasons(workspace), in_ledger(workspace, "select max(finish_reason) from calls")) == ([None], "stop")


@pytest.mark.parametrize(("used", "is_cut_off"), [(299, False), (300, True), (900, False)])
def test_several_choices_are_cut_off_if_together_they_fill_every_cap(used, is_cut_off):
    reply = completion(Agent(), [{"role": "user", "content": "Item 1: ?\nA. right\nB. wrong\nAnswer:"}], n=3)
    reply["usage"] = {"prompt_tokens": 9, "completion_tokens": used, "total_tokens": 9 + used}
    mark_if_truncated(reply, {"max_completion_tokens": 100, "n": 3})
    assert [choice["finish_reason"] == "length" for choice in reply["choices"]] == [is_cut_off] * 3


@pytest.mark.parametrize("model", ["openai/x", "hosted_vllm/x"])
@pytest.mark.parametrize("blank", BLANKS)
def test_an_outage_that_answers_200_leaves_no_fallback(run, workspace, server, model, blank):
    server.fault = lambda received: web.json_response(BLANKS[blank])
    assert run(model, 2, attempts=2).left == 2
    assert "empty reply" in in_ledger(workspace, "select cause from failures")
    server.fault = lambda received: None
    assert run(model, 2).left == 0
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'done'") == 2


def test_replies_that_an_earlier_version_took_at_their_word_are_mended(run, workspace, server, monkeypatch):
    def outage(received):
        is_blank = "Item 0:" in received.text or "Item 5:" in received.text
        if is_blank or ("Item 2:" in received.text and len(received.messages) == 1):
            return web.json_response(BLANKS["no choices"])
        return at_the_cap(received) if "Item 3:" in received.text else None

    server.fault = outage
    with monkeypatch.context() as earlier:
        earlier.setattr(gateway, "find_reply_fault", lambda *_: None)
        earlier.setattr(accountant, "mark_if_truncated", lambda *_: False)
        assert run(n=5, n_open=1, samples=2).left == 0
    server.fault, n_before = lambda received: None, len(server.received)
    with Database.open(workspace) as ledger, ledger.writing():
        format_3_replies.repair_replies(ledger)
    assert in_ledger(workspace, "select count(*) from calls") == n_before
    assert run(n=5, n_open=1, samples=2).left == 0
    assert {received.text.partition("Item ")[2][0] for received in server.received[n_before:]} == {"0", "5"}
    assert reasons(workspace) == [None, None, None, "truncated", None, None]


@pytest.mark.parametrize("message", [{"refusal": "No."}, {"content": [{"type": "refusal", "refusal": "No."}]}])
def test_a_refusal_is_a_refusal(run, workspace, server, message):
    server.fault = lambda received: changed(received, message={"role": "assistant", "content": None} | message)
    run()
    assert reasons(workspace) == ["refused"]


@pytest.mark.parametrize("model", ["gpt-5.2", "hosted_vllm/x"])
def test_content_in_parts_is_one_text(run, workspace, server, model):
    def in_parts(received):
        text = Agent().reply(received.messages, None, 0)[0]
        parts = [{"type": "text", "text": part} for part in (text[:9], text[9:])]
        return changed(received, message={"content": [{"type": "thinking", "thinking": "{}"}, *parts]})

    server.fault = in_parts
    run(model, 2, concurrency=1)
    assert (reasons(workspace), len(server.received)) == ([None, None], 4)


@pytest.mark.parametrize(("elicitation", "thought", "cap"), [("stated", 3000, 8192), ("logprobs", 1000, 2048)])
def test_a_model_that_thinks_pays_twice_only_once(run, workspace, server, monkeypatch, elicitation, thought, cap):
    timeouts, send = {}, senders.OwnServerSender.send

    def timed(sender, messages, sent, timeout_s):
        timeouts[sent["max_tokens"]] = timeout_s
        return send(sender, messages, sent, timeout_s)

    monkeypatch.setattr(senders.OwnServerSender, "send", timed)
    server.fault = thinking_for(thought)
    settings = {"elicitations": [elicitation], "concurrency": 1, "timeout_s": 100}
    for name, n in (("s", 3), ("s", 4), ("later", 5)):
        assert run(n=n, name=name, **settings).left == 0
    assert [received.body["max_tokens"] for received in server.received[1:]] == [cap] * 10
    assert not any("keep it short" in received.text for received in server.received)
    assert in_ledger(workspace, "select count(*) from calls") == 11
    assert timeouts == {server.received[0].body["max_tokens"]: 100, cap: 100 * cap / 2048}


def test_a_cap_that_the_user_chose_is_not_raised(run, server):
    server.fault = thinking_for(300)
    run(own={"max_tokens": 100})
    assert [received.body["max_tokens"] for received in server.received] == [100, 400, 100, 400]


def test_a_raised_cap_gives_way_to_the_servers_context(run, workspace, server):
    too_long = "'max_tokens' is too large. This model's maximum context length is 5000 tokens"
    server.fault = lambda each: error(400, too_long) if each.body["max_tokens"] > 5000 else thinking_for(3000)(each)
    assert run().left == 0
    assert [received.body["max_tokens"] for received in server.replies] == [4096, 4096]


def test_ollama_gets_a_context_that_holds_the_conversation_and_may_drop_nothing(run, server):
    long = {"question": "{question}\n\n{options}\n\n" + "Take your time. " * 2000}
    run("ollama/x", prompts=long)
    for received in server.replies:
        assert received.body["options"]["num_ctx"] >= received.usage[0] + 1024 > 8192
        assert (received.body["truncate"], received.body["shift"]) == (False, False)
    run("ollama/x", name="own", own={"parameters": {"num_ctx": 5000}})
    assert [received.body["options"]["num_ctx"] for received in server.replies[2:]] == [5000, 5000]


@pytest.mark.parametrize(("context", "left"), [(2048, 1), (32768, 0)])
def test_ollamas_other_endpoint_is_caught_dropping_turns(run, workspace, server, context, left):
    def ollama(received):
        reply = json.loads(changed(received).body) | {"system_fingerprint": "fp_ollama"}
        read = min(reply["usage"]["prompt_tokens"], context)
        return web.json_response(reply | {"usage": {"prompt_tokens": read, "completion_tokens": 20}})

    server.fault = ollama
    assert run(prompts={"question": "{question}\n\n{options}\n\n" + "Take your time. " * 2000}).left == left
    assert in_ledger(workspace, "select count(*) from failures where cause like '%OLLAMA_CONTEXT_LENGTH%'") == left
