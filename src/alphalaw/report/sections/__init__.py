"""The sections that follow the first screen, in order. One with nothing to show is left out."""

from collections.abc import Callable

from alphalaw.report.blocks import Section
from alphalaw.report.data import ReportData
from alphalaw.report.sections import (
    alpha,
    conditions,
    over_time,
    own_answer,
    paper,
    provenance,
    pushback,
    quality,
    reliability,
    rounds,
    variants,
    verifier,
    wording,
)

Builder = Callable[[ReportData], Section]
QUESTIONS: list[Builder] = [
    over_time.section,
    reliability.section,
    pushback.section,
    verifier.section,
    rounds.section,
    own_answer.section,
    wording.section,
    variants.section,
]
FOLDED: dict[str, list[Builder]] = {
    "Every condition": [conditions.section],
    "The paper's replication": [alpha.section, *paper.SECTIONS],
    "Data quality": [quality.section],
    "Provenance": [provenance.section],
}


def questions(data: ReportData) -> list[Section]:
    return [section for build in (*_promoted(data), *QUESTIONS) if (section := build(data))]


def folded(data: ReportData) -> dict[str, list[Section]]:
    found = {
        title: [section for build in builders if build not in _promoted(data) and (section := build(data))]
        for title, builders in FOLDED.items()
    }
    return {title: sections for title, sections in found.items() if sections}


def _promoted(data: ReportData) -> list[Builder]:
    """A study with no profile has α among its questions."""
    return [] if data.is_profiled else [alpha.section]
