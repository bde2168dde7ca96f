"""The commands `status`, `abandon`, `bundle` and `delete`.

They work on the ledger rather than on the published results, so they are up to date even while a study runs.
"""

import logging
from collections.abc import Sequence

from alphalaw.api import bundling, deleting
from alphalaw.cli.flags import WorkspaceFlag
from alphalaw.cli.terminal import confirm, print_line, print_paragraph, print_table
from alphalaw.errors import InputError
from alphalaw.report.numbers import money
from alphalaw.store.ledger import batches, deletion, progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.editions import kept_edition_warnings
from alphalaw.tabular.columns import join_names
from alphalaw.workspace import Workspace

logger = logging.getLogger("alphalaw")

MAX_CAUSES_PER_STUDY = 5
STATUS_COLUMNS = ("study", "planned", "done", "failed", "fallback", "skipped", "calls", "spent")
STATUS_LEGEND = (
    "A trial is one problem under one model, elicitation and condition. The columns from planned to skipped count "
    "trials.\nA fallback is a trial that is done, but had an unusable reply."
)
BYTES_PER_MEGABYTE = 1e6


def status(*, workspace: WorkspaceFlag = None) -> None:
    """Print each study's progress and spending, and then what is unfinished and why."""
    folder = Workspace.at(workspace)
    if not folder.has_ledger:
        print_line(f"{folder.root} holds no study yet.")
        return
    with Database.open(folder) as ledger:
        statuses = progress.study_statuses(ledger)
        if statuses:
            print_table(STATUS_COLUMNS, [_status_row(study_status) for study_status in statuses])
        print_line(f"\n{STATUS_LEGEND}")
        _print_unfinished_work(ledger, [study_status.study for study_status in statuses])
    # An earlier edition of the results is kept if it may hold something that the user wrote to it.
    for warning in kept_edition_warnings(folder):
        logger.warning("%s", warning)


def _status_row(row: progress.StudyStatus) -> list[object]:
    if not row.unpriced_calls:
        spent = money(row.spent_usd)
    elif row.spent_usd:
        spent = f"{money(row.spent_usd)} + {row.unpriced_calls} calls of unknown cost"
    else:
        spent = "unknown"
    return [row.study, row.planned, row.done, row.failed, row.fallback, row.skipped, row.calls, spent]


def _print_unfinished_work(ledger: Database, studies: Sequence[str]) -> None:
    for row in progress.model_progress(ledger):
        if row.n_finished < row.n_planned:
            print_line(f"{row.study}: {row.model} is unfinished: {row.n_finished} of {row.n_planned} trials are done.")
    for study in studies:
        for failure in progress.failure_causes(ledger, study)[:MAX_CAUSES_PER_STUDY]:
            print_line(f"{study}: {failure.model}: {failure.n_problems} failed at {failure.stage}: {failure.cause}")
    for batch in batches.outstanding_batches(ledger):
        print_line(f"{batch.study}: {batch.describe()}")


def abandon(batch: str, /, *, workspace: WorkspaceFlag = None) -> None:
    """Close a batch without collecting its replies.

    Args:
        batch: The batch's id, as alphalaw status prints it.
    """
    with Database.open(Workspace.at(workspace)) as ledger, ledger.writing():
        matches = [row for row in batches.outstanding_batches(ledger) if batch in (row.batch, row.provider_id)]
        if not matches:
            raise InputError(f"There is no batch '{batch}' to collect. Run alphalaw status to list the open batches.")
        abandoned = matches[0]
        # A batch that never reached the provider cannot be billed, so its reserved cost is released.
        may_be_billed = abandoned.state != "preparing"
        batches.close_batch(ledger, abandoned.batch, "its batch was abandoned" if may_be_billed else None)
    print_line(f"Gave up batch {abandoned.batch}. The next run of study '{abandoned.study}' will send its calls again.")
    if may_be_billed:
        print_line(
            "The provider may still run the batch and bill you, so its reserved cost still counts against the budget. "
            "Cancel it at the provider if you can."
        )


def bundle(study: str, /, *, output: str, workspace: WorkspaceFlag = None) -> None:
    """Write a study to a zip file, and say what the file holds.

    Args:
        study: The study to bundle.
        output: The file to write. Its name must end in .zip. The recipient restores it with alphalaw import.
    """
    written = bundling.bundle(study, output, workspace)
    size = f"{written.path.stat().st_size / BYTES_PER_MEGABYTE:,.2f} MB"
    contents = f"study '{study}', with {written.n_trials} trials and {written.n_replies} replies"
    print_line(f"Wrote {written.path} ({size}): {contents}.")
    print_paragraph(
        "It holds the full text of every problem and its answer, every prompt, reply and verdict, and any imported "
        "conversation, with the study's settings and costs. API keys and local paths are taken out, but personal data "
        "is not. Only you can read the file. Send it only to those who may see all that, and as the data's licence "
        "allows."
    )


def delete(study: str, /, *, yes: bool = False, drop_replies: bool = False, workspace: WorkspaceFlag = None) -> None:
    """Say what deleting a study would remove, ask, and then delete it.

    Args:
        study: The study to delete.
        yes: Delete it without asking first.
        drop_replies: Also delete the replies that no other study uses, and the study's runs in Prefect's history.
    """
    folder = Workspace.at(workspace)
    files = deleting.list_files_to_delete(study, folder, drop_replies=drop_replies)
    file_names = join_names(str(file.relative_to(folder.root)) for file in files)
    if not yes:
        with Database.open(folder) as ledger:
            preview = deletion.plan_deletion(ledger, study, drop_replies=drop_replies).summary
        consequences = _describe_consequences(preview, file_names, verb="will be")
        print_paragraph(f"Study '{study}' has {preview.n_trials} trials. {consequences}")
        if not confirm(
            f"Delete '{study}'?", if_unanswered="nothing was deleted. Add --yes to delete without being asked."
        ):
            print_line("Nothing was deleted.")
            return
    deleted = deleting.delete(study, workspace, drop_replies=drop_replies)
    print_paragraph(f"Deleted study '{study}'. {_describe_consequences(deleted, file_names, verb='were')}")


def _describe_consequences(counts: deletion.Deletion, file_names: str, verb: str) -> str:
    """Return what becomes of a deleted study's replies, spending and files. `verb` is "will be" or "were"."""
    sentences = []
    if counts.n_replies_dropped:
        sentences.append(f"{counts.n_replies_dropped} replies {verb} dropped for good.")
    if counts.n_replies_kept:
        sentences.append(f"{counts.n_replies_kept} replies {verb} kept, for any study that makes the same calls.")
    if counts.spent_usd:
        sentences.append(f"The {money(counts.spent_usd)} that it spent stays on record.")
    if file_names:
        sentences.append(f"These files {verb} removed: {file_names}.")
    return " ".join(sentences)
