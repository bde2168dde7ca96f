"""The sections that mostly show tables: a series over time, every condition, data quality and provenance.

A card is one cell's row of the scorecard, the table of main results.
"""

import json
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.comparisons import SeriesRow
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import Row
from alphalaw.report.rows.study import ExclusionRow, QualityRow, ValidationRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.words import as_sentence


def build_series_section(data: ReportData) -> SectionContent:
    """Show the study's main cells in every run of its series, if there is more than one run."""
    main_cells = {card.cell for card in data.main_cards}
    rows = [row for row in data.read(SeriesRow) if row.cell._replace(study=data.study) in main_cells]
    run_names = list(dict.fromkeys(row.study for row in rows))
    if len(run_names) < 2:
        return SectionContent(rows={"cells": []})

    numbered_rows = []
    for row in rows:
        run_number = 1 + run_names.index(row.study)
        numbered_rows.append(replace(row, detail=row.study).with_entries(run=Entry(run_number)))
    return SectionContent(rows={"cells": name_rows(data, numbered_rows)})


def build_conditions_section(data: ReportData) -> SectionContent:
    """List every condition under its model. No diagnosis is shown, since only a model's main cell gives one."""
    cards = name_rows(data, data.scored_cards, group_columns=("dataset", "elicitation"))
    return SectionContent(rows={"cells": [replace(card, group=card.label, subject=card.condition) for card in cards]})


def build_quality_section(data: ReportData) -> SectionContent:
    """Show each cell's fallback rate beside the limit on it, and say which cells were excluded."""
    limit = Entry(find_fallback_limit(data))
    rows = []
    for row in data.read(QualityRow):
        fallback_rate = replace(row.fallback_rate, count=row.n_fallback, total=row.n)
        # The row's counts link to the conversations that have the tag `revised`.
        rows.append(replace(row, fallback_rate=fallback_rate).with_entries(limit=limit).with_tags("revised"))
    exclusions = [f"{row.label}: {as_sentence(row.reason)}" for row in name_rows(data, data.read(ExclusionRow))]
    return SectionContent(rows={"cells": name_rows(data, rows)}, answer=exclusions)


def find_fallback_limit(data: ReportData) -> float | None:
    """Return the strictest limit on the fallback rate in the expectation suite, which a user may have edited."""
    limits = []
    for rule in data.read(ValidationRow):
        arguments = json.loads(rule.arguments) if rule.suite == "fallback_rate" else {}
        if arguments.get("column") == "fallback_rate" and "max_value" in arguments:
            limits.append(float(arguments["max_value"]))
    return min(limits, default=None)


def build_provenance_section(data: ReportData) -> SectionContent:
    """Say when and with what the study was run.

    Its settings can quote prompts, so a page without conversations omits them.
    """
    about = data.about
    settings = json.loads(about.settings) if data.quotes_text else {}
    rows = []
    for name, value in settings.items():
        if value not in (None, "", {}):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            rows.append(Row(columns={"setting": name, "value": text}))

    versions = ", ".join(f"{package} {version}" for package, version in json.loads(about.versions).items())
    progress = f"{about.n_finished:,} of {about.n_planned:,} trials are finished"
    sentence = f"First run on {about.created_at:%Y-%m-%d}; {progress}. Last run with {versions}."
    return SectionContent(rows={"cells": rows}, answer=[sentence])
