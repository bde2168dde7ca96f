"""The second of a problem's three tasks. `flows/study.py` runs it after any sampling.

A problem's tasks are `sample`, `elicit` and `verify_and_revise`. `state_after` turns what happened to the problem's
trials into the Prefect state in which the task ends, such as Failed.
"""

from prefect import task

from alphalaw.orchestration.task_runs import TASK_OPTIONS
from alphalaw.orchestration.task_states import TaskEnding, state_after
from alphalaw.runner.conversation import elicit_priors
from alphalaw.runner.problem_run import ProblemRun


@task(task_run_name="elicit · {run.model} · {run.problem.id}", **TASK_OPTIONS)
async def elicit(run: ProblemRun) -> TaskEnding:
    """Ask each agent for its belief before any feedback, in every condition.

    Conditions that open with the same prompt share one prior, which is asked for only once.
    """
    return state_after(await elicit_priors(run))
