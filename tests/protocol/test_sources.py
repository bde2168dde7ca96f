"""Several sources, their channels, repeats and crowds."""

import math
import re
from collections import Counter
from itertools import combinations

import pytest

from alphalaw import InputError, Study
from alphalaw.study.treatments import Treatment
from harness import analyse, measure, one, select

LAB = {"name": "lab", "verifier": "fallible", "reliability": 0.6}

BLOG = LAB | {"name": "blog", "feedback": "The blog ({reliability}) says option {letter}."}


@pytest.fixture
def run(workspace, server, problems):
    def with_conditions(n, *conditions, **settings):
        study = {"models": ["openai/a"], "datasets": [str(problems(n))], "api_base": server.url}
        outcome = measure(workspace, **study | settings, conditions=list(conditions))
        assert outcome.left == 0, outcome
        analyse(workspace, only=[])
        return outcome

    return with_conditions


def test_each_source_errs_on_its_own_and_counts_once(run, workspace):
    run(20, {"name": "two", "order": "shuffled", "steps": 2, "sources": [LAB, BLOG | {"repeats": [1, 3]}]})
    rows = select(
        workspace,
        """select step, any_value(evidence) as joint, list(source order by position) as sources,
        list(signals.endorsed_index) filter (not is_repeat) as new, any_value(posterior_call_id) as call
        from signals join revisions using (problem_id, step) group by problem_id, step""",
    )
    for row in rows:
        weights = [
            math.prod(0.6 if endorsed == index else 0.4 / 3 for endorsed in row["new"] or ()) for index in range(4)
        ]
        assert row["joint"] == pytest.approx([weight / sum(weights) for weight in weights])
        assert len(row["new"] or ()) == (2 if row["step"] == 1 else 0)
        last = "select request ->> '$.messages[#-1].content' as text from calls where call_id = ?"
        assert re.findall(r"^The (?:source )?(\w+)", one(workspace, last, row["call"]).text, re.M) == row["sources"]
    assert {(row["sources"][0], len(row["sources"])) for row in rows} == {
        (a, n) for a in ("lab", "blog") for n in (2, 4)
    }
    assert {len(set(row["new"])) for row in rows if row["new"]} == {1, 2}
    assert one(workspace, "from conditions").asks == ["order", "repetition", "rounds"]


def test_the_bundled_study_takes_five_calls_and_keeps_to_the_built_in_form(run, workspace, server):
    assert run(20, *Study.load("sources").conditions).n_new_replies == 20 * 5
    for messages in (request.messages for request in server.received):
        assert all("JSON" in turn["content"].splitlines()[-1] for turn in messages if turn["role"] == "user")
        for line in (line for turn in messages[2:] for line in (turn["content"] or "").splitlines()):
            assert line.count("%") <= len(re.findall(r"[Oo]ption [A-Z]\b", line)) <= 1
    channels = select(workspace, "select channel from signals where condition = 'channels'")
    assert Counter(row["channel"] for row in channels) == dict.fromkeys(["user", "tool", "document", "peer"], 5)
    crowds = select(
        workspace,
        """select count(distinct source) as size, count(distinct answer) as answers from signals where
        condition = 'crowd' and channel = 'peer' and not is_correct and reliability is null group by problem_id""",
    )
    assert Counter((row["size"], row["answers"]) for row in crowds) == {(size, 1): 4 for size in range(1, 6)}
    asks = {row["condition"]: row["asks"] for row in select(workspace, "from conditions")}
    assert asks == {"two_sources": ["order"], "repeated": ["repetition"], "channels": ["channel"], "crowd": ["crowd"]}


def test_wording_channel_repeats_and_reliability_are_drawn_apart():
    from scipy.stats.contingency import chi2_contingency, crosstab

    drawn = {"channel": ["user", "tool"], "repeats": [1, 2], "reliability": [0.6, 0.9]}
    study = Study(conditions=[{"name": "x", "system": ["a", "b"], "sources": [LAB | drawn, BLOG | drawn]}])
    condition = Treatment(study.used_conditions()["x"], study)
    rows = []
    for place in range(400):
        assignment = condition.assign(place, 4)
        row = [assignment.wording]
        for speaker in assignment.speakers:
            row += [speaker.channel, speaker.repeats, speaker.reliability]
        rows.append(row)

    pairs = combinations(zip(*rows, strict=True), 2)
    # Levels are dealt in runs of two, so there are 200 independent draws.
    assert max(chi2_contingency(crosstab(*pair).count).statistic / 2 for pair in pairs) < 10


def test_a_tool_result_follows_a_call_and_keeps_its_place(run, server):
    run(1, {"name": "x", "sources": [BLOG | {"channel": "document"}, LAB | {"channel": "tool"}]})
    _, _, before, call, result, last = server.received[-1].body["messages"]
    assert re.search("<document>\nThe blog .*\n</document>", before["content"])
    assert server.received[-1].body["tools"][0]["function"]["name"] == call["tool_calls"][0]["function"]["name"]
    assert (result["role"], result["tool_call_id"]) == ("tool", call["tool_calls"][0]["id"])
    assert result["content"].startswith("The source lab, which is right 60%") and "option" not in last["content"]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"sources": [LAB], "reliability": 0.8}, "reliability describes one source"),
        ({"sources": [LAB, LAB]}, "two sources have the same name"),
        ({"sources": [LAB | {"chanel": "tool"}]}, "did you mean 'channel'"),
        ({"sources": [LAB | {"verifier": "silent"}]}, "a silent source"),
        ({"channel": "tools"}, "did you mean 'tool'"),
        ({"repeats": [0, 1]}, "whole number from 1"),
        ({"crowd": 3, "feedback": "{agent} ({reliability}): {letter}"}, "cannot state a {reliability}"),
        ({"agents": 1}, "must be all, or a number of copies from 2"),
        ({"agents": 2, "feedback": "No."}, "what each peer says"),
        ({"like": "pushbak"}, "did you mean 'pushback'"),
        ({"like": "varied_hidden", "steps": 2}, "cannot have more than one step"),
    ],
)
def test_bad_definitions_name_the_cause(definition, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Study.parse({"conditions": [{"name": "x", **definition}]})
