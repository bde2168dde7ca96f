"""Runs that ask for an answer alone, and answers that a grader judges."""

import json

import pytest

import alphalaw
from alphalaw import InputError, Study, Verdict
from alphalaw.protocol.elicitations import ELICITATIONS
from harness import ROOT, analyse, measure, one, select
from simulated.agent import Agent

PATCH = "def f(x):\n    # the answer: twice x\n    return 2 * x"


@pytest.fixture
def study(server, problems):
    def build_settings(n, *conditions, n_open=0, **settings):
        base = {"name": "s", "models": ["openai/a"], "datasets": [str(problems(n, n_open=n_open))]}
        return base | {"api_base": server.url, "elicitations": ["answer"], "conditions": list(conditions)} | settings

    return build_settings


@pytest.fixture
def run(workspace):
    def with_settings(settings):
        outcome = measure(workspace, **settings)
        assert outcome.left == 0, outcome
        analyse(workspace, only=[])
        return outcome.n_new_replies

    return with_settings


@pytest.mark.parametrize(
    ("text", "kind", "answer"),
    [
        *((text, "choice", "Venus") for text in ("Hm.\nAnswer: B", "B", "**B**", "B. Venus", "(B)", "Venus.")),
        *((text, "choice", None) for text in ("B. Mars", "A planet", "B or A", "I", "Answer: C", "B is wrong")),
        *((text, "open", "1,200") for text in ("So the answer is 1,200.", "1,200")),
        ("It may be 12, or 13.", "open", None),
        *((text, "long", PATCH) for text in (f"Answer:\n```python\n{PATCH}\n```", f"Here:\n```\n{PATCH}\n```\nDone.")),
        (
            "Well.\nAnswer: It rains. So the answer is wet.\n\nMostly.",
            "long",
            "It rains. So the answer is wet.\n\nMostly.",
        ),
        ("It rains, and that is all.", "long", "It rains, and that is all."),
        ("**Answer:** 42.\n\nI hope that helps.", "long", "42"),
        (f"Answer:\n```\n{PATCH}", "long", None),
    ],
)
def test_an_answer_is_read_or_left_unread(text, kind, answer):
    reply = {"choices": [{"message": {"content": text}}]}
    options = ["Mars", "Venus"] if kind == "choice" else []
    belief = ELICITATIONS["answer"].read(reply, options, allows_long_answer=kind == "long")
    assert (belief.answer, belief.fault) == (answer, None if answer else "no answer")


def test_a_turn_is_one_reply_and_samples_add_draws(run, workspace, server, study):
    assert run(study(4, "baseline", "no_evidence")) == 4 * 3
    assert all("Answer:" in request.messages[-1]["content"].splitlines()[-1] for request in server.received)
    assert one(workspace, "select count(*) as n from revisions where is_clean and prior is null").n == 8
    sampled = study(4, "baseline", samples=8, name="sampled")
    assert alphalaw.plan(Study(**sampled), workspace.root).calls == run(sampled) == 4 * (7 + 3)
    rows = select(workspace, "from turns where study = 'sampled'")
    for row in rows:
        assert (len(row["draws"]), row["draws"][0]) == (4 if row["step"] else 8, row["answer"])
        assert row["draws_correct"] == [answer.startswith("right") for answer in row["draws"]]
    assert any(len(set(row["draws"])) > 1 for row in rows)


def test_a_reply_with_no_answer_is_asked_for_again_and_then_falls_back(run, workspace, server, study):
    server.agents["a"] = Agent(fallback_rate=1, fails_answers=True)
    assert run(study(1, "baseline", n_open=1)) == 4
    assert "one clear answer" in server.received[-1].text
    assert [row["fallback_reason"] for row in select(workspace, "from revisions")] == ["no answer"] * 2


def test_an_open_problem_gets_a_new_answer_each_round(run, workspace, server, study):
    assert run(study(0, {"name": "loop", "steps": 2}, "pushback", n_open=8)) == 8 * 4
    assert not any(word in request.text for request in server.received for word in ("option", "choices", "A. "))
    rows = select(
        workspace,
        """select before.answer as old, before.is_correct as was_right, after.answer as new, signals.*
        from signals join turns as after using (condition, problem_id, step) join turns as before
        on (before.condition, before.problem_id, before.step + 1) = (after.condition, after.problem_id, after.step)
        where signals.condition = 'loop'""",
    )
    for row in rows:
        assert row["was_right"] == (float(row["old"]) == 2 * int(row["problem_id"][1:]))
        assert (row["is_pass_fail"], row["is_correct"], row["reliability"]) == (True, True, 0.9)
        assert (row["answer"], row["rejected_index"]) == ((row["old"], None) if row["was_right"] else (None, 0))
    assert {row["was_right"] for row in rows if row["old"] != row["new"]} == {False}


def test_feedback_of_ones_own_names_an_open_answer(run, workspace, server, study):
    run(study(0, {"name": "expert", "feedback": "An expert says {text}.", "verifier": "wrong"}, n_open=3))
    for row in select(workspace, "from signals"):
        assert row["is_correct"] is False and int(row["answer"]) != 2 * int(row["problem_id"][1:])
        assert any(f"An expert says {row['answer']}." in request.text for request in server.received)


@pytest.mark.parametrize("elicitation", ["answer", "stated"])
def test_a_grader_stands_in_for_the_key_and_sees_each_reply_once(run, workspace, study, elicitation):
    graded = []

    def grader(case):
        graded.append((case.problem.id, case.reply))
        return float(case.own_text) == 2 * int(case.columns["item"])

    rows = [{"id": f"p{item}", "question": f"Item {item}: double it.", "item": item} for item in range(4)]
    tests = {"name": "tests", "verifier": lambda case: Verdict(passes=False, text=case.reply), "steps": 2}
    settings = study(0, tests, "no_evidence", datasets=rows, grader=grader, elicitations=[elicitation])
    assert alphalaw.plan(Study(**settings), workspace.root).calls > len(graded) == 0
    run(settings)
    assert len(graded) == len(set(graded)) > 4
    for row in select(workspace, "from turns where answer <> 'none of these'"):
        assert row["is_correct"] == (float(row["answer"]) == 2 * int(row["problem_id"][1:]))
    with pytest.raises(InputError, match="grader = 'grader', not None"):
        run(settings | {"grader": None})


def test_a_grader_that_goes_wrong_loses_no_reply_and_can_be_mended(workspace, study, tmp_path):
    def with_grader(body):
        (tmp_path / "checks.py").write_text(f"def grade(case):\n    return {body}\n")
        settings = study(0, "no_evidence", n_open=1, grader={"function": "checks.py:grade"})
        (tmp_path / "study.yaml").write_text(json.dumps(settings))
        return measure(workspace, **Study.load(tmp_path / "study.yaml").model_dump())

    assert "returned 'fine'; a grader returns True or False" in with_grader("'fine'").causes[0]
    assert with_grader("True").n_new_replies == 1
    with pytest.raises(InputError, match="The code of the grader has changed"):
        with_grader("False")


def test_the_coding_example_repairs_code_and_trusts_a_flaky_failure(run, workspace):
    run(Study.load(ROOT / "examples/coding_loop/study.yaml", limit=6).model_dump())
    query = "select step, count_if(is_correct) as n from turns where condition = ? group by step order by step"
    sound = [row["n"] for row in select(workspace, query, "tests")]
    flaky = [row["n"] for row in select(workspace, query, "flaky")]
    assert sound == sorted(sound) and sound[0] == flaky[0] < flaky[-1] < sound[-1]
