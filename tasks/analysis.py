"""From revisions to tables and the report. The analyst's process does the work.

The tasks are async so that they share the flow's client. Prefect would make a new one for each plain task.
"""

from prefect import task

from alphalaw.running.analyst import Analyst
from alphalaw.running.publisher import Publisher
from alphalaw.tasks.recording import PLAIN
from alphalaw.workspace import Workspace


@task(task_run_name="validate · {study}", **PLAIN)
async def validate(analyst: Analyst, study: str) -> None:
    """Run the Great Expectations suites, which mark clean revisions and exclude cells."""
    analyst.do(Publisher.validate, study)


@task(task_run_name="{table} · {study}", **PLAIN)
async def tabulate(analyst: Analyst, table: str, study: str) -> None:
    """Select with SQL, fit, and store one table's rows for one study."""
    analyst.do(Publisher.tabulate, table)


@task(task_run_name="report", **PLAIN)
async def report(analyst: Analyst, workspace: Workspace) -> None:
    """Write report.html from the published tables."""
    analyst.do(Publisher.write_report, workspace)
