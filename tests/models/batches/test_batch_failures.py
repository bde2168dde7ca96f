"""A batch that fails, wholly or in part, loses nothing that it delivered."""

import json

import pytest

from harness import in_ledger, measure
from hosted_models import BATCH_MODELS, GEMINI, GPT, assert_each_call_paid_once, batch_sizes, spent
from simulated.server import error


@pytest.mark.parametrize("model", BATCH_MODELS)
@pytest.mark.parametrize("state", ["expired", "cancelled"])
def test_a_batch_that_ends_early_loses_nothing_that_it_delivered(workspace, server, study, model, state):
    server.ending = lambda job: (state, 2) if job.id == "job0" else ("completed", len(job.requests))
    outcome = measure(workspace, **study(model))
    if state == "cancelled":
        assert ("was cancelled" in str(outcome.halts[model]), len(server.jobs)) == (True, 1)
        outcome = measure(workspace, **study(model))
    assert outcome.left == 0
    # Gemini delivers nothing of such a batch, and does not say whether it bills it.
    lost = 3 if model == GEMINI else 1
    assert (len(server.submitted), in_ledger(workspace, "select count(*) from calls")) == (6 + lost, 6)
    assert in_ledger(workspace, "select count(*) from charges") == (3 if model == GEMINI else 0)


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_requests_that_fail_in_a_batch_are_treated_as_live_ones(workspace, server, study, model):
    def fault(received):
        if "Item 1:" in received.text:
            return error(400, "flagged")
        if "temperature" in json.dumps(received.body):
            return error(400, "`temperature` is deprecated for this model")
        return error(500) if len(server.jobs) == 2 and "Item 0:" in received.text else None

    server.fault = fault
    assert measure(workspace, **study(model)).left == 1
    assert "flagged" in in_ledger(workspace, "select cause from failures")
    assert sum("Item 1:" in received.text for received in server.received) == 1
    assert [in_ledger(workspace, f"select count(*) from {table}") for table in ("calls", "charges")] == [4, 0]


@pytest.mark.parametrize("model", [GPT, GEMINI])
def test_a_failed_batch_stops_the_model_with_its_cause(workspace, server, study, model):
    server.ending = lambda job: ("failed", 0)
    assert "it cannot be run" in str(measure(workspace, **study(model)).halts[model])
    assert (len(server.jobs), spent(workspace)) == (1, 0)


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_an_output_file_that_comes_late_is_waited_for(workspace, server, study, model):
    server.file_delay = 2
    assert measure(workspace, **study(model)).left == 0
    assert_each_call_paid_once(workspace, server, 6)


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_a_broken_line_costs_only_its_own_reply(workspace, server, study, model):
    def breaking(step):
        if step == "download" and len(server.jobs) == 1:
            first, *others = server.files["job0"].splitlines()
            server.files["job0"] = b"\n".join([first[:-20], b"[]", b"{}", b"\xff", *others])

    server.at = breaking
    assert measure(workspace, **study(model)).left == 0
    assert (len(server.submitted), in_ledger(workspace, "select count(*) from charges")) == (7, 1)


def test_no_second_batch_follows_one_of_unusable_replies_until_the_study_is_run_again(workspace, server, study):
    server.agents[GPT].fallback_rate = 1
    halt = measure(workspace, **study(GPT, 12)).halts[GPT]
    assert "12 of its first 12 batched requests got no usable stated reply" in str(halt)
    assert batch_sizes(server) == [12]
    assert measure(workspace, **study(GPT, 12)).left == 0


@pytest.mark.parametrize(("model", "skipped"), [("openai/mistral-small", 0), ("openai/gemma-3", 1)])
def test_a_refused_tool_turn_is_mended_or_skipped_in_batches_too(workspace, server, study, model, skipped):
    assert measure(workspace, **study(GPT, 4, models=[model], conditions=["channels"])).left == 0
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'skipped'") == skipped


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "key was refused"), (404, "no batch API"), (400, "could not be submitted")]
)
def test_a_refused_batch_stops_the_model_and_frees_its_calls(workspace, server, study, status, cause):
    server.at = lambda step: error(status) if step == "create" else None
    assert cause in str(measure(workspace, **study(GPT)).halts[GPT])
    assert_each_call_paid_once(workspace, server, 0)
    assert cause in in_ledger(workspace, "select cause from failures")
