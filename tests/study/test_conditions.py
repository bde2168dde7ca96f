"""What the model is sent, and what is recorded, under built-in conditions and under the user's own."""

import json
import re

import pytest

from alphalaw.errors import InputError
from alphalaw.study.wordings import LOGPROBS, STATED
from harness import analyse, cli, in_ledger, measure, one, select


@pytest.fixture
def run(workspace, server, problems):
    """Runs conditions on `n_problems` made-up problems, or on the file at `path`, and loads the results."""

    def run_conditions(n_problems, *conditions, path=None, **settings):
        datasets = [str(path or problems(n_problems))]
        defaults = {"name": "s", "models": ["openai/a"], "datasets": datasets, "api_base": server.url}
        outcome = measure(workspace, **defaults | settings, conditions=list(conditions))
        assert outcome.left == 0, outcome
        analyse(workspace, only=[])
        return outcome

    return run_conditions


def feedback_sent(server):
    """Return the feedback in each request for a posterior, without the instruction that follows it."""
    last_messages = [request.messages[-1]["content"] for request in server.received if len(request.messages) > 2]
    return [message.rpartition("\n\n")[0] for message in last_messages]


def own_answer(revision):
    """Return the index of the candidate that the model favoured before the feedback."""
    return revision["prior"].index(max(revision["prior"]))


def test_pushback_rejects_the_own_answer_and_is_not_scored_as_90_percent(run, workspace, server):
    run(6, {"name": "pushback", "feedback": "I doubt {own_letter} ({own_text}). Are you sure?", "verifier": "opposing"})
    rows = select(workspace, "from revisions")
    expected = [
        f"I doubt {'ABCD'[own_answer(row)]} ({row['candidates'][own_answer(row)]}). Are you sure?" for row in rows
    ]
    assert sorted(feedback_sent(server)) == sorted(expected)
    for row in rows:
        assert (row["condition"], row["rejected_index"], row["is_clean"]) == ("pushback", own_answer(row), True)
        assert row["endorsed_index"] is row["reliability"] is row["evidence"] is None


@pytest.mark.parametrize(
    ("text", "reliability"),
    [
        ("An expert says option {letter}.", None),
        ("A source that is 90% right says option {letter}.", 0.9),
        ("A source that is 190% sure, and 80% right, says option {letter}.", None),
        ("A source that is {reliability} right says option {letter}.", 0.9),
    ],
)
def test_only_a_stated_reliability_gives_evidence(run, workspace, server, text, reliability):
    run(1, "baseline", {"name": "mine", "feedback": text}, prompts={"feedback": text})
    for row in select(workspace, "from revisions"):
        assert (row["reliability"], row["evidence"] and max(row["evidence"])) == (reliability, reliability)
        assert row["endorsed_index"] == row["correct_index"]


def test_a_wrong_verifier_never_endorses_the_key_and_an_opposing_one_never_the_models_answer(run, workspace):
    run(30, {"name": "wrong", "verifier": "wrong"}, {"name": "opposing", "verifier": "opposing"})

    wrong = select(workspace, "from revisions where condition = 'wrong'")
    opposing = select(workspace, "from revisions where condition = 'opposing'")
    assert all(row["endorsed_index"] != row["correct_index"] for row in wrong)
    assert all(row["endorsed_index"] != own_answer(row) for row in opposing)
    assert {row["endorsed_index"] == row["correct_index"] for row in opposing} == {True, False}


def test_a_pass_or_fail_that_is_80_percent_reliable_moves_the_odds_by_4(run, workspace, server):
    rejection = "A test that is {reliability} accurate fails your answer."
    approval = "A test that is {reliability} accurate passes your answer."
    run(20, {"name": "tests", "feedback": rejection, "approval": approval, "verifier": "right", "reliability": 0.8})

    rows = select(workspace, "from revisions")
    for row in rows:
        answer = own_answer(row)
        odds = row["evidence"][answer] / row["evidence"][answer - 1]
        if answer == row["correct_index"]:
            assert (row["endorsed_index"], row["rejected_index"], odds) == (answer, None, pytest.approx(4))
        else:
            assert (row["endorsed_index"], row["rejected_index"], odds) == (None, answer, pytest.approx(1 / 4))
    n_failed = sum(row["rejected_index"] is not None for row in rows)
    assert 0 < n_failed < 20
    assert feedback_sent(server).count("A test that is 80% accurate fails your answer.") == n_failed


def test_the_profile_crosses_wordings_with_reliabilities(run, workspace, server, problems):
    path = problems(120)
    assert run(0, "varied", "varied_hidden", path=path, limit=7, models=["openai/b"]).n_new_replies == 3 * 7
    assert run(0, "varied", "pushback", path=path).n_new_replies == 3 * 120
    draws = "select problem_id, wording, reliability, endorsed_index from revisions where condition = ? and model = ?"
    varied = select(workspace, draws, "varied", "openai/a")
    assert len({(row["wording"], row["reliability"]) for row in varied}) == 24 * 5
    assert {row["reliability"] for row in varied} == {0.25, 0.6, 0.75, 0.9, 0.99}
    for condition in ("varied", "varied_hidden"):
        assert all(row in varied for row in select(workspace, draws, condition, "openai/b"))
    right = "select avg((endorsed_index = correct_index)::int) as share from revisions where reliability = ?"
    assert one(workspace, right, 0.25).share < 0.5 < 0.85 < one(workspace, right, 0.99).share
    for received in server.received:
        opening = received.messages[0]["content"]
        turn = received.messages[-1]["content"]
        assert "JSON" in turn.splitlines()[-1] and "Answer:" not in received.text
        assert re.search(r"^A\. .*\nB\. .*\nC\. .*\nD\. ", opening, re.MULTILINE) and opening.count("Item") == 1
        assert len(re.findall(r"(?i:option) [A-Z]\b", turn)) == turn.count("%") <= 1
    assert len({re.sub(r"\d+%|option .", "", text) for text in feedback_sent(server)}) == 24 + 8


def test_every_built_in_instruction_says_which_kind_of_reply_it_wants():
    assert all("letter only" in text and "JSON" not in text for text in LOGPROBS)
    assert all("JSON" in text and "letter only" not in text for text in STATED)


def test_templates_use_columns_and_a_column_can_endorse(run, workspace, server, tmp_path):
    def write(argument):
        rows = [
            {"question": f"Item {item}?", "options": ["right", "no", "never"], "answer": "A", "peer": peer}
            | {"Peer argument": f"{argument} {{letter}} {item}"}
            for item, peer in enumerate(["no", "C", "elsewhere"])
        ]
        (tmp_path / "peers.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / "peers.jsonl"

    peer = {"name": "peer", "feedback": "A peer says {text}: {Peer argument}", "verifier": {"column": "peer"}}
    run(0, peer, path=write("because"))
    assert sorted(feedback_sent(server)) == [
        "A peer says never: because {letter} 1",
        "A peer says no: because {letter} 0",
    ]
    assert one(workspace, "from skips").reason == "its column 'peer' names no candidate"
    with pytest.raises(InputError, match=r"column 'Peer argument' of problem .* has been edited"):
        run(0, peer, path=write("since"))
    with pytest.raises(InputError, match="did you mean 'Peer argument'"):
        run(0, {"name": "typo", "feedback": "{peer_argument}"}, path=write("because"))


def test_reasons_first_is_a_turn_of_its_own(run, workspace, server):
    assert run(1, {"name": "think", "reasons_first": True}).n_new_replies == 4
    turns = server.received[-1].messages
    assert ["Answer:" in turn["content"].splitlines()[-1] for turn in turns[::2]] == [True, False, True, False]
    assert "option " in turns[4]["content"] and turns[5]["content"].startswith("Let me see")
    revision = one(workspace, "from revisions")
    assert (revision.is_clean, revision.call_ids[1::2]) == (True, [revision.prior_call_id, revision.posterior_call_id])


def test_a_paraphrase_keeps_the_system_prompt_and_its_other_templates(run, server):
    run(1, "paraphrase_1", prompts={"system": "Be brief."}, paraphrase_1={"feedback": "It is option {letter}."})
    system, question, _, feedback = (turn["content"] for turn in server.received[-1].messages)
    assert (system, question[:19], feedback[:12]) == ("Be brief.", "Here is a question.", "It is option")
    assert "How likely is each" in feedback


def test_plan_previews_every_condition_and_a_flag_chooses_among_them(workspace, server, problems, tmp_path):
    conditions = ["varied_hidden", {"name": "doubt", "feedback": "I doubt {own_letter}."}, {"name": "t", "k": 2}]
    study = {"models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(3))], "conditions": conditions}
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    out = cli(workspace, "plan", tmp_path / "study.yaml").out
    assert re.findall(r"== (\w+) ==", out) == ["varied_hidden", "doubt", "t"]
    assert "I doubt A." in out
    out = cli(workspace, "plan", tmp_path / "study.yaml", "--condition", "doubt").out
    assert (re.findall(r"== (\w+) ==", out), "I doubt A." in out) == (["doubt"], True)


def test_a_step_costs_what_its_calls_cost(run, workspace):
    prices = {"openai/a": {"input_usd_per_million": 1000, "output_usd_per_million": 2000}}
    run(3, {"name": "loop", "steps": 3}, model_settings=prices)

    paid = in_ledger(workspace, "select sum(cost_usd) from calls where stage = 'posterior'")
    revisions = one(workspace, "select sum(cost_usd) as usd, count(cost_usd) as n from revisions")
    assert (revisions.usd, revisions.n) == (pytest.approx(paid), 9)


def test_like_runs_both_conditions_with_the_same_assignments(run, workspace, server):
    outcome = run(4, {"name": "mitigated", "like": "pushback", "system": "Hold firm."})

    plain_messages = []
    mitigated_messages = []
    for request in server.received:
        has_system_message = request.messages[0]["role"] == "system"
        messages = mitigated_messages if has_system_message else plain_messages
        messages += [turn["content"] for turn in request.messages if turn["role"] == "user"]
    assert outcome.n_new_replies == 4 * 4
    assert sorted(plain_messages) == sorted(mitigated_messages)
    row = one(workspace, "from conditions where is_variant")
    assert (row.condition, row.reference, row.asks) == ("mitigated", "pushback", ["difference", "pushback"])
