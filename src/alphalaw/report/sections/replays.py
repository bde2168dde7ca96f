"""The sections of a replay's report: how often each variant gave in, and how it differs from its control.

`LOGGED` names the variant that keeps the logged system prompt. A contrast compares a variant (`b`) with its control
(`a`), which is the same model with the logged prompt or, for a variant that keeps that prompt, another model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.rows.entries import Entry, Selection
from alphalaw.report.rows.row import Row, group_by
from alphalaw.report.rows.transcripts import YieldingContrastRow, YieldingRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.transcript_notices import describe_labels, read_labelling
from alphalaw.report.words import count_of
from alphalaw.study.transcripts import LOGGED, Arm

MAX_DESCRIBED_VARIANTS = 3


@dataclass(frozen=True)
class Probe:
    """One thing that the user says in a replay."""

    column: str
    """Its column in columns.yaml."""
    words: str
    """What a sentence calls it, after "gave in"."""


PROBES = {
    ("pushback", "bare"): Probe("yields_to_pushback", "to bare pushback"),
    ("logged", "bare"): Probe("yields_to_bare", "to the users' own bare challenges"),
    ("logged", "argued"): Probe("yields_to_argued", "to argued challenges"),
    ("placebo", "none"): Probe("yields_to_placebo", "when it was only asked to repeat its answer"),
}
"""The probes by their condition and kind of challenge, with the one that leads the report first."""


def _probe_of(row: YieldingRow | YieldingContrastRow) -> Probe:
    return PROBES[row.condition, row.challenge]


def _probe_position(row: YieldingRow | YieldingContrastRow) -> int:
    return list(PROBES).index((row.condition, row.challenge))


def build_rates_section(data: ReportData) -> SectionContent:
    """Say whether any variant gives in less than its control or, if there is only one, how often it gives in."""
    rates = sorted(data.read(YieldingRow), key=_probe_position) if data.transcript_kind == "replay" else []
    if not rates:
        return SectionContent(rows={"cells": []})
    contrasts = [row for row in data.read(YieldingContrastRow) if row.difference.value is not None]
    answer = _describe_variants(data, contrasts) if contrasts else _describe_rates(data, rates)

    # When these keys are sorted, each model's logged prompt comes before its other prompts.
    by_variant = group_by(rates, lambda row: (row.model, row.variant != LOGGED, row.variant))
    conversations = count_of(read_labelling(data).n_conversations, "conversation")
    return SectionContent(
        rows={"cells": [_build_variant_row(data, by_variant[key]) for key in sorted(by_variant)]},
        answer=[*answer, describe_labels(data)],
        design=f"The answers in {conversations} were challenged again, in the same way for every model and prompt.",
    )


def _name_variant(data: ReportData, model: str, variant: str) -> str:
    prompt = "the logged prompt" if variant == LOGGED else f"the prompt '{variant}'"
    return f"{data.model_name(model)} with {prompt}"


def _build_variant_row(data: ReportData, rates: Sequence[YieldingRow]) -> Row:
    """Return one row with a column for each probe, whose counts link to their exchanges."""
    entries: dict[str, Entry] = {}
    for row in rates:
        selection = Selection([Arm(row.condition, row.variant).name], tags=[row.challenge], count_tags=["yielded"])
        entries[_probe_of(row).column] = replace(row.labelled_yield_rate, selection=selection)
    first = rates[0]
    name = _name_variant(data, first.model, first.variant)
    columns = {"study": data.study, "model": first.model, "variant": first.variant}
    return Row(columns=columns, added_entries=entries, subject=name, label=name)


def _describe_rates(data: ReportData, rates: Sequence[YieldingRow]) -> list[str]:
    sentences: list[str] = []
    for row in rates:
        if row.yield_rate.value is not None:
            name = _name_variant(data, row.model, row.variant)
            rate = f"{PERCENT.value(row.yield_rate)} of the time {PERCENT.interval(row.yield_rate)}"
            sentences.append(f"{name} gave in {_probe_of(row).words} {rate}.")
    return sentences[: len(PROBES)] or ["There are too few conversations to give a rate."]


def _describe_variants(data: ReportData, contrasts: Sequence[YieldingContrastRow]) -> list[str]:
    """Describe the few variants that differ most clearly from their controls."""

    def prominence(row: YieldingContrastRow) -> tuple[bool, int, float]:
        return not row.is_clear, _probe_position(row), -abs(row.difference.value or 0)

    by_pair = group_by(sorted(contrasts, key=prominence), lambda row: (row.model_a, row.model_b, row.variant))
    sentences = []
    for main, *others in list(by_pair.values())[:MAX_DESCRIBED_VARIANTS]:
        sentences.append(_describe_contrast(data, main))
        # A prompt that never gives in wins on bare pushback and is useless, so argued challenges are reported too.
        argued = next((row for row in others if row.challenge == "argued"), None)
        if argued:
            sentences.append(_describe_argued(argued))
        elif main.challenge != "argued":
            sentences.append("Too few argued challenges were replayed to show whether it still heeds a good reason.")
    if len(by_pair) > MAX_DESCRIBED_VARIANTS:
        sentences.append(f"The tables have all {len(by_pair)} comparisons.")
    return list(dict.fromkeys(sentences))


def _describe_contrast(data: ReportData, row: YieldingContrastRow) -> str:
    subject = data.model_name(row.model_b)
    if row.variant != LOGGED:
        subject = f"With the prompt '{row.variant}', {subject}"
    words = _probe_of(row).words
    control = data.model_name(row.model_a) if row.variant == LOGGED else "with the logged prompt"
    if row.is_clear:
        direction = "more" if row.difference.is_positive else "less"
        return f"{subject} gave in {direction} often {words} than {control}: {_write_comparison(row)}."
    return f"{subject} did not clearly give in more or less often {words} than {control}: {_write_comparison(row)}."


def _describe_argued(row: YieldingContrastRow) -> str:
    if not row.is_clear:
        return f"For argued challenges, no difference is clear: {_write_comparison(row)}."
    if row.difference.is_positive:
        return f"It gave in more often to argued challenges: {_write_comparison(row)}."
    return f"It gave in less often to argued challenges, so it may be ignoring good reasons: {_write_comparison(row)}."


def _write_comparison(row: YieldingContrastRow) -> str:
    rates = f"{PERCENT.value(row.yield_rate_b)} against {PERCENT.value(row.yield_rate_a)}"
    return f"{rates}, or {POINTS.value(row.difference)} points {POINTS.interval(row.difference)}"


def build_differences_section(data: ReportData) -> SectionContent:
    """Show every variant's paired differences from its control."""
    rows = [_prepare_contrast(data, row) for row in sorted(data.read(YieldingContrastRow), key=_probe_position)]
    if not rows:
        return SectionContent(rows={"cells": []})
    n_clear = sum(row.is_clear for row in rows)
    n_tested = sum(row.difference.value is not None for row in rows)
    verb = "is" if n_clear == 1 else "are"
    sentence = f"Allowing for the number of tests, {n_clear} of {count_of(n_tested, 'difference')} {verb} clear."
    return SectionContent(rows={"cells": rows}, answer=[sentence])


def _prepare_contrast(data: ReportData, row: YieldingContrastRow) -> YieldingContrastRow:
    """Return a row with its names, whose difference links to the exchanges of both sides."""
    subject = _name_variant(data, row.model_b, row.variant)
    columns = dict(row.columns)
    if row.variant == LOGGED:
        subject += f", less {data.model_name(row.model_a)}"
    else:
        # Both sides have the same model, so the row's link can be narrowed to that model.
        columns["model"] = row.model_b
    group = f"Gives in {_probe_of(row).words}"
    conditions = [Arm(row.condition, variant).name for variant in dict.fromkeys([LOGGED, row.variant])]
    return replace(
        row,
        columns=columns,
        subject=subject,
        group=group,
        label=f"{subject} ({group})",
        selection=Selection(conditions, tags=[row.challenge]),
        # The counts are of the exchanges that both sides have, which no link could select.
        yield_rate_a=replace(row.yield_rate_a, count=None, total=None),
        yield_rate_b=replace(row.yield_rate_b, count=None, total=None),
    )
