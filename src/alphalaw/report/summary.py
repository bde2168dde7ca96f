"""Summarise the report without its figures: as text for a terminal, Markdown for Prefect, and HTML for a notebook.

`build_passages` decides what a summary says. The three `summary_...` functions only lay that out.
"""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Literal

from alphalaw.analysis.published import open_results
from alphalaw.redaction import escape_control_characters
from alphalaw.report.blocks.table import ShownTable
from alphalaw.report.data import ReportData
from alphalaw.report.notices import SIMULATED_NOTICE, list_notices
from alphalaw.report.outline import Outline, Section
from alphalaw.report.rows.row import by_label
from alphalaw.report.sections.findings import MAX_NAMED_ROWS
from alphalaw.report.table_formats.text import as_markdown, as_text, escape_markdown
from alphalaw.report.transcript_notices import list_transcript_notices, read_labelling
from alphalaw.store.results.query import require_study, study_names
from alphalaw.workspace import Workspace

TEXT_INDENTS = {"title": "", "heading": "", "item": "  - ", "paragraph": "  "}
MARKDOWN_PREFIXES = {"title": "## ", "heading": "### ", "item": "- ", "paragraph": ""}
HTML_TAGS = {"title": "h3", "heading": "h4", "item": "li", "paragraph": "p"}


@dataclass(frozen=True)
class Passage:
    """One heading, paragraph or list item of a summary."""

    text: str
    """Its plain text."""
    kind: Literal["title", "heading", "paragraph", "item"] = "paragraph"
    """How it is laid out."""
    rows: list[list[str]] | None = None
    """A table that the text is the caption of. Its first row is the header."""


def build_passages(data: ReportData) -> Iterator[Passage]:
    """Yield one study's summary: its notices, what was done, and the answer of each section that is not folded away."""
    outline = Outline(data)
    marker = " [simulated]" if data.about.is_simulated else ""
    yield Passage(f"Study '{data.study}'{marker}", "title")
    for notice in outline.notices:
        yield Passage(str(notice), "item")
    if data.about.is_simulated:
        yield Passage(SIMULATED_NOTICE, "item")
    if outline.what_was_done:
        yield Passage(outline.what_was_done)

    for section in outline.questions:
        tables = _choose_tables(section, is_lead=section is outline.lead)
        if section.content.answer or tables:
            yield Passage(section.title, "heading")
            yield from (Passage(sentence) for sentence in section.content.answer)
            yield from (Passage(note, "item") for note in section.content.notes)
            yield from (Passage(table.caption, rows=table.flat_text()) for table in tables)


def _choose_tables(section: Section, *, is_lead: bool) -> list[ShownTable]:
    """Return the tables that stand in for a section's figures.

    A section with so few models that its sentences name them all usually needs no table.
    """
    tables = [table for table in section.tables if table.is_headline]
    if is_lead or section.spec.always_summarise_tables:
        return tables
    return [table for table in tables if len(by_label(table.rows)) > MAX_NAMED_ROWS]


def explain_missing_result(workspace: Workspace, study: str) -> str | None:
    """Return why a study's published tables hold no result for any model, or None if they hold one."""
    with open_results(workspace) as connection:
        data = ReportData(connection, require_study(connection, study))
        if data.transcript_kind:
            has_result = read_labelling(data).n_clean > 0
            return None if has_result else " ".join(map(str, list_transcript_notices(data)))
        if data.cards_with_results:
            return None
        return " ".join(map(str, list_notices(data))) or "No model answered any problem a second time."


def summary_text(workspace: Workspace, study: str | None = None, width: int | None = None) -> str:
    """Return the summary as plain text.

    Args:
        workspace: The workspace whose published results are summarised.
        study: The study to summarise. By default every study is, with the latest last.
        width: The width at which paragraphs are wrapped. By default they are not. Tables are never wrapped.
    """
    lines = []
    for passage in _read_passages(workspace, study):
        indent = "" if passage.rows else TEXT_INDENTS[passage.kind]
        if not indent:
            lines.append("")
        wrapper = textwrap.TextWrapper(
            width=width or sys.maxsize,
            initial_indent=indent,
            subsequent_indent=" " * len(indent),
            break_on_hyphens=False,
            break_long_words=False,
        )
        lines.append(wrapper.fill(escape_control_characters(passage.text)))
        if passage.rows:
            header, *rows = passage.rows
            lines.append(as_text(header, rows))
    return "\n".join(lines).strip()


def summary_markdown(workspace: Workspace, study: str | None = None) -> str:
    """Return the summary of one study, or by default of all, as Markdown for Prefect's artifact."""
    paragraphs = []
    for passage in _read_passages(workspace, study):
        paragraphs.append(f"{MARKDOWN_PREFIXES[passage.kind]}{escape_markdown(passage.text)}\n")
        if passage.rows:
            header, *rows = passage.rows
            paragraphs.append(as_markdown(header, rows))
    return "\n".join(paragraphs)


def summary_html(workspace: Workspace, study: str | None = None) -> str:
    """Return the summary of one study, or by default of all, as bare HTML that takes a notebook's own style."""
    elements = []
    for passage in _read_passages(workspace, study):
        element = _html_element(HTML_TAGS[passage.kind], passage.text)
        elements.append(f"<ul>{element}</ul>" if passage.kind == "item" else element)
        if passage.rows:
            header, *rows = passage.rows
            html_rows = [_html_row("th", header), *(_html_row("td", row) for row in rows)]
            elements.append(f"<table>{''.join(html_rows)}</table>")
    # These classes stop a notebook from reading the text between two dollar signs as mathematics.
    return f"<div class='tex2jax_ignore mathjax_ignore'>{''.join(elements)}</div>"


def _html_row(tag: str, texts: list[str]) -> str:
    return f"<tr>{''.join(_html_element(tag, text) for text in texts)}</tr>"


def _html_element(tag: str, text: str) -> str:
    return f"<{tag} style='text-align: left'>{escape(text)}</{tag}>"


def _read_passages(workspace: Workspace, study: str | None) -> list[Passage]:
    passages: list[Passage] = []
    with open_results(workspace) as connection:
        studies = [require_study(connection, study)] if study else reversed(study_names(connection))
        for name in studies:
            passages += build_passages(ReportData(connection, name))
    return passages
