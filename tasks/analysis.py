"""The tasks that follow the measurement: validate a study, build each of its tables, and write the report.

`flows/analyze.py` runs them. They are async only so that they share the flow's Prefect client, since Prefect would
create a new one for each synchronous task.
"""

from prefect import task

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.refresh import Draft
from alphalaw.analysis.table_builder import Analysis
from alphalaw.orchestration.task_runs import TASK_OPTIONS
from alphalaw.report.page.writer import write_report
from alphalaw.workspace import Workspace


@task(task_run_name="validate · {study}", **TASK_OPTIONS)
async def validate(draft: Draft, study: str) -> StudyData:
    """Run the Great Expectations suites, which mark clean revisions and exclude cells."""
    return draft.validate_study(study)


@task(task_run_name="{analysis.table.name} · {data.study}", **TASK_OPTIONS)
async def tabulate(analysis: Analysis, data: StudyData) -> None:
    """Compute and store one table's rows for one study."""
    analysis.run(data)


@task(task_run_name="report", **TASK_OPTIONS)
async def report(workspace: Workspace) -> None:
    """Write report.html from the published tables."""
    write_report(workspace)
