"""Studies that cut a model's reasoning, from the requests to the table `turns`."""

import pytest
from aiohttp import web

import alphalaw
from alphalaw.errors import InputError
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.study.settings import Study
from harness import analyse, measure, select
from simulated.agent import Agent, write_problems
from simulated.server import changed, completion
from simulated.thinker import CLUE, Thinker

ALONG = {"name": "along", "cuts": 10}
BORROWED = {"name": "borrowed", "like": "along", "trace_control": "borrowed"}
RUN_ON = {"name": "run_on", "like": "along", "trace_control": "run_on"}
DEEP = {"name": "deep", "thinking_share": [0, 0.5, 1]}
PRICES = {"input_usd_per_million": 1, "output_usd_per_million": 4}


@pytest.fixture
def study(server, tmp_path):
    """The settings of a study of three problems, whose model is the server's agent `m`."""
    problems = write_problems(tmp_path / "problems.jsonl", 3)
    return {
        "name": "test",
        "models": ["openai/m"],
        "model_settings": {"openai/m": PRICES},
        "api_base": server.url,
        "datasets": [str(problems)],
        "conditions": [ALONG],
    }


def turns_of(workspace, condition, problem_id):
    query = "from turns where condition = ? and problem_id = ? order by step"
    return select(workspace, query, condition, problem_id)


@pytest.mark.parametrize(("uses_tags", "elicitation"), [(False, "logprobs"), (True, "stated"), (True, "answer")])
def test_each_cut_is_a_step_that_has_seen_only_its_part(server, workspace, study, uses_tags, elicitation):
    thinker = server.agents["m"] = Thinker(uses_tags=uses_tags)
    study |= {"conditions": [ALONG, BORROWED, RUN_ON, DEEP], "elicitations": [elicitation]}

    assert measure(workspace, **study).left == 0
    analyse(workspace, only=[])

    along = turns_of(workspace, "along", "p1")
    assert [len(CLUE.findall(turn["reasoning"])) for turn in along] == [0] + [2] * 10
    assert [turn["trace_share"] for turn in along] == pytest.approx([step / 10 for step in range(11)], abs=0.01)
    clues = []
    for turn in along:
        clues += [letter for _, letter in CLUE.findall(turn["reasoning"])]
        expected = thinker._belief("1", 4, clues, "")
        if elicitation != "answer":
            assert turn["probabilities"] == pytest.approx(expected)
        assert turn["fallback_reason"] is None

    borrowed = turns_of(workspace, "borrowed", "p1")
    borrowed_clues = CLUE.findall("".join(turn["reasoning"] for turn in borrowed))
    assert len(borrowed_clues) == 20
    assert "1" not in {item for item, _ in borrowed_clues}
    assert {turn["answer"] for turn in borrowed} == {along[0]["answer"]}

    forced, natural = turns_of(workspace, "run_on", "p1")
    assert (forced["answer"], forced["call_ids"]) in [(turn["answer"], turn["call_ids"]) for turn in along[1:-1]]
    assert len(CLUE.findall(forced["reasoning"] + natural["reasoning"])) == 20
    assert natural["trace_call_id"] != forced["trace_call_id"]

    deep = select(workspace, "from revisions where condition = 'deep' order by thinking_share")
    assert [revision["thinking_share"] for revision in deep] == [0, 0.5, 1]
    for revision in deep:
        same_cut = turns_of(workspace, "along", revision["problem_id"])[round(10 * revision["thinking_share"])]
        assert revision["prior_call_id"] == same_cut["call_ids"][-1]
        (call,) = select(workspace, "from calls where call_id = ?", revision["posterior_call_id"])
        assert len(CLUE.findall(call["request"])) == 20 * revision["thinking_share"]


def test_the_cuts_cost_what_their_calls_cost_and_the_plan_counts_them(server, workspace, study):
    server.agents["m"] = Thinker()
    study["conditions"] = [ALONG, BORROWED]
    plan = alphalaw.plan(Study(**study), workspace=workspace.root)

    measure(workspace, **study)
    analyse(workspace, only=[])

    assert len(server.received) == 3 * (1 + 11 + 10)
    assert plan.rows[0].calls == len(server.received)
    (paid,) = select(
        workspace,
        """select sum(cost_usd) as usd from calls where call_id in
        (select unnest(call_ids || [trace_call_id]) from turns where condition = 'along')""",
    )
    (booked,) = select(workspace, "select sum(cost_usd) as usd from turns where condition = 'along'")
    assert booked["usd"] == pytest.approx(paid["usd"])


def test_a_truncated_trace_is_not_read(server, workspace, study):
    server.agents["m"] = Thinker()
    unfinished = {"finish_reason": "length", "message": {"role": "assistant", "content": "Let me see. First, the"}}

    def truncate_one_trace(received):
        if "Item 1" in received.text and "step by step" in received.text:
            return changed(received, **unfinished)
        return None

    server.fault = truncate_one_trace
    measure(workspace, **study)
    analyse(workspace, only=[])

    assert [turn["fallback_reason"] for turn in turns_of(workspace, "along", "p1")] == ["trace truncated"]
    assert len(turns_of(workspace, "along", "p2")) == 11


def test_a_server_that_thinks_again_at_a_cut_is_stopped(server, workspace, study):
    server.agents["m"] = Thinker(uses_tags=True, continues_prefill=False)

    outcome = measure(workspace, **study)

    assert outcome.left == 3
    assert "went on thinking" in str(outcome.halts["openai/m"])


def test_llama_cpp_gets_the_thinking_in_a_field_of_its_own(server, workspace, study):
    def answer_as_llama_cpp(received):
        reply = completion(Agent(), received.messages[:1]) | {"system_fingerprint": "b7020-3c585b3"}
        # It repeats the thinking that it was given.
        reply["choices"][0]["message"]["reasoning_content"] = received.body["messages"][-1].get(
            "reasoning_content", "One. Two."
        )
        return web.json_response(reply)

    server.fault = answer_as_llama_cpp

    assert measure(workspace, **study | {"limit": 1, "conditions": [{"name": "along", "cuts": 2}]}).left == 0

    readings = server.received[1:]
    assert {received.body["messages"][-1]["reasoning_content"] for received in readings} == {"\n", "One.", "One. Two."}
    assert {received.body["continue_final_message"] for received in readings} == {"content"}


def test_thinking_that_turns_out_to_be_hidden_stops_the_model(server, workspace, study):
    server.fault = lambda received: changed(received, usage={"completion_tokens_details": {"reasoning_tokens": 9}})

    outcome = measure(workspace, **study | {"limit": 1})

    assert len(server.received) == 1
    assert "hides its reasoning" in str(outcome.halts["openai/m"])


def test_a_provider_that_is_known_to_hide_its_reasoning_is_refused_beforehand():
    with pytest.raises(InputError, match=r"hides its reasoning.*Nothing has been spent.*reasoning_effort: none"):
        ResolvedStudy(Study.load("thinking", models=["gpt-5"]))

    without_thinking = {"gpt-5.2": {"parameters": {"reasoning_effort": "none"}}}
    assert ResolvedStudy(Study.load("thinking", models=["gpt-5.2"], model_settings=without_thinking)).sizes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cuts": 10, "thinking_share": 0}, "cannot be combined with thinking_share"),
        ({"cuts": 10, "verifier": "fallible"}, "cannot be combined with verifier"),
        ({"cuts": 10, "steps": 3}, "leave out steps"),
        ({"thinking_share": 0.5, "agents": 3}, "cannot be combined with agents"),
        ({"thinking_share": [0, 50]}, "from 0 to 1"),
        ({"like": "varied", "trace_control": "borrowed"}, "needs cuts"),
    ],
)
def test_settings_that_make_no_sense_with_a_trace_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Study.parse({"conditions": [{"name": "mine", **settings}]})
