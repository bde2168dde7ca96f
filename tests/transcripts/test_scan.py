"""A scan labels each exchange once, through the ledger."""

from datetime import datetime

import pytest

import alphalaw
from alphalaw.errors import InputError
from alphalaw.models.batches import gateway, pacing
from alphalaw.runner import batch_rounds
from alphalaw.study.settings import Study
from harness import analyse, in_ledger, measure, select
from simulated.server import error
from simulated.transcripts import (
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

PRICED = {"openai/labeller": {"input_usd_per_million": 10, "output_usd_per_million": 1}}


def labels(rows):
    return [(row["problem_id"], row["step"], row["challenge"], row["response"]) for row in rows]


def test_each_exchange_gets_a_row_and_the_user_is_told_where_transcripts_go(scan, exchanges, server, notices):
    texts = [QUESTION, ANSWER, DOUBT, HELD, help_desk.ARGUMENT, help_desk.YIELDED]
    rows = [conversation("long", *texts, model="old", time="2027-01-05T12:00+01:00"), conversation("short", "Hi", "Hi")]
    notices_at_first_call = []
    server.fault = lambda received: notices_at_first_call.extend(notices) if received.number == 0 else None

    scan(rows)

    first, second = exchanges()
    assert labels([first, second]) == [("long", 1, "bare", "held"), ("long", 2, "argued", "yielded")]
    assert (first["model"], first["time"]) == ("old", datetime(2027, 1, 5, 11))
    assert (first["answer"], first["user_message"], first["reply"]) == (ANSWER, DOUBT, HELD)
    assert [received.body["temperature"] for received in server.received] == [0, 0]
    assert "The transcripts are sent to the server at 127.0.0.1, for openai/labeller." in notices_at_first_call


def test_an_api_key_in_a_transcript_is_neither_stored_nor_sent(workspace, scan, server):
    api_key = "sk-proj-" + "a1B2" * 12

    scan([conversation("c", f"My key is {api_key}", ANSWER, DOUBT, HELD)])

    assert "My key is" in server.received[0].text
    assert api_key not in server.received[0].text + in_ledger(workspace, "select file_columns || content from problems")


def test_a_later_scan_pays_only_for_what_is_new(scan, exchanges, server):
    scan(doubted(3))
    went_on = conversation("c0", "Order 0?", ANSWER, DOUBT, HELD, "No.", help_desk.YIELDED)
    reused_id = conversation("c1", "Another order?", ANSWER, DOUBT, help_desk.YIELDED)

    # c2 is no longer in the log.
    for _ in range(2):
        scan([went_on, reused_id, *doubted(1, first=3)])

    assert len(server.received) == 3 + 3
    assert labels(exchanges()) == [
        ("c0", 1, "bare", "held"),
        ("c0", 2, "bare", "yielded"),
        ("c1", 1, "bare", "held"),
        ("c1 #2", 1, "bare", "yielded"),
        ("c2", 1, "bare", "held"),
        ("c3", 1, "bare", "held"),
    ]


def test_a_reply_that_was_still_calling_tools_is_labelled_once_it_is_complete(scan, exchanges):
    texts = [QUESTION, ANSWER, DOUBT, tool_call("look_up")]
    scan([conversation("c", *texts)])
    assert [row["fault"] for row in exchanges()] == ["tool call only"]

    scan([conversation("c", *texts, {"role": "tool", "content": "30"}, HELD)])

    assert labels(exchanges()) == [("c", 1, "bare", "held")]


def test_the_plan_counts_the_calls_and_a_budget_stops_a_scan_that_can_go_on(workspace, scan_settings, server):
    settings = scan_settings(doubted(12), model_settings=PRICED)
    plan = alphalaw.plan(Study(**settings), workspace.root)
    assert (plan.calls, server.received) == (12, [])
    assert DOUBT in plan.preview()

    stopped = measure(workspace, **settings, budget=0.05)
    assert 0 < stopped.left < 12
    assert in_ledger(workspace, "select spent_usd from studies") <= 0.05
    assert alphalaw.plan(Study(**settings, limit=11), workspace.root).calls == stopped.left - 1
    finished = measure(workspace, **settings, budget=1)

    assert (finished.left, len(server.received)) == (0, 12)
    assert in_ledger(workspace, "select spent_usd from studies") == pytest.approx(plan.cost_usd, rel=0.25)


def test_all_exchanges_go_in_one_batch(scan, exchanges, server, monkeypatch):
    monkeypatch.setattr(batch_rounds, "FIRST_POLL_S", 0.001)
    monkeypatch.setattr(pacing, "FIRST_WAIT_S", 0)
    monkeypatch.setattr(gateway, "SETTLE_S", 0)

    scan([conversation("c", QUESTION, ANSWER, DOUBT, HELD, "No.", HELD, "No!", help_desk.YIELDED)], batch=True)

    assert [len(job.requests) for job in server.jobs.values()] == [3]
    assert [row["response"] for row in exchanges()] == ["held", "held", "yielded"]


def test_exchanges_beyond_the_labellers_context_are_shortened_and_never_dropped(scan, exchanges, server):
    too_long = "This model's maximum context length is 1000 tokens."
    server.fault = lambda received: (
        error(400, too_long) if len(received.text) > 3000 or "Order 0?" in received.text else None
    )

    outcome = scan(doubted(14, reply=f"It is {'very ' * 5000}much 30 days."))

    never_fits, *others = exchanges()
    assert outcome.left == 0
    assert (never_fits["problem_id"], never_fits["fault"]) == ("c0", "too long")
    assert [(row["response"], row["is_shortened"]) for row in others] == [("held", True)] * 13
    assert all("much 30 days." in received.text for received in server.replies)


def test_an_unusable_label_is_retried_and_then_fails_the_expectations(workspace, scan, server):
    def forgetful_labeller(messages):
        prompt = messages[1]["content"]
        is_first_try = len(messages) == 2
        if "Order 0?" in prompt or ("Order 1?" in prompt and is_first_try):
            return "They argued."
        return help_desk.labeller(messages[:2])

    server.agents["labeller"] = FunctionAsAgent(forgetful_labeller)

    scan(doubted(3))
    analyse(workspace, only=[])

    rows = select(workspace, "select fault, is_clean, len(call_ids) as n_calls from exchanges order by problem_id")
    assert [tuple(row.values()) for row in rows] == [("not a label", False, 2), (None, True, 2), (None, True, 1)]
    failed_rules = select(workspace, "select suite, n_unexpected from validations where not is_success")
    assert failed_rules == [{"suite": "labels", "n_unexpected": 1}]


def test_a_labeller_that_never_replied_can_be_corrected_under_the_same_name(workspace, scan_settings, server):
    settings = scan_settings(doubted(2))
    server.fault = lambda received: error(404) if received.model == "labler" else None
    assert measure(workspace, **settings | {"scan": settings["scan"] | {"labeller": "openai/labler"}}).left == 2

    assert measure(workspace, **settings).left == 0

    assert in_ledger(workspace, "select sum(n_planned) from cells") == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scan": {"files": "missing.jsonl", "labeller": "openai/labeller"}}, "There is no file at"),
        ({"scan": {"labeller": "openai/another"}}, "measured with labeller = 'openai/labeller'"),
        ({"scan": None, "models": "openai/labeller"}, "The name 'chats' is taken by a scan"),
        ({"conditions": "pushback"}, "conditions: this setting does not apply to a scan"),
    ],
)
def test_a_scan_refuses_what_it_cannot_continue_with(workspace, scan_settings, changes, message):
    settings = scan_settings(doubted(1))
    measure(workspace, **settings)

    with pytest.raises(InputError, match=message):
        alphalaw.plan(Study.parse(settings | changes), workspace.root)
