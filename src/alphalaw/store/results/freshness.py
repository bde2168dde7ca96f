"""Whether the published tables still say what the ledger and this version of alphalaw would say."""

from functools import cache
from pathlib import Path
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import AlphalawError
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace

LATER_LAYERS = {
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
"""These only use the tables. All else in the package counts as making them, so a new module needs no listing."""
APPEND_ONLY_TABLES = ("samplings", "trials")
"""Ledger tables whose rows change only when their study is deleted."""
LedgerSummary = dict[str, dict[str, str]]
"""By study and table of the ledger: a summary that changes whenever the study's rows there do."""
ANALYZE = "alphalaw analyze brings them up to date, and buys nothing"


@cache
def code_version(package: Path = Path(__file__).parents[2]) -> str:
    """A hash of all the code and SQL that the tables can depend on."""
    parts = [part for part in package.iterdir() if part.name not in LATER_LAYERS]
    files = sorted(file for part in parts for file in (part, *part.rglob("*")) if file.suffix in (".py", ".sql"))
    return digest([(file.relative_to(package).as_posix(), file.read_text(encoding="utf-8")) for file in files])


def summarize_ledger(ledger: Database, tick: int) -> LedgerSummary:
    """What the ledger held at a tick. The calls that outlive a study count under the name that they are booked to."""
    found = {study: {"studies": str(created)} for study, created in ledger.run("select study, created_at from studies")}
    for study, table, count, total in ledger.run_query("fingerprints", tick=tick):
        found.setdefault(study, {})[table] = f"{count} {total}"
    return found


def stale_studies(published: LedgerSummary, held: LedgerSummary) -> set[str]:
    """The studies whose tables are stale. Each is loaded and analysed again whole."""
    return {study for study in published | held if published.get(study) != held.get(study)}


def staleness_warning(workspace: Workspace, notes: dict[str, Any]) -> str | None:
    """A warning for the readers of an edition with these notes, if it is not up to date."""
    if notes.get("code") != code_version():
        return f"the tables were made by another version of alphalaw. {ANALYZE}"
    try:
        # Reading the tables must not upgrade the ledger.
        with Database.open_without_upgrading(workspace) as ledger:
            tick = ledger.last_tick() if ledger.format_version() else notes["tick"]
            behind = (
                stale_studies(notes["fingerprints"], summarize_ledger(ledger, tick)) if tick != notes["tick"] else set()
            )
            is_running = ledger.is_in_use()
    except AlphalawError as error:
        return f"the tables cannot be checked against the ledger: {error}"
    if behind:
        remedy = "A run is under way, and publishes as it goes" if is_running else ANALYZE
        return f"the tables are behind the ledger for {', '.join(map(repr, sorted(behind)))}. {remedy}"
    return None
