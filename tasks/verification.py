"""The last of a problem's three tasks. `flows/study.py` runs it once the priors are known.

A problem's tasks are `sample`, `elicit` and `verify_and_revise`. `state_after` turns what happened to the problem's
trials into the Prefect state in which the task ends, such as Failed.
"""

from prefect import task

from alphalaw.orchestration.task_runs import TASK_OPTIONS
from alphalaw.orchestration.task_states import TaskEnding, state_after
from alphalaw.runner.conversation import run_rounds
from alphalaw.runner.problem_run import ProblemRun


@task(task_run_name="verify and revise · {run.model} · {run.problem.id}", **TASK_OPTIONS)
async def verify_and_revise(run: ProblemRun) -> TaskEnding:
    """Get each source's verdict on each answer, show it to the agent, and ask for the agent's belief again.

    This repeats for each round of each condition. A trial is stored as soon as its last round is answered.
    """
    return state_after(await run_rounds(run))
