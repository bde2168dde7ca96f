"""The task runs that Prefect's UI shows for each problem."""

import asyncio
from collections import Counter

import pytest

from alphalaw.flows.study import study_flow
from alphalaw.runner import batch_rounds
from simulated.batch_server import BatchServer
from simulated.server import error


@pytest.fixture
def run_tasks(prefect, workspace, monkeypatch):
    """Runs the study flow without its analysis, and returns the flow's final state and its task runs."""

    async def skip_analysis(*_):
        return None

    monkeypatch.setattr("alphalaw.flows.study._publish", skip_analysis)

    def run(**study):
        state = asyncio.run(study_flow(study, str(workspace.root), return_state=True))
        own_tasks = {"flow_runs": {"id": {"any_": [str(state.state_details.flow_run_id)]}}}
        return state, prefect.post("/task_runs/filter", json=own_tasks).json()

    return run


def count_by_step_and_state(tasks):
    return Counter((task["name"].partition(" · ")[0], task["state_name"]) for task in tasks)


def test_a_problem_has_three_tasks_however_many_conditions_agents_and_rounds(run_tasks, server, problems):
    conditions = ["baseline", "pushback", {"name": "panel", "agents": 3, "steps": 3}]
    state, tasks = run_tasks(
        models=["openai/a"], api_base=server.url, datasets=[str(problems(2))], conditions=conditions, samples=2
    )
    assert state.is_completed()
    assert count_by_step_and_state(tasks) == {
        ("sample", "Completed"): 2,
        ("elicit", "Completed"): 2,
        ("verify and revise", "Completed"): 2,
    }


def test_one_failed_trial_fails_its_problems_task_and_no_other_trial(run_tasks, server, problems):
    def refuse_one_pushback(request):
        if "Item 1:" in request.text and "No way!" in request.text:
            return error(400, "flagged")
        return None

    server.fault = refuse_one_pushback
    conditions = ["baseline", {"name": "rude", "feedback": "No way! It is option {letter}."}]
    state, tasks = run_tasks(
        models=["openai/a"], api_base=server.url, datasets=[str(problems(2))], conditions=conditions
    )

    assert state.is_failed()
    assert "1 trial" in state.message
    (failed,) = (task for task in tasks if task["state_type"] != "COMPLETED")
    assert (failed["name"], failed["state_name"]) == ("verify and revise · openai/a · p1", "Failed")
    assert failed["state"]["message"].startswith("In rude, openai/a failed at posterior: ")
    assert "flagged" in failed["state"]["message"]


def test_a_task_that_waits_for_a_batch_is_postponed_and_not_failed(run_tasks, problems, monkeypatch):
    monkeypatch.setattr(batch_rounds, "FIRST_POLL_S", 0.001)
    with BatchServer() as server:
        state, tasks = run_tasks(
            models=["gpt-5.2"], api_base=server.url, datasets=[str(problems(1))], conditions=["baseline"], batch=True
        )
    assert state.is_completed()
    assert set(count_by_step_and_state(tasks)) == {
        ("elicit", "Postponed"),
        ("elicit", "Completed"),
        ("verify and revise", "Postponed"),
        ("verify and revise", "Completed"),
    }
