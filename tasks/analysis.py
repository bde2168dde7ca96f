"""From revisions to tables and the report.

The tasks are async so that they share the flow's client. Prefect would make a new one for each plain task.
"""

from prefect import task

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.refresh import Draft
from alphalaw.analysis.table_builder import Analysis
from alphalaw.orchestration.task_runs import PLAIN
from alphalaw.report.page.writer import write_report
from alphalaw.workspace import Workspace


@task(task_run_name="validate · {study}", **PLAIN)
async def validate(draft: Draft, study: str) -> StudyData:
    """Run the Great Expectations suites, which mark clean revisions and exclude cells."""
    return draft.validate_study(study)


@task(task_run_name="{analysis.table.name} · {data.study}", **PLAIN)
async def tabulate(analysis: Analysis, data: StudyData) -> None:
    """Select with SQL, fit, and store one table's rows for one study."""
    analysis.run(data)


@task(task_run_name="report", **PLAIN)
async def report(workspace: Workspace) -> None:
    """Write report.html from the published tables."""
    write_report(workspace)
