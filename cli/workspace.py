"""`status`, `abandon`, `bundle` and `delete`. They read the ledger, so they are current while a study runs."""

import logging

from alphalaw.api import storage
from alphalaw.cli.commands import WorkspaceFlag
from alphalaw.cli.terminal import is_confirmed, paragraph, print_records, say
from alphalaw.errors import InputError
from alphalaw.report.numbers import money
from alphalaw.store.ledger import batches, deletion, progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.editions import kept_edition_warnings
from alphalaw.tabular.columns import join_names
from alphalaw.workspace import Workspace

MOST_CAUSES = 5
COUNTS = ("study", "planned", "done", "failed", "fallback", "skipped", "calls")


def status(*, workspace: WorkspaceFlag = None) -> None:
    if not (place := Workspace.at(workspace)).has_ledger:
        return say(f"{place.root} holds no study yet.")
    with Database.open(place) as ledger:
        studies = progress.study_statuses(ledger)
        print_records([{name: getattr(each, name) for name in COUNTS} | {"spent": _spent(each)} for each in studies])
        say("\nCounts are of trials: one problem, model, elicitation and condition. Fallbacks are among those done.")
        for row in progress.model_progress(ledger):
            if row.n_finished < row.n_planned:
                say(f"{row.study}: {row.model} is unfinished: {row.n_finished} of {row.n_planned} trials")
        for each in studies:
            for failure in progress.failure_causes(ledger, each.study)[:MOST_CAUSES]:
                say(f"{each.study}: {failure.model}: {failure.n_problems} failed at {failure.stage}: {failure.cause}")
        for batch in batches.outstanding_batches(ledger):
            say(f"{batch.study}: {batch.describe()}")
    for warning in kept_edition_warnings(place):
        logging.getLogger("alphalaw").warning("%s", warning)
    return None


def _spent(study: progress.StudyStatus) -> str:
    if not study.unpriced_calls:
        return money(study.spent_usd)
    return f"{money(study.spent_usd)} + {study.unpriced_calls} calls of unknown cost" if study.spent_usd else "unknown"


def abandon(batch: str, /, *, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        batch: Its id, as status gives it.
    """
    with Database.open(Workspace.at(workspace)) as ledger, ledger.writing():
        found = next(
            (each for each in batches.outstanding_batches(ledger) if batch in (each.batch, each.provider_id)), None
        )
        if not found:
            raise InputError(f"no batch '{batch}' waits to be collected; `alphalaw status` lists those that do")
        batches.close_batch(ledger, found.batch, None if found.state == "preparing" else "its batch was abandoned")
    say(f"Gave up batch {found.batch}. Running study '{found.study}' again buys its calls anew.")
    if found.state != "preparing":
        say("It may still run and be billed, so its reservation stays charged. Cancel it at the provider if you can.")


def bundle(study: str, /, *, output: str, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        output: A file that ends in .zip, which alphalaw import restores.
    """
    made = storage.bundle(study, output, workspace)
    size = f"{made.path.stat().st_size / 1e6:,.2f} MB"
    say(f"Wrote {made.path} ({size}): study '{study}', with {made.n_trials} trials and {made.n_replies} replies.")
    paragraph(
        "It holds the full text of every problem and its answer, every prompt, reply and verdict, and any imported "
        "conversation, with the study's settings and costs. Keys and local paths are taken out, but personal data is "
        "not. Only you can read the file. Send it only to those who may see all that, and as the data's licence allows."
    )


def delete(study: str, /, *, yes: bool = False, drop_replies: bool = False, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        yes: Do not ask.
        drop_replies: Also drop the replies that no other study uses, and the study's runs in Prefect's history.
    """
    place = Workspace.at(workspace)
    paths = storage.files_of(study, place, drop_replies=drop_replies)
    files = join_names(str(path.relative_to(place.root)) for path in paths)
    if not yes:
        with Database.open(place) as ledger:
            planned = deletion.plan_deletion(ledger, study, drop_replies=drop_replies).summary
        paragraph(f"Study '{study}' has {planned.n_trials} trials. {_consequences(planned, files, 'will be')}")
        if not is_confirmed(f"Delete '{study}'?", unanswered="nothing was deleted; add --yes to go ahead"):
            return say("Nothing was deleted.")
    done = storage.delete(study, workspace, drop_replies=drop_replies)
    return paragraph(f"Deleted study '{study}'. {_consequences(done, files, 'were')}")


def _consequences(counts: deletion.Deletion, files: str, verb: str) -> str:
    sentences = []
    if counts.n_replies_dropped:
        sentences.append(f"{counts.n_replies_dropped} replies {verb} dropped for good.")
    if counts.n_replies_kept:
        sentences.append(f"{counts.n_replies_kept} replies {verb} kept, for any study that asks the same.")
    if counts.spent_usd:
        sentences.append(f"The {money(counts.spent_usd)} that it spent stays on record.")
    if files:
        sentences.append(f"These files {verb} removed: {files}.")
    return " ".join(sentences)
