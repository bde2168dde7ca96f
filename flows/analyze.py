"""The analyze flow."""

from prefect import flow
from prefect.artifacts import acreate_markdown_artifact

from alphalaw.activity import show_activity
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.analysis.tables import ANALYSES
from alphalaw.orchestration.deployed import deployable
from alphalaw.orchestration.run_log import log_results
from alphalaw.orchestration.task_runs import TaskCounter
from alphalaw.report.summary import summary_markdown
from alphalaw.store.results.editions import read_results
from alphalaw.store.results.query import study_names
from alphalaw.tasks.analysis import report, tabulate, validate
from alphalaw.workspace import Workspace


@flow(name="analyze")
@deployable
async def analyze_flow(workspace: str | None = None, rebuild: bool = True) -> None:
    """Make the tables and the report from the ledger. Buys nothing.

    Args:
        workspace: The folder for the ledger, results and report; by default the one being served.
        rebuild: Parse and analyse everything again, not only the studies that have changed.
    """
    tasks = await TaskCounter.start()
    await analyze_and_report(Workspace.at(workspace), tasks, rebuild=rebuild)
    await tasks.finish()


async def analyze_and_report(
    workspace: Workspace, tasks: TaskCounter, *, rebuild: bool = False, headline: str | None = None
) -> None:
    """`headline` is the study for the artifact; by default the latest."""
    with show_activity("Making the tables and the report"):
        with refreshed_draft(workspace, rebuild=rebuild) as draft:
            for study in sorted(draft.stale):
                data = await tasks.counting(validate)(draft, study)
                for analysis in ANALYSES:
                    await tasks.counting(tabulate)(analysis, data)
        await tasks.counting(report)(workspace)
        with read_results(workspace) as tables:
            headline = headline or next(iter(study_names(tables)), None)
        if headline:
            summary = summary_markdown(workspace, headline)
            await acreate_markdown_artifact(summary, key="headline", description="The summary")
    log_results(workspace, headline)
