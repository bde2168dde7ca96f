"""Telling whether the published results are out of date.

They are if the ledger has changed since they were made, or if another version of the code made them. Publishing uses
this to decide which studies to load again, and readers use it to warn the user.
"""

from functools import cache
from pathlib import Path

from alphalaw.digest import digest
from alphalaw.errors import AlphalawError
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.edition_folder import EditionNotes
from alphalaw.workspace import Workspace

PACKAGES_WITHOUT_EFFECT = {
    "report",
    "runner",
    "cost",
    "server",
    "orchestration",
    "monitoring",
    "tasks",
    "flows",
    "api",
    "cli",
    "deployments",
}
"""The packages that cannot affect the tables. `code_version` hashes all the others, including any new one."""
APPEND_ONLY_TABLES = ("samplings", "trials")
"""The ledger tables whose rows never change, and are removed only with their study."""
ALPHALAW_FOLDER = Path(__file__).parents[2]
REMEDY = "Run `alphalaw analyze` to update them, which calls no model."

LedgerSummary = dict[str, dict[str, str]]
"""For each study and then each ledger table, a short text that changes whenever the study's rows there do."""


@cache
def code_version(package: Path = ALPHALAW_FOLDER) -> str:
    """Return a hash of all the Python and SQL that the tables can depend on."""
    paths: list[Path] = []
    for entry in package.iterdir():
        if entry.name not in PACKAGES_WITHOUT_EFFECT:
            paths += [entry, *entry.rglob("*")]
    sources = sorted(path for path in paths if path.suffix in (".py", ".sql"))
    return digest([(path.relative_to(package).as_posix(), path.read_text(encoding="utf-8")) for path in sources])


def summarize_ledger(ledger: Database, tick: int) -> LedgerSummary:
    """Return a summary of the rows that were written up to the transaction with this number.

    A payer that is no longer a study, such as "NAME (deleted)", has an entry for its calls but none for "studies".
    """
    summary = {}
    for study, created_at in ledger.run("select study, created_at from studies"):
        summary[study] = {"studies": str(created_at)}
    for study, table, n_rows, sum_of_ticks in ledger.run_query("fingerprints", tick=tick):
        summary.setdefault(study, {})[table] = f"{n_rows} {sum_of_ticks}"
    return summary


def stale_studies(published: LedgerSummary, current: LedgerSummary) -> set[str]:
    """Return the studies that were added, changed or deleted between two summaries. Each is loaded again whole."""
    return {study for study in published | current if published.get(study) != current.get(study)}


def staleness_warning(workspace: Workspace, notes: EditionNotes) -> str | None:
    """Return a warning for the readers of an edition with these notes, or None if it is up to date."""
    if notes.code != code_version():
        return f"The tables were made by another version of alphalaw. {REMEDY}"
    try:
        # Reading the tables must not upgrade the ledger.
        with Database.open_without_upgrading(workspace) as ledger:
            stale: set[str] = set()
            if ledger.format_version() > 0 and ledger.last_tick() != notes.tick:
                stale = stale_studies(notes.fingerprints, summarize_ledger(ledger, ledger.last_tick()))
            is_running = ledger.is_in_use()
    except AlphalawError as error:
        return f"The tables may be out of date, because the ledger cannot be read. {error}"
    if not stale:
        return None
    names = ", ".join(repr(study) for study in sorted(stale))
    remedy = "A run is under way, so read them again in a minute for more." if is_running else REMEDY
    return f"The tables do not include the latest changes to {names}. {remedy}"
