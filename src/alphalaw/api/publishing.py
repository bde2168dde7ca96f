"""Making the tables and the report without a flow."""

from alphalaw.activity import show_activity
from alphalaw.analysis.published import publish
from alphalaw.workspace import Workspace


def publish_results(workspace: Workspace) -> None:
    from alphalaw.report.page.writer import write_report

    with show_activity("Making the tables and the report"):
        publish(workspace)
        write_report(workspace)
