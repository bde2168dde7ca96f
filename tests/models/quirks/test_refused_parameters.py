"""A parameter that a provider refuses is changed or left out, and the user is told."""

import json

import pytest

from alphalaw.errors import InputError
from alphalaw.models.faults import Fault
from alphalaw.models.quirks.rejections import blamed_parameters
from harness import one, select
from hosted_models import CLAUDE
from loading import load
from simulated.server import error


def notices_about(model, notices):
    return [notice for notice in notices if notice.startswith(f"{model}: ")]


def test_logprobs_are_refused_before_any_call_where_there_are_none(run, server):
    with pytest.raises(InputError, match="does not give logprobs"):
        run(CLAUDE, elicitations=["logprobs"])
    with pytest.raises(InputError, match="does not accept its parameters"):
        run(CLAUDE, model_settings={"parameters": {"logit_bias": {"1": 1}}})
    assert not server.received


def test_a_parameter_that_litellm_refuses_is_left_out_and_reported_once(run, workspace, server, notices):
    assert run("claude-sonnet-5", samples=3).n_new_replies == 2 * (3 + 2)
    assert sorted(notices_about("claude-sonnet-5", notices)) == [
        f"claude-sonnet-5: The model does not accept the parameter {name}, so it is left out."
        for name in ("seed", "temperature 0.7")
    ]
    load(workspace)
    sent = {row["stage"]: json.loads(row["request"]) for row in select(workspace, "from calls")}
    assert ("temperature" in sent["sample"], sent["prior"]["temperature"]) == (False, 1)
    assert server.received[-1].body["output_config"]["format"]["type"] == "json_schema"


def test_a_parameter_that_the_server_refuses_is_adapted(run, server, notices):
    def picky(received):
        if received.body.get("top_logprobs", 0) > 5:
            return error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
        if "temperature" in received.body:
            return error(400, "Unsupported parameter: 'temperature'")
        return error(400, "Only one completion choice is allowed") if "n" in received.body else None

    server.fault = picky
    outcome = run("openai/x", 4, samples=2, elicitations=["logprobs"])
    assert (outcome.left, outcome.n_new_replies) == (0, 4 * (2 + 2))
    assert sorted(notice.split(",")[0] for notice in notices_about("openai/x", notices)) == [
        f"openai/x: The provider refused the parameter {name}"
        for name in ("n", "temperature 0.7", "temperature 1.0", "top_logprobs")
    ]


def warnings_in_results(workspace, study="s"):
    load(workspace)
    return {row["stage"]: row["warning"] for row in select(workspace, "from sent where study = ?", study)}


@pytest.mark.parametrize("parameters", [{"extra_headers": {"x-title": 3}}, {"extra_body": 3}])
def test_parameters_that_cannot_be_sent_are_refused(run, parameters):
    with pytest.raises(InputError, match="must"):
        run(model_settings={"parameters": parameters})


@pytest.mark.parametrize(
    ("complaint", "names"),
    [
        ('Invalid request {"model": "x", "temperature": 1.0, "seed": 5}', []),
        ('Invalid prompt: it was flagged. Parameters: "temperature", "seed"', []),
        ("Bad request: temperature=1.0 seed=4 n=8 must be sent later", []),
        ("Invalid prompt: 'line one\\nline two' isn't allowed", []),
        ('Unsupported parameter: "seed"; supported are "temperature" and "top_p"', ["seed"]),
        ("`temperature` is deprecated for this model.", ["temperature"]),
        ("`temperature` may only be set to 1 when thinking is enabled", ["temperature"]),
        ("'temperature' does not support 0.7 with this model. Only the default (1) is supported.", ["temperature"]),
        ("[{'type': 'extra_forbidden', 'loc': ('body', 'seed'), 'msg': 'Extra inputs are not permitted'}]", ["seed"]),
        ("This response_format type is unavailable now", ["response_format"]),
        ("'n' : number must be at most 1", ["n"]),
        ("Multiple candidates is not enabled for this model", ["n"]),
        ("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", ["max_tokens"]),
    ],
)
def test_only_a_parameter_that_is_objected_to_is_blamed(complaint, names):
    assert blamed_parameters(Fault("rejected", f"the request was rejected: {complaint}")) == names


@pytest.mark.parametrize(
    "complaint", ['Bad body {"temperature": 1.0, "seed": 7}', "Invalid prompt: 'At what temperature'"]
)
def test_a_rejection_that_quotes_parameters_drops_none(run, workspace, server, notices, complaint):
    server.fault = lambda received: error(400, complaint) if "Item 1:" in received.text else None
    assert run(n=4, concurrency=1).left == 1
    assert all({"temperature", "seed"} <= set(received.body) for received in server.replies)
    assert warnings_in_results(workspace) == {"prior": None, "posterior": None}
    assert not [notice for notice in notices if notice.startswith("openai/x: ")]


def test_a_dropped_setting_is_warned_of_in_every_study_that_uses_the_replies(run, workspace, server):
    def picky(received):
        if received.body.get("temperature") == 0.7:
            return error(400, "Not with this model", param="temperature")
        return error(400, "json_schema is not supported") if "response_format" in received.body else None

    server.fault = picky
    run(samples=2, model_settings={"structured_output": True})
    assert run(samples=2, model_settings={"structured_output": True}, name="sharing").n_new_replies == 0
    for study in ("s", "sharing"):
        warnings_by_stage = warnings_in_results(workspace, study)
        assert (
            warnings_by_stage["sample"] == "the provider refused temperature 0.7, so its default temperature was used"
        )
        assert (
            warnings_by_stage["prior"]
            == warnings_by_stage["posterior"]
            == "the provider refused the JSON schema, so the replies were not forced to follow it"
        )
    prior = one(workspace, "from sent where study = 's' and stage = 'prior'")
    assert (prior.temperature, prior.max_tokens, prior.has_seed, prior.n_calls) == (1, 1024, True, 2)


def test_a_schema_that_was_accepted_is_not_reported_to_be_refused(run, workspace):
    run("gpt-5.2", 1)
    assert warnings_in_results(workspace) == {"prior": None, "posterior": None}
    assert [row["has_schema"] for row in select(workspace, "from sent")] == [True, True]


def test_fewer_logprobs_are_warned_of(run, workspace, server):
    too_many = error(400, "top_logprobs must be at most 5")
    server.fault = lambda received: too_many if received.number == 0 else None
    run(n=1, elicitations=["logprobs"])
    assert (
        warnings_in_results(workspace)["posterior"] == "the provider refused 20 logprobs, so only the top 5 were read"
    )


def test_a_reasoning_model_newer_than_the_table_runs(run, server):
    complaint = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    server.fault = lambda received: error(400, complaint) if "max_tokens" in received.body else None
    assert run("openai/nova", 3, model_settings={"parameters": {"reasoning_effort": "low"}}, concurrency=1).left == 0
    assert len(server.received) - len(server.replies) <= 2
    assert (server.received[-1].body["max_completion_tokens"], server.received[-1].body["reasoning_effort"]) == (
        8192,
        "low",
    )


def test_an_unrelated_rejection_leaves_n_on(run, server):
    server.fault = lambda received: error(400, "try later") if received.number == 0 else None
    run(n=5, samples=4, concurrency=1)
    assert sum(received.body.get("n") == 4 for received in server.replies) == 4


def test_a_server_that_refuses_n_without_saying_so_is_learnt(run, server):
    server.fault = lambda received: error(400, "bad request") if "n" in received.body else None
    assert run(n=8, samples=2, concurrency=1).left == 0
    assert len(server.received) - len(server.replies) <= 4
