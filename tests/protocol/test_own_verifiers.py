"""A user's function, or a model, as the verifier."""

import asyncio
import linecache
import re
import runpy
import sys
import threading

import pytest
from aiohttp import web

import alphalaw
from alphalaw import InputError, Study, Verdict
from harness import analyse, in_ledger, measure, one, select
from simulated.agent import Agent, seeded
from simulated.server import completion, error


@pytest.fixture
def study(server, problems):
    def with_verifier(n, verifier, **condition):
        conditions = [{"name": "mine", "verifier": verifier, **condition}]
        return {
            "models": ["openai/a"],
            "datasets": [str(problems(n))],
            "api_base": server.url,
            "conditions": conditions,
        }

    return with_verifier


def told(server):
    return sorted(each.messages[-1]["content"].rpartition("\n\n")[0] for each in server.received if each.messages[1:])


def saying(received, text):
    reply = completion(Agent(), received.messages)
    reply["choices"][0]["message"]["content"] = text
    return web.json_response(reply)


def judge_right_in(share):
    def reply(received):
        if received.model != "judge":
            return None
        prompt, generator = received.messages[0]["content"], seeded(received.text, received.body["seed"])
        right, is_right = re.search(r"^([A-Z])\. right", prompt, re.MULTILINE)[1], generator.random() < share
        if "Answer: pass" in prompt:
            return saying(received, f"Answer: {'pass' if (f'answered {right}' in prompt) == is_right else 'fail'}")
        return saying(
            received, f"I see.\nAnswer: {right if is_right else generator.choice([*'ABCD'.replace(right, '')])}"
        )

    return reply


def test_a_function_passes_or_fails_over_several_steps_with_its_own_text(workspace, server, study):
    seen = []

    def run_tests(case):
        seen.append((case.problem.id, case.step, case.own_text, case.columns["domain"]))
        return Verdict(passes=case.own_text.startswith("right"), text=f"log {{question}} {case.step}")

    assert measure(workspace, **study(8, run_tests, steps=2)).left == 0
    analyse(workspace, only=[])
    rows = select(workspace, "from revisions join problems using (problem_id)")
    answers = [row["candidates"][row["prior"].index(max(row["prior"]))] for row in rows]
    assert sorted(seen) == sorted(
        (row["problem_id"], row["step"], answer, row["domain"]) for row, answer in zip(rows, answers, strict=True)
    )
    assert [row["rejected_index"] is None for row in rows] == [answer.startswith("right") for answer in answers]
    assert {(row["is_pass_fail"], row["reliability"], row["evidence"]) for row in rows} == {(True, None, None)}
    pattern = r"A check says that your answer, [A-D], is (right|wrong)\.\nlog \{question\} [12]"
    assert all(re.fullmatch(pattern, text) for text in told(server))
    analyse(workspace, rebuild=True, only=[])
    assert len(seen) == len(rows) == 16


async def endorses_by_text(case):
    await asyncio.sleep(0)
    return next(text for text in case.candidates if text.startswith("right"))


@pytest.mark.parametrize(
    "function",
    [endorses_by_text, lambda case: "ABCD"[case.correct_index], lambda case: Verdict(endorses=case.correct_index)],
)
def test_a_function_endorses_a_candidate(workspace, server, study, function):
    measure(workspace, **study(4, function))
    analyse(workspace, only=[])
    assert one(workspace, "select count(*) as n from revisions where endorsed_index = correct_index").n == 4
    assert all(re.fullmatch(r"A check says that option [A-D] is correct\.", text) for text in told(server))


async def exits(case):
    sys.exit(3)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda case: 1 / 0, r"raised ZeroDivisionError\('division by zero'\) \(test_own_verifiers.py, line \d+\)"),
        (lambda case: sys.exit(3), r"raised SystemExit\(3\)"),
        (exits, r"SystemExit\(3\)"),
        (lambda case: threading.Event().wait(30), "did not return within 1 s"),
        (lambda case: asyncio.sleep(30), "did not return within 1 s"),
        (lambda case: None, "returned None; return True or False"),
        (lambda case: 2, "returned 2"),
        (lambda case: "Z", "no candidate's letter, text or place"),
        (lambda case: Verdict(passes="no"), "neither True nor False"),
    ],
)
def test_a_function_that_goes_wrong_fails_only_that_problem(workspace, study, function, cause):
    def check(case):
        return function(case) if case.problem.id == "p1" else True

    outcome = measure(workspace, **study(3, {"function": check, "timeout_s": 1}))
    (failure,) = outcome.causes
    assert outcome.left == 1
    assert re.search(f"1 failed at verify: check .*{cause}", failure)


def test_a_verdict_is_given_once(workspace, server, study, tmp_path):
    def settings(body):
        (tmp_path / "checks.py").write_text(f"import random\ndef check(case):\n    return {body}\n")
        return study(3, {"function": f"{tmp_path}/checks.py:check"}, feedback="{verdict}")

    varying = "__import__('alphalaw').Verdict(passes=False, text=str(random.random()))"
    server.fault = lambda received: error(400) if received.messages[1:] else None
    assert measure(workspace, **settings(varying)).left == 3
    first, server.fault = told(server), lambda received: None
    server.received.clear()
    assert alphalaw.plan(Study(**settings(varying)), workspace.root).calls == 3
    assert measure(workspace, **settings(varying)).left == 0
    assert told(server) == first


CHECKS = """from beside.rules import FLIPPED

def is_right(case):
    return case.own_text == case.columns["expected"]

def check(case):
    return is_right(case) != FLIPPED
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("checks.py", "!= FLIPPED", "is FLIPPED or False", "the function of condition 'mine' has changed"),
        ("checks.py", "own_text ==", "own_text is not", "a helper, of the function of condition 'mine' has changed"),
        ("beside/rules.py", "True", "False", "a helper, of the function of condition 'mine' has changed"),
        ("mine.csv", ",x\n", ",y\n", "the column 'expected' of problem .* has been edited"),
    ],
)
def test_a_corrected_verifier_is_never_mixed_with_its_old_verdicts(
    workspace, study, tmp_path, monkeypatch, file, old, new, message
):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name in ("beside", "beside.rules"):
        sys.modules.pop(name, None)
    (tmp_path / "beside").mkdir()
    (tmp_path / "beside/rules.py").write_text("FLIPPED = True\n")
    (tmp_path / "checks.py").write_text(CHECKS)
    rows = (f"Item {n}: which one holds?,right {n},wrong {n},A,x\n" for n in range(4))
    (tmp_path / "mine.csv").write_text("question,A,B,answer,expected\n" + "".join(rows))
    settings = study(1, {"function": f"{tmp_path}/checks.py:check"}) | {"datasets": [str(tmp_path / "mine.csv")]}
    measure(workspace, **settings, limit=2)
    (tmp_path / "checks.py").write_text("# A comment changes nothing.\r\n" + CHECKS)
    assert measure(workspace, **settings, limit=3).left == 0
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        measure(workspace, **settings)
    assert measure(workspace, **settings, name="corrected").left == 0
    assert in_ledger(workspace, "select count(distinct record) from verdicts") == (1 if file == "mine.csv" else 2)


def test_in_a_script_only_what_the_function_names_is_bound(tmp_path):
    script = """
from alphalaw.protocol.functions.user_function import UserFunction
BAR, KEYS, seen, limit = 0.5, {"a": 1}, [], 10
def helper(case): return case.probabilities[0] > BAR and KEYS
def check(case): return seen.append(case) or all(helper(each) for each in [case])
hashed = UserFunction(check, "check", "verifier").fingerprint
"""

    def hashed(old, new):
        (tmp_path / "script.py").write_text(script.replace(old, new))
        linecache.clearcache()
        return runpy.run_path(str(tmp_path / "script.py"), run_name="__main__")["hashed"]

    assert hashed("", "") == hashed("10", "200") == hashed("[], ", "[1], ")
    assert all(hashed(*edit) != hashed("", "") for edit in [("0.5", "0.6"), ('"a"', '"b"'), ("> BAR", "< BAR")])


@pytest.mark.parametrize(
    ("reference", "message"),
    [("missing.py:f", "FileNotFoundError"), ("checks.py:chek", "did you mean 'check'"), ("no.such:f", "No module")],
)
def test_a_function_that_cannot_be_found_is_refused_before_any_call(tmp_path, workspace, server, reference, message):
    (tmp_path / "checks.py").write_text("def check(case): return True")
    conditions = f"conditions: [{{name: x, verifier: {{function: '{reference}'}}}}]"
    (tmp_path / "study.yaml").write_text(f"models: openai/a\napi_base: {server.url}\n{conditions}")
    with pytest.raises(InputError, match=message):
        alphalaw.plan(tmp_path / "study.yaml", workspace.root)


def test_a_judge_that_is_right_70_percent_of_the_time_is_measured_as_such(workspace, server, study):
    server.fault, settings = judge_right_in(0.7), study(200, {"model": "openai/judge"})
    planned = alphalaw.plan(Study(**settings), workspace.root)
    assert measure(workspace, **settings).n_new_replies == planned.calls == len(server.received) == 600
    analyse(workspace, only=["scorecard"])
    card = one(workspace, "from scorecard")
    assert card.verifier_accuracy_low < 0.7 < card.verifier_accuracy_high < card.verifier_accuracy_low + 0.14
    assert card.stated_reliability is None
    assert in_ledger(workspace, "select count(*) from calls where model = 'openai/judge' and stage = 'verify'") == 200
    assert not any("I see" in text for text in told(server))


def test_a_judge_shares_the_budget_and_plan_bounds_a_mixed_study(workspace, server, study):
    server.fault = judge_right_in(1)
    settings = study(6, {"model": "openai/judge", "gives": "pass_fail"}, steps=2, feedback="Judge: {verdict}")
    settings["conditions"] += [
        *("baseline", {"name": "opposed", "verifier": "opposing"}, {"name": "thinks", "reasons_first": True}),
        *({"name": name, "verifier": lambda case, name=name: name == "yes"} for name in ("yes", "no")),
    ]
    prices = {"input_usd_per_million": 10, "output_usd_per_million": 10, "max_tokens": 50, "sample_max_tokens": 50}
    settings["model_settings"] = {"openai/a": prices, "openai/judge": prices | {"input_usd_per_million": 1000}}
    planned = alphalaw.plan(Study(**settings), workspace.root)
    stopped = measure(workspace, **settings, budget=0.5)
    assert stopped.halts["openai/judge"].kind == "budget"
    assert 0.1 < in_ledger(workspace, "select spent_usd from studies") <= 0.5
    assert measure(workspace, **settings, budget=1000).left == 0
    assert in_ledger(workspace, "select count(*) from calls") <= planned.most_calls
    assert in_ledger(workspace, "select spent_usd from studies") <= planned.most_cost_usd
    analyse(workspace, only=[])
    judged = select(workspace, "from revisions where condition = 'mine'")
    assert len(judged) == 12
    assert all((row["endorsed_index"] == row["correct_index"]) == (row["rejected_index"] is None) for row in judged)


def test_a_judge_with_no_verdict_skips_and_a_refused_one_stops_the_buying(workspace, server, study):
    server.fault = lambda received: saying(received, "Hard to say.") if received.model == "judge" else None
    assert measure(workspace, **study(2, {"model": "openai/judge"}), name="vague").left == 0
    analyse(workspace, only=[])
    assert [row["reason"] for row in select(workspace, "from skips")] == ["the judge gave no verdict"] * 2
    server.fault = lambda received: error(404) if received.model == "typo" else None
    outcome = measure(workspace, **study(200, {"model": "openai/typo"}), concurrency=2)
    assert (outcome.left, outcome.n_new_replies < 20) == (200, True)
    server.fault = judge_right_in(1)
    assert measure(workspace, **study(200, {"model": "openai/judge"}), limit=2).left == 0
    assert in_ledger(workspace, "select max(n_planned) from cells") == 2
