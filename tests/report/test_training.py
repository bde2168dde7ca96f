"""With `training_step` on the models, the report draws each term as a curve over training."""

import pytest

from alphalaw import Results
from alphalaw.report.sections.training import name_training_runs
from harness import simulate
from simulated.agent import Agent


def test_a_term_is_drawn_in_the_order_of_training(workspace, problems):
    steps = {"late": 2000, "early": 0, "middle": 1000}
    agents = {name: Agent(deference=step / 1000, noise=0.2, floor=0.01) for name, step in steps.items()}
    settings = {name: {"id": f"openai/{name}", "training_step": step} for name, step in steps.items()}
    simulate(workspace, agents, problems(60), conditions=["varied"], model_settings=settings)

    (curve,) = [trace for trace in Results(workspace).figure("deference_over_training").data if trace.hovertext]
    assert curve.x == (0, 1000, 2000)
    assert curve.y == pytest.approx((0, 1, 2), abs=0.4)


@pytest.mark.parametrize(
    ("steps", "n_runs"),
    [
        ({"base": 0, "sft-500": 500, "sft-900": 900, "final": 1000}, 1),
        ({"olmo-1b@step100": 100, "olmo-1b@step200": 200, "olmo-7b@step100": 100, "olmo-7b@step200": 200}, 2),
        ({"sft-100": 100, "sft-200": 200, "dpo-150": 150, "dpo-300": 300}, 2),
    ],
)
def test_checkpoints_of_different_runs_are_not_joined(steps, n_runs):
    assert len(set(name_training_runs(steps).values())) == n_runs
