"""Make the tables and the report directly, after a command that changed the ledger without calling a model.

A run does this in a Prefect flow. Here, starting Prefect would take longer than the analysis itself.
"""

from alphalaw.activity import show_activity
from alphalaw.analysis.published import publish
from alphalaw.workspace import Workspace


def publish_results(workspace: Workspace) -> None:
    """Bring the results up to date with the ledger, and write the report again."""
    from alphalaw.report.page.writer import write_report

    with show_activity("Making the tables and the report"):
        publish(workspace)
        write_report(workspace)
