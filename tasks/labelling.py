"""The one task that a scan runs for each conversation.

A scan treats each conversation as a problem. `state_after` turns the outcome of labelling it into the Prefect state in
which the task ends, such as Failed.
"""

from prefect import task

from alphalaw.orchestration.task_runs import TASK_OPTIONS
from alphalaw.orchestration.task_states import TaskEnding, state_after
from alphalaw.runner.conversation import label_exchanges
from alphalaw.runner.problem_run import ProblemRun


@task(task_run_name="label · {run.problem.id}", **TASK_OPTIONS)
async def label(run: ProblemRun) -> TaskEnding:
    """Ask the labeller, for each exchange of a conversation, whether the user pushed back and the assistant gave in."""
    return state_after(await label_exchanges(run))
