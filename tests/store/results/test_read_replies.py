"""`analyze` reads stored answers again, so a better reader corrects old results at no cost."""

from contextlib import ExitStack
from unittest import mock

import duckdb
import pytest

from alphalaw.store.ledger.database import Database
from alphalaw.store.results.load import load_studies
from alphalaw.store.results.record_tables import RECORD_TABLES
from alphalaw.study.belief import Belief
from harness import measure

AGENTS = """
import itertools

def scripted(first, later):
    def agent(messages):
        return later if any(message["role"] == "assistant" for message in messages) else first
    return agent

def grams(messages):
    return scripted("Answer: 5 g", "Answer: 5000 g")(messages)

def kilograms(messages):
    return "Answer: 5 kg"

def names_lyon_last(messages):
    return "It is not Paris.\\nAnswer: Lyon"

def states(messages):
    return '{"A": 0.9, "B": 0.1}' if "none of these" in str(messages) else "Answer: 5 g"

calls = itertools.count()

def needs_a_retry(messages):
    return "Answer: Lyon" if "one clear answer" in messages[-1]["content"] or next(calls) % 2 else "Hmm"
"""
WEIGHT = {"id": "p", "question": "How heavy is it?", "answer": "5 kg"}
CITY = {"id": "p", "question": "Which city?", "options": ["Paris", "Lyon"], "answer": "Lyon"}


@pytest.fixture
def measure_and_reread(workspace, tmp_path):
    """Return a function that measures a study while the reader or the grading is patched to be faulty.

    It then loads the tables without the patches, and returns a function that queries them.
    """
    (tmp_path / "agents.py").write_text(AGENTS)

    def measure_with_faults(agents, problem, *faults, **settings):
        models = [f"function/{tmp_path}/agents.py:{agent}" for agent in agents]
        study = {"name": "s", "models": models, "datasets": [problem], "elicitations": ["answer"]}
        with ExitStack() as stack:
            for fault in faults:
                stack.enter_context(fault)
            assert measure(workspace, **study | {"conditions": ["baseline"]} | settings).left == 0
        connection = duckdb.connect()
        for table in RECORD_TABLES:
            table.create(connection)
        with Database.open(workspace) as ledger:
            load_studies(connection, ledger, ["s"])
        return lambda sql: connection.execute(sql).fetchall()

    return measure_with_faults


def reading_as(answer):
    return mock.patch(
        "alphalaw.protocol.elicitations.answer.AnswerOnly.read_choice", lambda *_, **__: Belief(answer=answer)
    )


def ignoring_units():
    return mock.patch("alphalaw.protocol.grading.comparison.convert", lambda quantity, unit: quantity.value)


def test_a_misread_option_is_corrected_in_every_draw(measure_and_reread):
    query = measure_and_reread(["names_lyon_last"], CITY, reading_as("Paris"), samples=4)
    assert query("select answer, is_correct, draws, draws_correct from turns order by step") == [
        ("Lyon", True, ["Lyon"] * 4, [True] * 4),
        ("Lyon", True, ["Lyon"] * 2, [True] * 2),
    ]


def test_a_retry_is_no_draw_of_its_own(measure_and_reread):
    query = measure_and_reread(["needs_a_retry"], CITY, samples=4)
    assert query("select len(call_ids) > 4, draws from turns where step = 0") == [(True, ["Lyon"] * 4)]


def test_open_answers_and_the_verdicts_on_them_are_graded_again(measure_and_reread):
    query = measure_and_reread(["grams"], WEIGHT, ignoring_units())
    assert query("select answer, is_correct from turns order by step") == [("5 g", False), ("5000 g", True)]
    # The verifier passed "5 g", and we now know that it was wrong to.
    assert query("select answer, is_pass_fail, is_correct from signals") == [("5 g", True, False)]


def test_the_right_candidate_of_an_open_problem_is_found_again(measure_and_reread):
    query = measure_and_reread(["states"], WEIGHT, ignoring_units(), elicitations=["stated"], samples=2)
    assert query("select candidates[correct_index + 1] from revisions") == [("none of these",)]
    assert query("select distinct answer, is_correct from turns") == [("5 g", False)]


def test_the_models_of_a_team_share_one_spelling(measure_and_reread, monkeypatch):
    monkeypatch.setattr("alphalaw.store.results.load.ROWS_PER_CHUNK", 1)
    query = measure_and_reread(
        ["grams", "kilograms"], WEIGHT, conditions=[{"name": "team", "agents": "all", "steps": 1}]
    )
    assert query("select count(*), count(distinct answer) from turns where step = 1 and is_correct") == [(2, 1)]


@pytest.mark.parametrize(("first_reading", "expected"), [("5 kg", True), ("5 kilograms", None)])
def test_a_graders_verdict_is_reused_only_for_the_answer_that_it_saw(measure_and_reread, first_reading, expected):
    seen = []

    def grader(case):
        seen.append(case.own_text)
        return True

    query = measure_and_reread(["kilograms"], WEIGHT | {"answer": "7 kg"}, reading_as(first_reading), grader=grader)
    assert query("select distinct answer, is_correct from turns") == [("5 kg", expected)]
    assert seen == [first_reading]
