"""The analyze flow, which turns the ledger into the tables and the report. The other flows end with the same steps."""

from prefect import flow
from prefect.artifacts import acreate_markdown_artifact

from alphalaw.activity import show_activity
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.analysis.tables import ANALYSES
from alphalaw.orchestration.deployed import deployable
from alphalaw.orchestration.run_log import log_results
from alphalaw.orchestration.task_runs import TaskTracker
from alphalaw.report.summary import summary_markdown
from alphalaw.store.results.editions import read_results
from alphalaw.store.results.query import study_names
from alphalaw.tasks.analysis import report, tabulate, validate
from alphalaw.workspace import Workspace


@flow(name="analyze")
@deployable
async def analyze_flow(workspace: str | None = None, rebuild: bool = True) -> None:
    """Make the tables and the report from the ledger. Calls no model.

    Args:
        workspace: The folder for the ledger, results and report; by default the one being served.
        rebuild: Parse and analyse everything again, not only the studies that have changed.
    """
    tasks = await TaskTracker.start()
    await analyze_and_report(Workspace.at(workspace), tasks, rebuild=rebuild)
    await tasks.finish()


async def analyze_and_report(
    workspace: Workspace, tasks: TaskTracker, *, rebuild: bool = False, summary_of: str | None = None
) -> None:
    """Validate and tabulate each study that has changed, publish the tables, and write the report.

    Args:
        workspace: Where the ledger and the results are.
        tasks: The tracker of the current flow run.
        rebuild: Whether to analyse the unchanged studies too.
        summary_of: The study whose summary Prefect's UI shows. By default it is the latest.
    """
    with show_activity("Making the tables and the report"):
        # The draft is published when this block ends.
        with refreshed_draft(workspace, rebuild=rebuild) as draft:
            for study in sorted(draft.stale):
                data = await tasks.run(validate, draft, study)
                for analysis in ANALYSES:
                    await tasks.run(tabulate, analysis, data)
        await tasks.run(report, workspace)

        summary_of = summary_of or _latest_study(workspace)
        if summary_of:
            summary = summary_markdown(workspace, summary_of)
            await acreate_markdown_artifact(summary, key="headline", description="The summary")
    log_results(workspace, summary_of)


def _latest_study(workspace: Workspace) -> str | None:
    with read_results(workspace) as tables:
        latest_first = study_names(tables)
    return latest_first[0] if latest_first else None
