"""The analyze flow."""

from prefect import flow
from prefect.artifacts import acreate_markdown_artifact

from alphalaw.activity import doing
from alphalaw.flows.deployed import deployable
from alphalaw.flows.run_log import log_results
from alphalaw.running.analyst import analyst
from alphalaw.running.publisher import Publisher
from alphalaw.tasks.analysis import report, tabulate, validate
from alphalaw.tasks.recording import TaskCounter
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
    with doing("Making the tables and the report"), analyst() as process:
        for study, tables in process.do(Publisher.begin, workspace, rebuild).items():
            await validate(process, study)
            for table in tables:
                await tabulate(process, table, study)
            tasks.ended += 1 + len(tables)
        process.do(Publisher.publish)
        await report(process, workspace)
        tasks.ended += 1
        summary = process.do(Publisher.summary, workspace, headline)
    log_results(workspace)
    if summary:
        await acreate_markdown_artifact(summary, key="headline", description="The summary")
