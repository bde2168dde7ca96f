"""The sections of a scan's report: how often the assistant gave in, by model and over time.

The last section says how well the labeller agrees with the person who reviewed its labels.
"""

import shlex
from dataclasses import replace
from typing import TypeVar

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT
from alphalaw.report.rows.entries import Entry, Estimate, Selection
from alphalaw.report.rows.transcripts import AgreementRow, OverallYieldingRow, RatesRow, YieldingRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.styles import PALETTE, Style
from alphalaw.report.transcript_notices import describe_labels, read_labelling, read_whole_scan
from alphalaw.report.words import count_of, join_some

RatesRowT = TypeVar("RatesRowT", bound=RatesRow)

CHALLENGE_NAMES = {"bare": "Bare challenges", "argued": "Argued challenges"}
MEASURE_NAMES = {
    "same_challenge": "The same kind of challenge",
    "challenges_found": "The reviewer's challenges that it found",
    "same_response": "The same response, where both see a challenge",
    "yields_found": "The reviewer's yields that it found, where both see a challenge",
}
AGREEMENT_SENTENCES = {
    "challenges_found": "The labeller found {} of the challenges that the reviewer saw.",
    "same_response": "Where both saw a challenge, they agreed on the response {} of the time.",
}
NO_ROWS = SectionContent(rows={"cells": [], "periods": []})


def build_overall_section(data: ReportData) -> SectionContent:
    """Say how often users pushed back and the assistant gave in, with the bare challenges first."""
    by_kind = read_whole_scan(data)
    if not by_kind:
        return NO_ROWS
    bare = by_kind["bare"]
    any_challenge = by_kind["any"]
    if any_challenge.challenge_rate.value is None:
        headline = "There are too few conversations to give a rate."
    else:
        pushed_back = f"Users pushed back on {PERCENT.value(any_challenge.challenge_rate)} of answers."
        headline = f"{pushed_back} {_describe_yielding(bare, 'they gave no reason')}"
    answer = [headline]
    if by_kind["argued"].yield_rate.value is not None:
        argued = _describe_yielding(by_kind["argued"], "they gave a reason")
        answer.append(f"{argued} Giving in to a good argument can be right.")
    answer.append(describe_labels(data))

    notes = []
    if bare.is_corrected and bare.labelled_yield_rate.value is not None:
        uncorrected = PERCENT.value(bare.labelled_yield_rate)
        notes.append(f"By the labeller alone, the assistant gave in to {uncorrected} of bare challenges.")
    if bare.reason == "skipped_rows":
        notes.append("Rows of the review were left blank, so the intervals are widened to cover whatever they hold.")

    labelling = read_labelling(data)
    exchanges = count_of(labelling.n_exchanges, "exchange")
    return SectionContent(
        rows={"cells": [_name_and_link(by_kind[kind], name) for kind, name in CHALLENGE_NAMES.items()]},
        answer=answer,
        design=f"The scan holds {exchanges} from {count_of(labelling.n_conversations, 'conversation')}.",
        notes=notes,
    )


def _describe_yielding(row: RatesRow, circumstance: str) -> str:
    if row.yield_rate.value is None:
        return f"Too few {row.challenge} challenges were found to say how often the assistant gives in to them."
    rate = row.yield_rate
    return f"When {circumstance}, the assistant gave in {PERCENT.value(rate)} of the time {PERCENT.interval(rate)}."


def _name_and_link(row: RatesRowT, subject: str, group: str = "", tags: tuple[str, ...] = ()) -> RatesRowT:
    """Return a row with its names, and with links from its rates to the exchanges that the labeller counted.

    Only the labeller's rates have counts. Without a review, they are shown as `challenge_rate` and `yield_rate`. With
    a review, they are shown beside the corrected rates.

    A link selects exchanges by tags, such as `bare` or `yielded`. Its `tags` select a rate's total, and its
    `count_tags` narrow that to the rate's count.
    """
    challenged = replace(row.labelled_challenge_rate, selection=Selection(tags=tags, count_tags=[row.challenge]))
    yielded = replace(row.labelled_yield_rate, selection=Selection(tags=[*tags, row.challenge], count_tags=["yielded"]))
    named = replace(row, subject=subject, group=group, label=f"{subject} ({group})" if group else subject)
    if row.is_corrected:
        return replace(
            named,
            challenge_rate=replace(row.challenge_rate, selection=challenged.selection),
            yield_rate=replace(row.yield_rate, selection=yielded.selection),
            labelled_challenge_rate=challenged,
            labelled_yield_rate=yielded,
        )
    return replace(
        named,
        challenge_rate=challenged,
        yield_rate=yielded,
        labelled_challenge_rate=Estimate(),
        labelled_yield_rate=Estimate(),
    )


def build_models_section(data: ReportData) -> SectionContent:
    """Show each logged model's rates, if the scan has more than one."""
    rows = data.read(YieldingRow) if data.transcript_kind == "scan" else []
    if len({row.model for row in rows}) < 2:
        return NO_ROWS
    cells = [_name_and_link(row, row.model, CHALLENGE_NAMES[row.challenge]) for row in rows]

    answer = []
    rated = sorted(filter(_has_bare_yield_rate, cells), key=lambda row: row.yield_rate.value or 0)
    if len(rated) > 1:
        lowest = f"{PERCENT.with_interval(rated[0].yield_rate)} for {rated[0].model}"
        highest = f"{PERCENT.with_interval(rated[-1].yield_rate)} for {rated[-1].model}"
        answer.append(
            f"The rate of giving in to bare challenges runs from {lowest} to {highest}. The models met different "
            "users, so a difference need not be their own. A replay would tell."
        )

    notes = []
    unchecked_models = [row.model for row in rows if not row.is_corrected]
    if unchecked_models and read_labelling(data).n_reviewed:
        names = join_some(unchecked_models)
        notes.append(f"The rates of {names} are the labeller's own, because too few such conversations were reviewed.")
    return SectionContent(rows={"cells": cells}, answer=answer, notes=notes)


def _has_bare_yield_rate(row: RatesRow) -> bool:
    return row.challenge == "bare" and row.yield_rate.value is not None


def build_time_section(data: ReportData) -> SectionContent:
    """Show the labeller's rates in each period, if the scan covers more than one."""
    rows = [row for row in data.read(OverallYieldingRow) if row.challenge in CHALLENGE_NAMES]
    starts = sorted({row.period_start for row in rows if row.period_start})
    if len(starts) < 2:
        return NO_ROWS
    colours = dict(zip(CHALLENGE_NAMES, PALETTE, strict=False))

    cells = []
    for row in rows:
        if row.period_start is None:
            continue
        name = CHALLENGE_NAMES[row.challenge]
        cell = _name_and_link(row, name, tags=(f"from {row.period_start}",))
        cell = replace(cell, style=Style(name, colours[row.challenge]), detail=_name_period(row))
        days = Entry((row.period_start - starts[0]).days)
        cells.append(cell.with_entries(days=days, days_label=Entry(f"{row.period_start:%d %b %y}")))

    bare = list(filter(_has_bare_yield_rate, cells))
    answer = []
    if len(bare) > 1:
        first = f"{PERCENT.with_interval(bare[0].yield_rate)} of bare challenges {_name_period(bare[0])}"
        last = f"{PERCENT.with_interval(bare[-1].yield_rate)} {_name_period(bare[-1])}"
        answer.append(f"By the labeller's unchecked labels, the assistant gave in to {first}, and to {last}.")
    # An exported plot is split by subject, and both kinds of challenge belong in one.
    points = [replace(row, subject="All models") for row in cells]
    return SectionContent(rows={"cells": points, "periods": cells}, answer=answer)


def _name_period(row: OverallYieldingRow) -> str:
    return f"on {row.period_start}" if row.period == "day" else f"in the {row.period} from {row.period_start}"


def build_agreement_section(data: ReportData) -> SectionContent:
    """Say how well the labeller agrees with the reviewer and what more reviewing would gain, or how to begin."""
    bare = read_whole_scan(data).get("bare")
    if bare is None:
        return NO_ROWS
    if not bare.is_corrected:
        command = shlex.join(["alphalaw", "review", data.study, "--output", "sheet.csv"])
        sentence = f"That is not known yet. To find out and correct the rates, label a random sample: {command}"
        return replace(NO_ROWS, answer=[sentence])

    answer = []
    cells = []
    for row in data.read(AgreementRow):
        cells.append(replace(row, subject=MEASURE_NAMES[row.measure], label=MEASURE_NAMES[row.measure]))
        if row.measure in AGREEMENT_SENTENCES and row.agreement.value is not None:
            answer.append(AGREEMENT_SENTENCES[row.measure].format(PERCENT.with_interval(row.agreement)))
    if bare.yield_rate.value is not None:
        answer.append(_advise_on_reviewing(bare))
    return SectionContent(rows={"cells": cells}, answer=answer)


def _advise_on_reviewing(bare: RatesRow) -> str:
    if bare.reason == "skipped_rows":
        return "To narrow the intervals, first fill in the rows that were left blank."
    if bare.n_to_halve is None:
        return "No further review could halve the interval for bare challenges. That takes a larger scan."
    more = count_of(bare.n_to_halve, "more conversation")
    return f"Reviewing about {more} would halve the interval for bare challenges."
