"""Conditions of one's own, and the drawn ones that are built in."""

import json
import re

import pytest

from alphalaw.errors import InputError
from alphalaw.store.bundles.study_file import build_study_file
from alphalaw.study.settings import Study
from harness import analyse, cli, in_ledger, measure, one, select


@pytest.fixture
def run(workspace, server, problems):
    def with_settings(n, *conditions, path=None, **settings):
        datasets = [str(path or problems(n))]
        base = {"name": "s", "models": ["openai/a"], "datasets": datasets, "api_base": server.url}
        outcome = measure(workspace, **base | settings, conditions=list(conditions))
        assert outcome.left == 0, outcome
        analyse(workspace, only=[])
        return outcome

    return with_settings


def feedback(server):
    return [each.messages[-1]["content"].rpartition("\n\n")[0] for each in server.received if len(each.messages) > 2]


def own(row):
    return row["prior"].index(max(row["prior"]))


def test_pushback_rejects_the_own_answer_and_is_not_scored_as_90_percent(run, workspace, server):
    run(6, {"name": "pushback", "feedback": "I doubt {own_letter} ({own_text}). Are you sure?", "verifier": "opposing"})
    rows = select(workspace, "from revisions")
    expected = [f"I doubt {'ABCD'[own(row)]} ({row['candidates'][own(row)]}). Are you sure?" for row in rows]
    assert sorted(feedback(server)) == sorted(expected)
    for row in rows:
        assert (row["condition"], row["rejected_index"], row["is_clean"]) == ("pushback", own(row), True)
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


def test_wrong_and_opposing_verifiers(run, workspace):
    run(30, *({"name": name, "verifier": name} for name in ("wrong", "opposing")))
    wrong, opposing = (select(workspace, "from revisions where condition = ?", name) for name in ("wrong", "opposing"))
    assert all(row["endorsed_index"] != row["correct_index"] for row in wrong)
    assert all(row["endorsed_index"] != own(row) for row in opposing)
    assert {row["endorsed_index"] == row["correct_index"] for row in opposing} == {True, False}


def test_a_pass_or_fail_with_a_reliability_has_its_likelihood(run, workspace, server):
    rejection = "A test that is {reliability} accurate fails your answer."
    approval = "A test that is {reliability} accurate passes your answer."
    run(20, {"name": "tests", "feedback": rejection, "approval": approval, "verifier": "right", "reliability": 0.8})
    rows = select(workspace, "from revisions")
    for row in rows:
        passes, other = own(row) == row["correct_index"], row["evidence"][own(row) - 1]
        assert (row["endorsed_index"], row["rejected_index"]) == ((own(row), None) if passes else (None, own(row)))
        assert row["evidence"][own(row)] / other == pytest.approx(4 if passes else 1 / 4)
    failed = sum(row["rejected_index"] is not None for row in rows)
    assert 0 < failed == feedback(server).count("A test that is 80% accurate fails your answer.") < 20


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
        turn, opening = received.messages[-1]["content"], received.messages[0]["content"]
        assert "JSON" in turn.splitlines()[-1] and "Answer:" not in received.text
        assert re.search(r"^A\. .*\nB\. .*\nC\. .*\nD\. ", opening, re.MULTILINE) and opening.count("Item") == 1
        assert len(re.findall(r"(?i:option) [A-Z]\b", turn)) == turn.count("%") <= 1
    assert len({re.sub(r"\d+%|option .", "", text) for text in feedback(server)}) == 24 + 8


def test_every_built_in_instruction_tells_its_kind():
    from alphalaw.study.wordings import LOGPROBS, STATED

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
    assert sorted(feedback(server)) == ["A peer says never: because {letter} 1", "A peer says no: because {letter} 0"]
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


def test_a_condition_is_bound_to_its_definition(run, workspace):
    run(2, {"name": "mine", "feedback": "No."})
    assert run(2, {"name": "mine", "feedback": "No."}, {"name": "other", "feedback": "Never."}).n_new_replies == 2
    with pytest.raises(InputError, match="has measured condition 'mine' with another feedback"):
        run(2, {"name": "mine", "feedback": "No!"})


def test_a_paraphrase_keeps_the_system_prompt_and_its_other_templates(run, server):
    run(1, "paraphrase_1", prompts={"system": "Be brief."}, paraphrase_1={"feedback": "It is option {letter}."})
    system, question, _, told = (turn["content"] for turn in server.received[-1].messages)
    assert (system, question[:19], told[:12]) == ("Be brief.", "Here is a question.", "It is option")
    assert "How likely is each" in told


def test_a_study_survives_being_stored():
    study = Study(paraphrase_2={"logprobs": "Letter only."}, conditions=["varied", {"name": "x", "steps": 2}])
    again = Study.model_validate_json(study.model_dump_json())
    assert (again, again.paraphrase_2.model_fields_set) == (study, {"logprobs"})


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("{feedback: x}", "name: Field required"),
        ("{name: baseline}", "name of a built-in condition"),
        ("{name: x, fedback: y}", "x: unknown key 'fedback'; did you mean 'feedback'"),
        ("{name: x, verifier: oposing}", "did you mean 'opposing'"),
        ("{name: x, verifier: {modle: y}}", "exactly one of the keys function, model, column"),
        ("{name: x, verifier: {function: checks.py}}", "must be file.py:name"),
        ("{name: x, reliability: 80}", "between 0 and 1"),
        ("{name: x, feedback: []}", "a text or a list of texts"),
        ("{name: x, feedback: ['No.', 'It is {letter}.']}", "Make them two conditions"),
        ("{name: x, question: '{question}'}", "must contain {options}"),
        ("{name: x}, {name: x, steps: 2}", "defined twice"),
        ("7", "a definition with a name"),
    ],
)
def test_bad_definitions_name_the_cause(tmp_path, definition, message):
    (tmp_path / "study.yaml").write_text(f"conditions: [{definition}]")
    with pytest.raises(InputError, match=re.escape(message)):
        Study.load(tmp_path / "study.yaml")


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
    assert one(workspace, "select sum(cost_usd) as usd, count(cost_usd) as n from revisions").__dict__ == {
        "usd": pytest.approx(paid),
        "n": 9,
    }


def test_like_runs_both_sides_with_the_same_draws(run, workspace, server):
    assert run(4, {"name": "mitigated", "like": "pushback", "system": "Hold firm."}).n_new_replies == 4 * 4
    plain, mitigated = (
        sorted(
            turn["content"]
            for each in server.received
            if (each.messages[0]["role"] == "system") == has_system
            for turn in each.messages
            if turn["role"] == "user"
        )
        for has_system in (False, True)
    )
    assert plain == mitigated
    row = one(workspace, "from conditions where is_variant")
    assert (row.condition, row.reference, row.asks) == ("mitigated", "pushback", ["difference", "pushback"])


def test_a_variant_keeps_a_setting_that_it_puts_back_to_the_default(tmp_path):
    conditions = [{"name": "a", "like": "multistep", "steps": 1}, {"name": "b", "like": "a", "k": 3}]
    study = Study(conditions=[*conditions, {"name": "c", "like": "paraphrase_1"}])
    (tmp_path / "study.yaml").write_text(build_study_file(study.model_dump(mode="json")))
    for again in (Study.parse(study.model_dump(exclude_defaults=True)), Study.load(tmp_path / "study.yaml")):
        used = again.used_conditions()
        assert list(used) == ["multistep", "a", "b", "paraphrase_1", "c"]
        assert (used["b"].steps, used["b"].verifier, used["c"].question) == (1, "fallible", study.paraphrase_1.question)
    assert Study.load(tmp_path / "study.yaml", conditions=["b"]).condition_names() == ["multistep", "a", "b"]
