"""Writing report.html."""

import os
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from alphalaw.analysis.published import open_results
from alphalaw.errors import StorageError
from alphalaw.report.data import ReportData
from alphalaw.report.notices import SIMULATED, notices
from alphalaw.report.outline import Outline
from alphalaw.report.page.packing import packed, script_json
from alphalaw.store.results.query import require_study, study_names
from alphalaw.workspace import Workspace

IN_FULL = 4
"""How many studies get every section and their conversations; the others get their first screen."""
MAX_PAGE_BYTES = 20_000_000
"""The size that conversations may bring the page to. plotly.js takes a quarter of it."""
MIN_CONVERSATION_BYTES = 1_000_000


def write_report(workspace: Workspace, study: str | None = None, *, conversations: bool = True) -> Path:
    """Write the workspace's report, or one of a single study beside it, and return the file."""
    with open_results(workspace) as connection:
        names = [require_study(connection, study)] if study else study_names(connection)
        page = render_page(connection, names, conversations=conversations)
    path = workspace.report_file(study, conversations=conversations)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        draft.write_text(page, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
    return path


def render_page(connection: DuckDBPyConnection, names: list[str], *, conversations: bool = True) -> str:
    """A series' earlier runs come last, so that they take no other study's place among those in full."""
    every = [ReportData(connection, name, quotes_text=conversations) for name in names]
    latest = {data.about["series"] or data.study: data for data in reversed(every)}
    studies = sorted(every, key=lambda data: data not in latest.values())
    outlines = list(map(Outline, studies))
    page = _template().render(studies=outlines, in_full=IN_FULL, conversations=conversations, written=datetime.now(UTC))
    if not conversations:
        return page
    head, _, tail = page.rpartition("</body>")
    room = max(MAX_PAGE_BYTES - len((head + tail).encode()) - 1000 * IN_FULL, MIN_CONVERSATION_BYTES)
    # The smallest study goes first, so that the room it leaves goes to the larger ones.
    waiting, scripts = sorted(enumerate(studies[:IN_FULL]), key=lambda pair: pair[1].about["n_finished"]), []
    for done, (place, data) in enumerate(waiting):
        held = packed(data, room // (len(waiting) - done))
        scripts.append(f'<script type="application/json" id="held-{place}">{held}</script>')
        room -= len(held.encode())
    return "".join([head, *scripts, "</body>", tail])


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("alphalaw.report.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        notices=notices,
        script_json=script_json,
        simulated=SIMULATED,
        plotly=get_plotlyjs(),
        asset=lambda name: (files("alphalaw.report.page") / name).read_text(encoding="utf-8"),
    )
    return environment.get_template("page.html")
