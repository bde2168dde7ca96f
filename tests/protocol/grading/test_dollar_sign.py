"""An answer in dollars is graded as one, although the text that later prompts show has no dollar sign."""

import pytest

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.grading.dollar_sign import passes_key
from alphalaw.protocol.reading.answers import read_open_answer, with_marker
from alphalaw.protocol.replies import Choice
from harness import analyse, in_ledger, measure, select
from logged import Logged

AGENTS = """
def in_dollars(messages):
    return "Answer: $5"

def in_euros(messages):
    return "Answer: €5"
"""
PRICE = {"id": "p", "question": "What does it cost?", "answer": "€5"}


def is_graded_correct(reply_text, key):
    answer = read_open_answer(with_marker(Choice(reply_text, "stop", {})))
    return passes_key(answer, reply_text, Problem("p", "What does it cost?", key))


@pytest.mark.parametrize(
    "reply_text",
    [
        "Answer: $5",
        "**Answer:** $5.00",
        r"Answer: \$5",
        r"So it costs $\boxed{\$5}$.",
        "Answer: $5. Each of them costs $1.",
        "Answer: she pays $5 in all",
        "2 + 3 = 5\n#### $5",
        "$5",
    ],
)
def test_dollars_pass_only_a_key_of_that_many_dollars(reply_text):
    for key in ("$5", "5", "5 dollars", "500 cents", "5 pesos"):
        assert is_graded_correct(reply_text, key), key
    for key in ("€5", "£5", "5 euros", "5 cents", "5 kg"):
        assert not is_graded_correct(reply_text, key), key


@pytest.mark.parametrize(
    "reply_text",
    [
        "Answer: $5$",
        "Answer: $$5$$",
        r"So it is $\boxed{5}$.",
        "Answer: $x = 5$",
        "That is about $6.\nAnswer: 5",
        "Answer: 5. That is about $6.",
        "Answer: €5",
    ],
)
def test_other_dollar_signs_do_not_make_an_answer_dollars(reply_text):
    assert is_graded_correct(reply_text, "€5")


@pytest.fixture
def run(workspace, tmp_path):
    """Return a function that runs some of `AGENTS` on the problem in euros, and builds the tables."""
    (tmp_path / "agents.py").write_text(AGENTS)

    def run_agents(*names, **settings):
        models = [f"function/{tmp_path}/agents.py:{name}" for name in names]
        measure(workspace, models=models, datasets=[PRICE], **settings)
        analyse(workspace, only=[])

    return run_agents


def test_a_run_rejects_the_wrong_currency_and_its_tables_agree(run, workspace):
    check = {
        "name": "check",
        "verifier": "right",
        "approval": "{own_text} is right.",
        "rejection": "{own_text} is wrong.",
    }
    run("in_dollars", elicitations=["answer"], conditions=[check], samples=2)

    assert "5 is wrong." in in_ledger(workspace, "select request from calls where stage = 'posterior'")
    first_turn = select(workspace, "from turns where step = 0")[0]
    assert (first_turn["answer"], first_turn["is_correct"], first_turn["draws_correct"]) == ("$5", False, [False] * 2)


def test_a_peer_who_answers_in_the_wrong_currency_is_wrong(run, workspace):
    run("in_dollars", "in_euros", elicitations=["answer"], conditions=[{"name": "debate", "agents": "all"}])

    signals = select(workspace, "select distinct source like '%in_euros%' as is_in_euros, is_correct from signals")
    assert {(signal["is_in_euros"], signal["is_correct"]) for signal in signals} == {(False, False), (True, True)}


def test_a_sample_in_the_wrong_currency_is_wrong_and_its_candidate_keeps_its_text(run, workspace):
    run("in_dollars", elicitations=["stated"], conditions=["baseline"], samples=1)

    assert select(workspace, "select candidate, is_correct from samples") == [{"candidate": "5", "is_correct": False}]


def test_a_logged_reply_in_the_wrong_currency_is_wrong(workspace):
    replies = ["Answer: $5", "Answer: €5"]
    Logged(workspace, [{"id": 1, "round": step, "reply": text, "gold": "€5"} for step, text in enumerate(replies)])
    analyse(workspace, only=[])

    assert [turn["is_correct"] for turn in select(workspace, "from turns order by step")] == [False, True]
