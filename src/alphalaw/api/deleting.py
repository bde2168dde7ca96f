"""`delete` removes a study from the ledger, and from every file that was made from it."""

import logging
from pathlib import Path

from alphalaw.api import publishing
from alphalaw.api.study_files import find_study_files
from alphalaw.store import prefect_history
from alphalaw.store.ledger import deletion
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.deletion import Deletion
from alphalaw.store.results.editions import remove_from_kept_editions
from alphalaw.store.results.exports import exports_of, exports_of_unknown_origin
from alphalaw.tabular.columns import join_names
from alphalaw.workspace import Folder, Workspace

logger = logging.getLogger("alphalaw")


def delete(study: str, workspace: Folder = None, *, drop_replies: bool = False) -> Deletion:
    """Remove a study from the ledger, the tables, the reports and export/. It does not ask for confirmation.

    By default the study's replies are kept, so that running the same study again costs nothing.

    Args:
        study: The study's name.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        drop_replies: Also delete the replies that no other study uses, the study's runs in Prefect's history, and any
            study file that was restored from a bundle.

    Returns:
        How many trials were removed, how many replies were dropped and kept, and what the study had spent.

    Raises:
        AlphalawError: If there is no such study, or it is running or has an open batch.

    Example:
        alphalaw.delete("pilot", drop_replies=True)
    """
    folder = Workspace.at(workspace)
    with Database.open(folder) as ledger:
        with ledger.writing():
            deleted = deletion.delete_study(ledger, study, drop_replies=drop_replies)
        for file in list_files_to_delete(study, folder, drop_replies=drop_replies):
            file.unlink(missing_ok=True)
        if not ledger.is_in_use():
            # A report's draft is left behind if its writer was killed, and it may hold this study.
            for draft in folder.root.glob(".report*.html.*"):
                draft.unlink(missing_ok=True)
        deletion.clear_leftovers(ledger)
    if drop_replies:
        prefect_history.delete_runs(folder, study)
    publishing.publish_results(folder)
    # Earlier editions of the results that were kept in the workspace may hold the study too.
    remove_from_kept_editions(folder, study, deleted.created_at, deleted.dropped_call_ids)

    unknown_files = exports_of_unknown_origin(folder)
    if unknown_files:
        names = join_names(file.name for file in unknown_files)
        logger.warning(
            "These files in %s were kept, because there is no record of which study they came from: %s.",
            folder.exports,
            names,
        )
    return deleted.summary


def list_files_to_delete(study: str, workspace: Workspace, *, drop_replies: bool) -> list[Path]:
    """Return the files that deleting a study removes. report.html is not among them, since it is written again."""
    files = [
        workspace.report_file(study),
        workspace.report_file(study, conversations=False),
        workspace.report_file(conversations=False),
        *exports_of(workspace, study),
    ]
    if drop_replies:
        files += find_study_files(workspace, study)
    return [file for file in files if file.exists()]
