"""The first of a problem's three tasks. `flows/study.py` runs it only if the problem needs samples.

A problem's tasks are `sample`, `elicit` and `verify_and_revise`. `state_after` turns what happened to the problem's
trials into the Prefect state in which the task ends, such as Failed.
"""

from prefect import task

from alphalaw.orchestration.task_runs import TASK_OPTIONS
from alphalaw.orchestration.task_states import TaskEnding, state_after
from alphalaw.runner.conversation import sample_solutions
from alphalaw.runner.problem_run import ProblemRun


@task(task_run_name="sample · {run.model} · {run.problem.id}", **TASK_OPTIONS)
async def sample(run: ProblemRun) -> TaskEnding:
    """Have the model solve the problem several times, and extract the answer of each solution.

    For an open question, these answers become the candidates. All conditions share them.
    """
    return state_after(await sample_solutions(run))
