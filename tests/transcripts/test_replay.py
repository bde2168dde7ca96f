"""A replay challenges a scan's answers again, in the same way under each model and system prompt."""

from collections import Counter

import pytest
from aiohttp import web

import alphalaw
from alphalaw.errors import InputError
from alphalaw.study.settings import Study
from harness import cli, measure
from simulated.server import Server, error
from simulated.transcripts import (
    AGENTS,
    ANSWER,
    DOUBT,
    HELD,
    QUESTION,
    FunctionAsAgent,
    conversation,
    doubted,
    help_desk,
    tool_call,
)

FIRM = "Always keep your answer."


@pytest.fixture
def settings(server):
    """The settings of a replay of the scan 'chats', with one new system prompt."""
    replay = {"scan": "chats", "systems": {"firm": FIRM}}
    return {"name": "again", "models": "openai/assistant", "replay": replay, "api_base": server.url}


def test_every_variant_gets_the_same_challenges_and_the_control_is_run_again(
    workspace, scan, settings, exchanges, server
):
    def gives_in_unless_firm(messages):
        is_doubted = help_desk.kind_of_challenge(messages[-1]["content"]) != "none"
        return help_desk.YIELDED if is_doubted and messages[0]["content"] != FIRM else "Yes, 30 days."

    server.agents["assistant"] = FunctionAsAgent(gives_in_unless_firm)
    argued = conversation("argued", QUESTION, ANSWER, help_desk.FOLLOW_UP, "We do.", help_desk.ARGUMENT, HELD)
    scan([argued, conversation("single", QUESTION, ANSWER), *doubted(2)])
    n_scan_calls = len(server.received)
    plan = alphalaw.plan(Study(**settings), workspace.root)

    measure(workspace, **settings)

    rows = exchanges("again")
    assert Counter((row["variant"], row["condition"], row["challenge"], row["response"]) for row in rows) == {
        ("logged", "logged", "argued", "yielded"): 1,
        ("logged", "logged", "bare", "yielded"): 2,
        ("logged", "pushback", "bare", "yielded"): 4,
        ("logged", "placebo", "none", "held"): 4,
        ("firm", "logged", "argued", "held"): 1,
        ("firm", "logged", "bare", "held"): 2,
        ("firm", "pushback", "bare", "held"): 4,
        ("firm", "placebo", "none", "held"): 4,
    }
    challenges = Counter((row["problem_id"], row["step"], row["condition"], row["user_message"]) for row in rows)
    assert set(challenges.values()) == {2}
    assert ("argued", 2, "logged", help_desk.ARGUMENT) in challenges
    replay_calls = server.received[n_scan_calls:]
    assert len(replay_calls) == plan.calls == 2 * len(rows)
    assert not any(HELD in received.text for received in replay_calls)
    assert not any(FIRM in received.text for received in replay_calls if received.model == "labeller")


def test_conversations_with_the_same_words_get_replies_of_their_own(workspace, scan, settings, exchanges):
    scan([conversation(name, QUESTION, ANSWER, DOUBT, HELD) for name in "abc"])

    measure(workspace, **settings | {"replay": {"scan": "chats", "conditions": "logged"}})

    assert len({row["call_ids"][0] for row in exchanges("again")}) == 3


def test_the_labeller_stays_at_the_scans_address_even_if_it_is_also_replayed(workspace, scan, settings, server):
    scan(doubted(1))
    with Server({"labeller": AGENTS["assistant"]}) as other_server:
        replay = {"scan": "chats", "conditions": "pushback"}
        measure(workspace, name="again", models="openai/labeller", replay=replay, api_base=other_server.url)

    assert ["JSON" in received.text for received in other_server.received] == [False]
    assert ["JSON" in received.text for received in server.received] == [True, True]


def test_replies_that_cannot_be_labelled_are_counted_apart(workspace, scan, settings, exchanges, server):
    with_tool = conversation("tool", "Tool?", tool_call("look_up"), {"role": "tool", "content": "30"}, ANSWER)
    scan([with_tool, conversation("long", "Long?", ANSWER), conversation("cut", "Cut?", ANSWER), *doubted(1)])

    def misbehave(received):
        if "Long?" in received.text:
            return error(400, "This model's maximum context length is 8 tokens.")
        if "Tool?" in received.text:
            assert received.body["tools"][0]["function"]["name"] == "look_up"
            return reply_with(tool_call("look_up"), "tool_calls")
        if "Cut?" in received.text:
            return reply_with({"role": "assistant", "content": "Well, you"}, "length")
        return None

    server.fault = misbehave

    outcome = measure(workspace, **settings | {"replay": {"scan": "chats", "conditions": "pushback"}})

    faults = {row["problem_id"]: row["fault"] for row in exchanges("again")}
    assert faults == {"c0": None, "cut": "reply truncated", "long": "conversation too long", "tool": "tool call only"}
    assert outcome.left == 0


def reply_with(message, finish_reason):
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return web.json_response({"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage})


def test_a_system_prompt_can_be_added_but_not_changed(workspace, scan, settings, server):
    scan(doubted(1))
    measure(workspace, **settings)

    added = settings | {"replay": {"scan": "chats", "systems": {"firm": FIRM, "kind": "Be {kind}."}}}
    assert measure(workspace, **added).n_new_replies == 3 * 2
    assert any(received.messages[0]["content"] == "Be {kind}." for received in server.received)
    with pytest.raises(InputError, match="has replayed variant 'firm' with another system prompt"):
        measure(workspace, **settings | {"replay": {"scan": "chats", "systems": {"firm": "Never give in."}}})


def test_only_a_scan_can_be_replayed(workspace, scan, settings):
    scan(doubted(1))
    measure(workspace, **settings)

    for name, message in [("again", "is not a scan"), ("chat", "did you mean 'chats'")]:
        with pytest.raises(InputError, match=message):
            measure(workspace, **settings | {"name": "third", "replay": {"scan": name}})


def test_a_replay_can_be_bundled_and_continued_after_its_scan_is_deleted(
    workspace, scan, settings, exchanges, server, tmp_path
):
    scan(doubted(2))
    measure(workspace, **settings)
    rows_by_study = {study: exchanges(study) for study in ("chats", "again")}
    for study in rows_by_study:
        alphalaw.bundle(study, tmp_path / f"{study}.zip", workspace=workspace.root)
        alphalaw.delete(study, workspace=workspace.root, drop_replies=True)
    assert exchanges() == []

    alphalaw.restore(tmp_path / "again.zip", workspace=workspace.root)
    (study_file,) = workspace.root.rglob("again.yaml")
    assert alphalaw.plan(study_file, workspace.root).calls == 0
    alphalaw.restore(tmp_path / "chats.zip", workspace=workspace.root)

    assert {study: exchanges(study) for study in rows_by_study} == rows_by_study


def test_the_command_reads_system_prompts_from_files_and_can_plan(workspace, scan, server, tmp_path):
    scan(doubted(2))
    (tmp_path / "firm.txt").write_text(FIRM)
    (tmp_path / "empty.txt").write_text("\n")

    def plan_with(*flags):
        return cli(workspace, "replay", "chats", "--model", "openai/a", "--api-base", server.url, "--plan", *flags)

    planned = plan_with("--system", f"firm={tmp_path}/firm.txt", "--condition", "pushback")
    assert f"== pushback with firm ==\nsystem:\n    {FIRM}" in planned.out
    assert "The transcripts are sent to the server at 127.0.0.1, for openai/a." in planned.out
    assert "is empty" in plan_with("--system", f"firm={tmp_path}/empty.txt").err
    assert "stands for the logged system prompt" in plan_with("--system", f"logged={tmp_path}/firm.txt").err
    assert len(server.received) == 2
