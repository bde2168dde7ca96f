"""The verifiers and the grader. Each is given a Case, whose own_text is the agent's current code."""

import random
import subprocess
import sys

from alphalaw import Case, Verdict

FLAKINESS = 0.3


def passes(code: str, tests: str) -> bool:
    try:
        ran = subprocess.run(
            [sys.executable, "-IS", "-"], input=f"{code}\n{tests}".encode(), capture_output=True, timeout=10
        )
    except subprocess.TimeoutExpired:
        return False
    return ran.returncode == 0


def failure(test: str) -> Verdict:
    return Verdict(passes=False, text=f"This test fails:\n{test}")


def visible_tests(case: Case) -> Verdict:
    failed = next((test for test in case.columns["visible"].splitlines() if not passes(case.own_text, test)), None)
    return failure(failed) if failed else Verdict(passes=True, text="All tests pass.")


def flaky_tests(case: Case) -> Verdict:
    is_flaky = random.Random(f"{case.problem.id} {case.step}").random() < FLAKINESS
    return failure(case.columns["visible"].splitlines()[0]) if is_flaky else visible_tests(case)


def hidden_tests(case: Case) -> bool:
    return passes(case.own_text, f"{case.columns['visible']}\n{case.columns['hidden']}")
