"""The report's first screen and its answers, as text for a terminal, Markdown for Prefect and HTML for a notebook."""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Literal

from alphalaw.analysis.published import reading
from alphalaw.report.blocks import HEADLINE, Findings, Grid
from alphalaw.report.data import ReportData
from alphalaw.report.first_screen import first_screen
from alphalaw.report.gaps import gaps
from alphalaw.report.numbers import listed
from alphalaw.report.sections import conditions, questions
from alphalaw.report.writing.tables import as_markdown, as_text, markdown_text, printable
from alphalaw.store.results.query import require_study, study_names
from alphalaw.workspace import Workspace

SIMULATED = "Simulated: these results come from a test agent, not from a model."


@dataclass(frozen=True)
class Passage:
    text: str
    kind: Literal["title", "heading", "paragraph", "item"] = "paragraph"


def parts(data: ReportData) -> Iterator[Passage | Grid]:
    first = first_screen(data)
    measured = f": {listed(data.values('model'))} on {listed(data.values('dataset'))}" if data.values("model") else ""
    title = f"Study '{data.study}'" + " [simulated]" * data.about["is_simulated"]
    yield Passage(title + measured * (data.values("model") != ["imported"]), "title")
    yield from (Passage(f"{gap.what} {gap.why}", "item") for gap in gaps(data))
    if data.about["is_simulated"]:
        yield Passage(SIMULATED, "item")
    yield Passage(first.headline, "heading")
    yield from (Passage(" ".join(first.sentences)),) if first.sentences else ()
    yield from first.tables
    yield from (Passage(note, "item") for note in first.notes)
    if first.limits:
        yield Passage("What this study cannot tell", "heading")
        yield from (Passage(limit, "item") for limit in first.limits)
    for section in questions(data):
        findings = [item for block in section.present if isinstance(block, Findings) for item in block.items]
        tables = [block for block in section.present if isinstance(block, Grid) and block.name == "headline_alpha"]
        if section.answer or findings:
            yield Passage(section.title, "heading")
            yield from map(Passage, section.answer)
            yield from tables
            yield from (Passage(f"{whom}: {what}", "item") for whom, what in findings)
    if len(data.scored) > len(data.leading):
        yield from (
            block
            for block in conditions.section(data).present
            if isinstance(block, Grid) and block.name.startswith(HEADLINE)
        )


def _summary(workspace: Workspace, study: str | None) -> list[Passage | Grid]:
    with reading(workspace) as connection:
        studies = [require_study(connection, study)] if study else study_names(connection)[::-1]
        return [part for name in studies for part in parts(ReportData(connection, name))]


def why_no_result(workspace: Workspace, study: str) -> str | None:
    """None if the study's published tables hold a result for any model; otherwise the causes, as sentences."""
    with reading(workspace) as connection:
        data = ReportData(connection, require_study(connection, study))
        causes = " ".join(f"{gap.what} {gap.why}" for gap in gaps(data))
        return None if data.scored else causes or "It has no revisions."


def summary_text(workspace: Workspace, study: str | None = None, width: int | None = None) -> str:
    def wrapped(text: str, indent: str = "") -> str:
        wrapper = textwrap.TextWrapper(
            width or sys.maxsize, indent, " " * len(indent), break_on_hyphens=False, break_long_words=False
        )
        return wrapper.fill(printable(text))

    lines, before = [], ""
    for part in _summary(workspace, study):
        if part.kind in ("title", "heading", "grid") or before == "grid":
            lines.append("")
        if isinstance(part, Grid):
            lines += [wrapped(part.caption), as_text(part.header, part.rows)]
        else:
            lines.append(wrapped(part.text, {"item": "  - ", "paragraph": "  "}.get(part.kind, "")))
        before = part.kind
    return "\n".join(lines).strip()


def summary_markdown(workspace: Workspace, study: str | None = None) -> str:
    """For Prefect's artifact. With no study, every study is summarised."""
    starts = {"title": "## ", "heading": "### ", "item": "- ", "paragraph": ""}
    return "\n".join(
        f"{markdown_text(part.caption)}\n\n{as_markdown(part.header, part.rows)}"
        if isinstance(part, Grid)
        else f"{starts[part.kind]}{markdown_text(part.text)}\n"
        for part in _summary(workspace, study)
    )


def summary_html(workspace: Workspace, study: str | None = None) -> str:
    """Bare tags, which take the notebook's own style. The classes stop it from reading dollars as mathematics."""

    def element(tag: str, text: str) -> str:
        return f"<{tag} style='text-align: left'>{escape(text)}</{tag}>"

    def shown(part: Passage | Grid) -> str:
        if isinstance(part, Passage):
            tag = {"title": "h3", "heading": "h4", "item": "li", "paragraph": "p"}[part.kind]
            return f"<ul>{element(tag, part.text)}</ul>" if tag == "li" else element(tag, part.text)
        rows = [("th", part.header), *(("td", row) for row in part.rows)]
        body = "".join(f"<tr>{''.join(element(tag, text) for text in row)}</tr>" for tag, row in rows)
        return f"{element('p', part.caption)}<table>{body}</table>"

    return f"<div class='tex2jax_ignore mathjax_ignore'>{''.join(map(shown, _summary(workspace, study)))}</div>"
