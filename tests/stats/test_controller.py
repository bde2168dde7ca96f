import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphalaw import Controller, update
from alphalaw.stats.law import verifier_evidence
from harness import ROOT
from simulated.agent import Agent


def brier_over_seven_steps(agent, controlled):
    generator, scores = np.random.default_rng(0), []
    for _ in range(600):
        beliefs, controller = agent.priors(np.array([0]), 4, generator), Controller(memory=0.9)
        for _ in range(7):
            evidence = np.array(
                [verifier_evidence(4, 0 if generator.random() < 0.9 else generator.integers(1, 4), 0.9)]
            )
            proposed = agent.revise(beliefs, evidence, generator)
            beliefs = controller(beliefs[0], evidence[0], proposed[0]).posterior[None] if controlled else proposed
            scores.append(((beliefs[0] - [1, 0, 0, 0]) ** 2).sum())
    return np.mean(scores)


def test_it_lowers_the_brier_score_of_an_agent_that_overshoots():
    agent = Agent(1.5, noise=0.1, error_rate=None)
    assert brier_over_seven_steps(agent, True) < 0.7 * brier_over_seven_steps(agent, False)


def test_it_leaves_a_bayesian_alone():
    agent = Agent(error_rate=None)
    assert brier_over_seven_steps(agent, True) == pytest.approx(brier_over_seven_steps(agent, False), abs=1e-12)


def test_an_overshoot_is_brought_back_to_bayes():
    prior, evidence = [0.5, 0.3, 0.2, 0], [0.1, 0.7, 0.1, 0.1]
    correction = Controller()(prior, evidence, update(prior, evidence, 1.6))
    assert (correction.diagnosis, correction.alpha) == ("rescaled", pytest.approx(1.6))
    assert correction.posterior == pytest.approx(update(prior, evidence))
    assert Controller()(prior, evidence, update(prior, evidence, 1.1)).diagnosis == "accepted"


@pytest.mark.parametrize(("prior", "evidence", "posterior"), [([1, 0], [1, 9], [0, 1]), ([1, 1], [1, 1], [0.9, 0.1])])
def test_an_uninformative_step_passes_through(prior, evidence, posterior):
    correction = Controller()(prior, evidence, posterior)
    assert (correction.diagnosis, correction.alpha, list(correction.posterior)) == ("uninformative", None, posterior)


@given(
    st.lists(st.lists(st.just(0.0) | st.floats(1e-300, 1), min_size=4, max_size=4).filter(any), min_size=3, max_size=3)
)
def test_the_result_is_a_distribution_with_the_same_order(vectors):
    corrected, proposed = Controller()(*vectors).posterior, np.array(vectors[2])
    assert corrected.sum() == pytest.approx(1)
    assert ((corrected > 0) == (proposed > 0)).all()
    assert corrected[proposed.argmax()] == corrected.max()


def test_the_example_damps_a_loop_over_http(server, capsys):
    server.agents["hot"] = Agent(1.6, grid=0.001, concentration=20)
    runpy.run_path(ROOT / "examples/controlled_loop.py")["main"]("openai/hot", server.url)
    assert capsys.readouterr().out.count("rescaled") == 3
