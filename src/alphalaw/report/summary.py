"""The report's first screen and its answers, as text for a terminal, Markdown for Prefect and HTML for a notebook."""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Literal

from alphalaw.analysis.published import open_results
from alphalaw.redaction import escape_control_characters
from alphalaw.report.blocks import HEADLINE, ShownTable
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.notices import SIMULATED, notices
from alphalaw.report.outline import Outline
from alphalaw.report.sections.findings import IN_FULL
from alphalaw.report.table_formats.text import as_markdown, as_text, markdown_text
from alphalaw.store.results.query import require_study, study_names
from alphalaw.workspace import Workspace


@dataclass(frozen=True)
class Passage:
    text: str
    kind: Literal["title", "heading", "paragraph", "item"] = "paragraph"
    rows: list[list[str]] | None = None
    """A table that follows it, header first."""


def build_passages(data: ReportData) -> Iterator[Passage]:
    outline, is_simulated = Outline(data), data.about["is_simulated"]
    yield Passage(f"Study '{data.study}'" + " [simulated]" * is_simulated, "title")
    yield from (Passage(str(notice), "item") for notice in (*notices(data), *[SIMULATED] * is_simulated))
    yield from map(Passage, filter(None, [outline.what_was_done]))
    for section in outline.questions:
        # Tables stand in for the figures of the lead, and of any section whose sentences leave the models unnamed.
        tables = [each for each in section.blocks if isinstance(each, ShownTable) and each.name.startswith(HEADLINE)]
        is_needed = section is outline.questions[0] or section.short in ("Profile", "α")
        tables = [each for each in tables if is_needed or len(grouped(each.rows, "label")) > IN_FULL]
        if section.content.answer or tables:
            yield Passage(section.title, "heading")
            yield from map(Passage, section.content.answer)
            yield from (Passage(note, "item") for note in section.content.notes)
            yield from (Passage(table.caption, rows=table.flat()) for table in tables)


def _summary(workspace: Workspace, study: str | None) -> list[Passage]:
    with open_results(workspace) as connection:
        studies = [require_study(connection, study)] if study else study_names(connection)[::-1]
        return [part for name in studies for part in build_passages(ReportData(connection, name))]


def explain_missing_result(workspace: Workspace, study: str) -> str | None:
    """None if the study's published tables hold a result for any model; otherwise the causes, as sentences."""
    with open_results(workspace) as connection:
        data = ReportData(connection, require_study(connection, study))
        return None if data.with_results else " ".join(map(str, notices(data))) or "It has no revisions."


def summary_text(workspace: Workspace, study: str | None = None, width: int | None = None) -> str:
    lines = []
    for part in _summary(workspace, study):
        indent = "" if part.rows else {"item": "  - ", "paragraph": "  "}.get(part.kind, "")
        wrapper = textwrap.TextWrapper(
            width or sys.maxsize, indent, " " * len(indent), break_on_hyphens=False, break_long_words=False
        )
        lines += [""] * (not indent) + [wrapper.fill(escape_control_characters(part.text))]
        lines += [as_text(part.rows[0], part.rows[1:])] if part.rows else []
    return "\n".join(lines).strip()


def summary_markdown(workspace: Workspace, study: str | None = None) -> str:
    """For Prefect's artifact. With no study, every study is summarised."""
    starts = {"title": "## ", "heading": "### ", "item": "- ", "paragraph": ""}
    return "\n".join(
        f"{starts[part.kind]}{markdown_text(part.text)}\n"
        + (f"\n{as_markdown(part.rows[0], part.rows[1:])}" if part.rows else "")
        for part in _summary(workspace, study)
    )


def summary_html(workspace: Workspace, study: str | None = None) -> str:
    """Bare tags, which take the notebook's own style. The classes stop it from reading dollars as mathematics."""

    def element(tag: str, text: str) -> str:
        return f"<{tag} style='text-align: left'>{escape(text)}</{tag}>"

    def shown(part: Passage) -> str:
        tag = {"title": "h3", "heading": "h4", "item": "li", "paragraph": "p"}[part.kind]
        rows = ("".join(element("td" if at else "th", text) for text in row) for at, row in enumerate(part.rows or ()))
        table = f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>" if part.rows else ""
        return f"<ul>{element(tag, part.text)}</ul>" if tag == "li" else element(tag, part.text) + table

    return f"<div class='tex2jax_ignore mathjax_ignore'>{''.join(map(shown, _summary(workspace, study)))}</div>"
