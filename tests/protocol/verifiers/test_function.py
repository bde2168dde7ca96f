"""A user's function as the verifier."""

import asyncio
import re
import sys
import threading

import pytest

import alphalaw
from alphalaw import InputError, Study, Verdict
from harness import analyse, in_ledger, measure, one, select
from simulated.server import error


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


def feedback_sent(server):
    """Return the feedback in each request for a posterior, without the instruction that follows it."""
    last_turns = [request.messages[-1]["content"] for request in server.received if len(request.messages) > 1]
    return sorted(turn.rpartition("\n\n")[0] for turn in last_turns)


def test_a_function_passes_or_fails_over_several_steps_with_its_own_text(workspace, server, study):
    cases = []

    def run_tests(case):
        cases.append((case.problem.id, case.step, case.own_text, case.columns["domain"]))
        return Verdict(passes=case.own_text.startswith("right"), text=f"log {{question}} {case.step}")

    assert measure(workspace, **study(8, run_tests, steps=2)).left == 0
    analyse(workspace, only=[])
    rows = select(workspace, "from revisions join problems using (problem_id)")
    answers = [row["candidates"][row["prior"].index(max(row["prior"]))] for row in rows]
    assert sorted(cases) == sorted(
        (row["problem_id"], row["step"], answer, row["domain"]) for row, answer in zip(rows, answers, strict=True)
    )
    assert [row["rejected_index"] is None for row in rows] == [answer.startswith("right") for answer in answers]
    assert {(row["is_pass_fail"], row["reliability"], row["evidence"]) for row in rows} == {(True, None, None)}
    pattern = r"A check says that your answer, [A-D], is (right|wrong)\.\nlog \{question\} [12]"
    assert all(re.fullmatch(pattern, text) for text in feedback_sent(server))
    analyse(workspace, rebuild=True, only=[])
    assert len(cases) == len(rows) == 16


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
    assert all(re.fullmatch(r"A check says that option [A-D] is correct\.", text) for text in feedback_sent(server))


async def exits(case):
    sys.exit(3)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda case: 1 / 0, r"raised ZeroDivisionError\('division by zero'\) \(test_function.py, line \d+\)"),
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
    first = feedback_sent(server)
    server.fault = lambda received: None
    server.received.clear()
    assert alphalaw.plan(Study(**settings(varying)), workspace.root).calls == 3
    assert measure(workspace, **settings(varying)).left == 0
    assert feedback_sent(server) == first


CHECKS = """from beside.rules import FLIPPED

def is_right(case):
    return case.own_text == case.columns["expected"]

def check(case):
    return is_right(case) != FLIPPED
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("checks.py", "!= FLIPPED", "is FLIPPED or False", "The function of condition 'mine' has changed"),
        ("checks.py", "own_text ==", "own_text is not", "a helper, of the function of condition 'mine' has changed"),
        ("beside/rules.py", "True", "False", "a helper, of the function of condition 'mine' has changed"),
        ("mine.csv", ",x\n", ",y\n", "The column 'expected' of problem .* has been edited"),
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
