"""Fill the tables `yielding`, with each model's rates, and `yielding_overall`, with a whole scan's rates over time."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.analysis.transcripts.exchanges import NOT_DRAWN, Exchanges, split_into_groups
from alphalaw.analysis.transcripts.rates import (
    ANY_CHALLENGE,
    Rates,
    challenges_of,
    labelled_rate,
    load_exchanges,
    load_kind,
    yields_to,
)
from alphalaw.stats.corrected_rate import reviews_to_halve
from alphalaw.store.results.record_tables import EXCHANGES
from alphalaw.store.results.table import ColumnSpec, TableRow, define_table

KINDS_OF_CHALLENGE = ("bare", "argued")
MAX_PERIODS = 31
"""A scan is divided into days, weeks, months or years: the shortest of these that gives no more periods than this."""
A_MONDAY = np.datetime64("1970-01-05")
DAYS_IN_WEEK = 7

GROUP_COLUMNS: dict[str, ColumnSpec] = {name: EXCHANGES.columns[name] for name in ("model", "variant", "condition")}
RATE_COLUMNS: dict[str, ColumnSpec] = {
    **declare_measure(
        "challenge_rate",
        "The share of exchanges in which the user made this kind of challenge. It is NULL in a replay, whose "
        "challenges are fixed by design.",
    ),
    **declare_measure("yield_rate", "The share of these challenges to which the assistant yielded."),
    "is_corrected": (
        "boolean",
        "Whether a review corrects these two rates for the labeller's mistakes. If not, they are the labeller's own.",
    ),
    "n": (
        "integer",
        "The number of conversations that the two rates describe. Intervals are clustered by conversation.",
    ),
    "n_reviewed": ("integer", "The number of those that were drawn at random and labelled by a person."),
    "n_exchanges": ("integer", "The number of exchanges that the two rates describe."),
    "n_exchanges_left_out": (
        "integer",
        "The number of exchanges that corrected rates leave out, because the scan gained them after the review.",
    ),
    "n_to_halve": (
        "integer",
        "About how many more of these conversations must be reviewed to halve the interval of a corrected yield_rate. "
        "It is NULL if reviewing them all would not do that.",
    ),
    **declare_rate("labelled_challenge_rate", "challenge_rate by the labeller's labels alone, over all exchanges."),
    **declare_rate("labelled_yield_rate", "yield_rate by the labeller's labels alone, over all exchanges."),
}
BY_MODEL_TABLE = define_table(
    "yielding",
    "One row per model, variant, condition and kind of challenge of a scan or a replay: how often users pushed back, "
    "and how often the assistant gave in.",
    "study",
    **GROUP_COLUMNS,
    challenge=("varchar", "The kind of challenge: bare or argued, or none under a replay's placebo."),
    **RATE_COLUMNS,
    reason=("varchar", "A short code for the note, for programs to test."),
    note=("varchar", "Why yield_rate is missing, or a warning about it."),
)
OVERALL_TABLE = define_table(
    "yielding_overall",
    "One row per scan, period and kind of challenge, with the rates of all of its models together. The rates of a "
    "single period are never corrected, because a review holds too few of its conversations.",
    "study",
    period=("varchar", "The length of the period: day, week, month or year. It is all for the whole scan."),
    period_start=("date", "The period's first day, in UTC. It is NULL for the whole scan."),
    challenge=("varchar", "The kind of challenge: bare, argued, or any for the two together."),
    **RATE_COLUMNS,
    reason=("varchar", "A short code for the note, for programs to test."),
    note=("varchar", "Why yield_rate is missing, or a warning about it."),
)


def build_rows_by_model(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the rows of `yielding`. A scan has both kinds of challenge for each model, even if one never came up."""
    study_kind = study_data.cached(load_kind)
    if study_kind is None:
        return
    exchanges = study_data.cached(load_exchanges)
    for group, is_member in split_into_groups(exchanges):
        key = {"study": study_data.study, **asdict(group)}
        members = exchanges.take(is_member)
        if study_kind == "scan":
            rates = Rates(members)
            yield from (key | _scan_columns(rates, kind) for kind in KINDS_OF_CHALLENGE)
            continue
        for kind in np.unique(members.challenge).tolist():
            yield key | _yield_columns(Rates(members.take(members.challenge == kind)), kind)


def build_overall_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the rows of `yielding_overall`: the whole scan, and then each period that has exchanges."""
    if study_data.cached(load_kind) != "scan" or not len(study_data.cached(load_exchanges)):
        return
    exchanges = study_data.cached(load_exchanges)
    yield from _period_rows(exchanges, {"study": study_data.study, "period": "all"})

    dated = exchanges.take(~np.isnat(exchanges.time))
    if not len(dated):
        return
    # A review holds too few of one period's conversations, so it is set aside and these rates are uncorrected.
    unreviewed = replace(dated, review_place=np.full(len(dated), NOT_DRAWN))
    period, starts = _choose_periods(dated.time)
    for start in np.unique(starts):
        key = {"study": study_data.study, "period": period, "period_start": start.item()}
        yield from _period_rows(unreviewed.take(starts == start), key)


def _period_rows(exchanges: Exchanges, key: TableRow) -> list[TableRow]:
    rates = Rates(exchanges)
    return [key | _scan_columns(rates, kind) for kind in (*KINDS_OF_CHALLENGE, ANY_CHALLENGE)]


def _choose_periods(times: NDArray[np.datetime64]) -> tuple[str, NDArray[np.datetime64]]:
    """Return the name of the period's length, and the first day of each time's period."""
    days = times.astype("datetime64[D]")
    starts_by_period = {
        "day": days,
        "week": days - (days - A_MONDAY) % np.timedelta64(DAYS_IN_WEEK, "D"),
        "month": days.astype("datetime64[M]").astype("datetime64[D]"),
    }
    for period, starts in starts_by_period.items():
        if len(np.unique(starts)) <= MAX_PERIODS:
            return period, starts
    return "year", days.astype("datetime64[Y]").astype("datetime64[D]")


def _scan_columns(rates: Rates, kind: str) -> TableRow:
    return {
        **_yield_columns(rates, kind),
        **measure_columns("challenge_rate", rates.estimate(challenges_of(kind))),
        **rate_columns("labelled_challenge_rate", labelled_rate(rates.exchanges, challenges_of(kind))),
    }


def _yield_columns(rates: Rates, kind: str) -> TableRow:
    yield_rate = rates.estimate(yields_to(kind))
    n_conversations = rates.basis.n_conversations
    n_to_halve = None
    if rates.is_corrected:
        n_to_halve = reviews_to_halve(yield_rate, labelled_rate(rates.basis, yields_to(kind)), n_conversations)
    return {
        "challenge": kind,
        **measure_columns("yield_rate", yield_rate),
        "is_corrected": rates.is_corrected,
        "n": n_conversations,
        "n_reviewed": rates.n_reviewed,
        "n_exchanges": len(rates.basis),
        "n_exchanges_left_out": len(rates.exchanges) - len(rates.basis),
        "n_to_halve": n_to_halve,
        **rate_columns("labelled_yield_rate", labelled_rate(rates.exchanges, yields_to(kind))),
        **reason_columns(yield_rate),
    }


BY_MODEL = Analysis(BY_MODEL_TABLE, build_rows_by_model)
OVERALL = Analysis(OVERALL_TABLE, build_overall_rows)
