"""Render report.html and write it to the workspace. This runs after every analysis, and for `alphalaw report`."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.analysis.published import open_results
from alphalaw.errors import StorageError
from alphalaw.report.data import ReportData
from alphalaw.report.notices import SIMULATED_NOTICE
from alphalaw.report.outline import Outline
from alphalaw.report.page.glossary import load_definitions
from alphalaw.report.page.packing import pack_conversations, script_json
from alphalaw.report.styles import DARK_COLOURS
from alphalaw.store.results.query import require_study, study_names
from alphalaw.workspace import Workspace

MAX_FULL_STUDIES = 4
"""How many studies get every section and their conversations. The others get only their first screen."""
MAX_PAGE_BYTES = 20_000_000
"""Conversations are added until the page is this large. plotly.js takes a quarter of it."""
MIN_CONVERSATION_BYTES = 1_000_000
"""Conversations get this much space even on a page that is already too large."""
WRAPPER_BYTES = 1000
"""More than enough for the script element around one study's conversations."""


def write_report(workspace: Workspace, study: str | None = None, *, conversations: bool = True) -> Path:
    """Write a report from the workspace's published results, and return its path.

    Args:
        workspace: The workspace to report on.
        study: Write a report of this study alone, in a file of its own. By default the report has every study.
        conversations: If False, write a separate page that holds no problem, prompt or reply.

    Raises:
        InputError: If there are no results, or no such study.
        StorageError: If the file cannot be written.
    """
    with open_results(workspace) as connection:
        names = [require_study(connection, study)] if study else study_names(connection)
        page = render_page(connection, names, conversations=conversations)

    # The page is written under another name first, so that a reader never opens half of it.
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


def render_page(connection: DuckDBPyConnection, names: Sequence[str], *, conversations: bool = True) -> str:
    """Return the HTML of a report on the named studies, which must be listed with the latest first."""
    studies = _put_earlier_runs_last([ReportData(connection, name, quotes_text=conversations) for name in names])
    page = _load_template().render(
        outlines=[Outline(data) for data in studies],
        max_full_studies=MAX_FULL_STUDIES,
        has_conversations=conversations,
        holds_transcripts=conversations and any(data.transcript_kind for data in studies[:MAX_FULL_STUDIES]),
        written_at=datetime.now(UTC),
    )
    return _add_conversations(page, studies[:MAX_FULL_STUDIES]) if conversations else page


def _put_earlier_runs_last(studies: Sequence[ReportData]) -> list[ReportData]:
    """Move all but the latest run of each series to the end, so that other studies come before them.

    Only the first `MAX_FULL_STUDIES` studies are shown in full.
    """
    latest_runs: dict[str, ReportData] = {}
    for data in studies:
        latest_runs.setdefault(data.about.series or data.study, data)
    return sorted(studies, key=lambda data: data not in latest_runs.values())


def _add_conversations(page: str, studies: Sequence[ReportData]) -> str:
    """Return the page with as many of each study's conversations as fit.

    The smallest study goes first, so that the space that it does not use goes to the larger ones.
    """
    free_bytes = MAX_PAGE_BYTES - len(page.encode()) - WRAPPER_BYTES * MAX_FULL_STUDIES
    free_bytes = max(free_bytes, MIN_CONVERSATION_BYTES)
    scripts: list[str] = []
    for data in sorted(studies, key=lambda data: data.about.n_finished):
        n_studies_left = len(studies) - len(scripts)
        packed = pack_conversations(data, max_bytes=free_bytes // n_studies_left)
        scripts.append(f'<script type="application/json" id="conversations-{studies.index(data)}">{packed}</script>')
        free_bytes -= len(packed.encode())
    before, end_of_body, after = page.rpartition("</body>")
    return "".join([before, *scripts, end_of_body, after])


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader("alphalaw.report.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        script_json=script_json,
        read_asset=_read_asset,
        simulated_notice=SIMULATED_NOTICE,
        glossary=load_definitions(),
        diagnoses=DIAGNOSES,
        dark_colours=DARK_COLOURS,
        plotly_js=get_plotlyjs(),
    )
    return environment.get_template("page.html")


def _read_asset(name: str) -> str:
    return (files("alphalaw.report.page") / name).read_text(encoding="utf-8")
