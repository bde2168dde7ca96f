"""Writing report.html."""

import os
import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from alphalaw.analysis.published import reading
from alphalaw.errors import StorageError
from alphalaw.report import sections
from alphalaw.report.data import KEYS, ReportData
from alphalaw.report.first_screen import first_screen
from alphalaw.report.gaps import gaps
from alphalaw.report.numbers import listed
from alphalaw.report.summary import SIMULATED
from alphalaw.report.transcripts import packed
from alphalaw.store.results.query import require_study, study_names
from alphalaw.store.results.table import Record
from alphalaw.workspace import Workspace

IN_FULL = 4
"""How many studies get every section and their conversations; the others get their first screen."""
MOST_BYTES = 15_000_000
"""The size that conversations may bring the page to."""
LEAST_FOR_CONVERSATIONS = 1_000_000


def write_report(workspace: Workspace, study: str | None = None) -> Path:
    """The workspace's report, or one of a single study beside it."""
    with reading(workspace) as connection:
        page = render(connection, [require_study(connection, study)] if study else study_names(connection))
    path = workspace.root / f"report-{re.sub(r'[^A-Za-z0-9.@-]+', '_', study)}.html" if study else workspace.report
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        draft.write_text(page, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
    return path


def render(connection: DuckDBPyConnection, names: list[str]) -> str:
    """Of a series, only the latest run is shown; it draws the earlier ones over time."""
    latest: dict[str, ReportData] = {}
    for data in (ReportData(connection, name) for name in names):
        latest.setdefault(data.about["series"] or data.study, data)
    studies = list(latest.values())
    head, _, tail = (
        _template()
        .render(
            studies=[_study(data, is_full=place < IN_FULL) for place, data in enumerate(studies)],
            written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        )
        .rpartition("</body>")
    )
    room = max(MOST_BYTES - len((head + tail).encode()) - 1000 * IN_FULL, LEAST_FOR_CONVERSATIONS)
    # The smallest study goes first, so that the room it leaves goes to the larger ones.
    waiting, scripts = sorted(enumerate(studies[:IN_FULL]), key=lambda pair: pair[1].about["n_finished"]), []
    for done, (place, data) in enumerate(waiting):
        held = packed(data, room // (len(waiting) - done))
        scripts.append(f'<script type="application/json" id="held-{place}">{held}</script>')
        room -= len(held.encode())
    return "".join([head, *scripts, "</body>", tail])


def _study(data: ReportData, *, is_full: bool) -> Record:
    return {
        "name": data.study,
        "data": data,
        "is_full": is_full,
        "gaps": gaps(data),
        "first": first_screen(data),
        "questions": sections.questions(data) if is_full else [],
        "folded": sections.folded(data) if is_full else {},
    }


def _conversations_of(cell: Record, *more: Record) -> str:
    """The address of a cell's conversations. conversations.js reads the filters from it."""
    filters = {name: cell[name] for name in (*KEYS, "outcome") if cell.get(name) is not None}
    return "#conversations?" + urlencode(filters | {name: value for each in more for name, value in each.items()})


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("alphalaw.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        conversations_of=_conversations_of,
        listed=listed,
        slug=lambda section: section.short.lower().replace(" ", "-").replace("α", "alpha"),
        simulated=SIMULATED,
        asset=lambda name: (files("alphalaw.report") / name).read_text(encoding="utf-8"),
    )
    return environment.get_template("page.html")
