"""Sampled solutions, and the candidates that they give an open problem."""

import asyncio

import pytest
from aiohttp import web

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.sampling import draw_samples
from alphalaw.study.settings import Study
from harness import analyse, cli, measure, one, select
from simulated.scripted import ScriptedCaller


@pytest.fixture
def run(workspace, server, problems):
    """Return a function that runs a study of `n` multiple-choice and `n_open` open problems, and builds its tables."""

    def with_settings(n, n_open=0, **settings):
        path = problems(n, n_open=n_open)
        outcome = measure(workspace, models=["openai/a"], datasets=[str(path)], api_base=server.url, **settings)
        analyse(workspace, only=["quality"])
        return outcome

    return with_settings


def respond_with(text, finish="stop", **usage):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return web.json_response(
        {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18} | usage}
    )


def test_open_answers_become_candidates(run, workspace, server):
    def stuck_on_item_0_and_wrong_on_item_1(received):
        if "Answer:" in received.text and "Item 0:" in received.text:
            return respond_with("I am stuck.")
        return respond_with("Answer: 99") if "Answer:" in received.text and "Item 1:" in received.text else None

    server.fault = stuck_on_item_0_and_wrong_on_item_1
    run(0, n_open=6, conditions=["baseline", "k8"])
    skips = select(workspace, "select condition, reason, count(*) as n from skips group by all order by 1")
    assert [(row["reason"], row["n"]) for row in skips] == [
        ("no sample gave an answer", 1),
        ("K is varied only for multiple choice", 6),
    ]
    assert one(
        workspace, "select count(*) as n, count(answer) as answered from samples where problem_id = 'p0'"
    ).__dict__ == {"n": 8, "answered": 0}
    wrong = one(workspace, "from revisions where problem_id = 'p1'")
    assert (wrong.candidates, wrong.correct_index, wrong.vote_shares) == (["99", "none of these"], 1, [1, 0])
    for row in select(workspace, "from revisions join problems using (problem_id) where problem_id > 'p1'"):
        values = [float(candidate) for candidate in row["candidates"][:-1]]
        assert len(set(values)) == len(values)
        assert values[row["correct_index"]] == float(row["answer"])
        assert sum(row["vote_shares"]) == pytest.approx(1)
    shown = cli(workspace, "show", "p1").out
    assert "sample 7: 99 (wrong)" in shown
    assert "skipped: K is varied" in shown


@pytest.mark.parametrize(("ignores_n", "requests"), [(False, 1), (True, 8)])
def test_samples_come_in_one_request_or_are_topped_up(run, workspace, server, ignores_n, requests):
    server.ignores_n = ignores_n
    assert run(3, samples=8, conditions=["baseline"]).n_new_replies == 3 * (requests + 2)
    assert one(workspace, "select count(answer) as n from samples").n == 24
    assert len({received.body["seed"] for received in server.received}) == len(server.received)


def test_a_sample_with_two_answers_casts_no_vote():
    caller = ScriptedCaller("Answer: 24\nOld answer: 18", "Answer: 18\nWait, it is 24.", "Answer: 24</s>")
    samples = asyncio.run(draw_samples(caller, Study(samples=3), Problem("p", "How many?", "24")))
    assert (len(samples.locations), samples.ranking, samples.grades["24"].distance) == (3, ["24"], 0)
