"""Fill the tables `thinking` and `thinking_curve`: when does a model make up its mind, and does more thinking help?

The measures come from `cuts.Cuts`. A condition's `asks` lists the questions that it can answer. It has `thinking` if
the model's own trace is read at each cut, and otherwise names one of two controls:

- `borrowed` reads the belief after another problem's reasoning, to show whether the reasoning's content matters.
- `run_on` lets the model reason on from a cut, to show whether forcing an answer there changes it.
"""

from collections.abc import Iterator
from dataclasses import replace

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.margins import DRIFT_MARGIN
from alphalaw.analysis.rounds.accuracy import load_rounds
from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN, classify_gain
from alphalaw.analysis.rounds.rounds_table import claim_level
from alphalaw.analysis.table_builder import Analysis
from alphalaw.analysis.thinking.cuts import Cuts, TraceReadings, load_cuts
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import corrected_level
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

SUMMARY_TABLE = define_table(
    "thinking",
    "One row per cell whose condition has cuts. A trace that reached its token limit has no final answer, and is only "
    "counted in n_truncated. The row of the control run_on has only forced_change_rate.",
    CELL,
    **declare_measure("settled_at", "The mean share of a trace after which the answer never changes again."),
    **declare_rate(
        "overthinking_rate", "How often an answer that was right at two cuts in a row before the end is wrong there."
    ),
    **declare_rate(
        "recovery_rate", "The reverse: how often an answer that was wrong at two cuts in a row is right at the end."
    ),
    **declare_measure(
        "drift",
        "The slope of a belief's next move on the belief itself, with the cut before as an instrument. It is 0 for "
        "any Bayesian, above 0 if the model digs in, and below 0 if it forgets.",
    ),
    is_drift_clear=(
        "boolean",
        f"Whether the interval of drift lies beyond ±{DRIFT_MARGIN}, allowing for the study's other cells.",
    ),
    drift_reason=("varchar", "The reason code if drift is missing."),
    **declare_rate("first_accuracy", "How often the answer is right before any reasoning."),
    **declare_rate("last_accuracy", "How often the answer is right after all of it."),
    **declare_measure(
        "total_gain",
        "last_accuracy minus first_accuracy, paired by problem. Its interval is wide enough for anything that "
        "truncated traces and unread cuts may have said.",
    ),
    total_gain_effect=(
        "varchar",
        "helps or harms if total_gain is clear at rounds.claim_level. Otherwise negligible if its interval is within "
        f"±{NEGLIGIBLE_GAIN}, or else unclear.",
    ),
    **declare_measure(
        "gain_over_borrowed",
        "last_accuracy minus that after the same length of another problem's reasoning, paired by problem. It needs "
        "a condition with the trace_control borrowed that is like this one.",
    ),
    **declare_rate(
        "forced_change_rate",
        "How often the answer that is forced at a cut differs from the one that the model reaches by reasoning on "
        "from there. It needs a condition with the trace_control run_on that is like this one.",
    ),
    thinking_tokens=("double", "The mean length of a trace in tokens. It is NULL if the provider counts none."),
    n=("integer", "The number of traces that were cut."),
    n_truncated=("integer", "The number of further traces that reached their token limit."),
    **{name: SHARED_COLUMNS[name] for name in ("reason", "note")},
)
CURVE_TABLE = define_table(
    "thinking_curve",
    "One row per cut of each cell that is read along its traces, over the traces that came to an end.",
    CELL,
    step=("integer", "The cut. Step 0 is before any reasoning."),
    trace_share=("double", "The share of the trace that this cut aims at."),
    thinking_tokens=("double", "The mean tokens of reasoning before the cut. It is NULL if the provider counts none."),
    **declare_rate("accuracy", "How often the answer at this cut is right."),
    **declare_measure("confidence", "The mean probability that the model gives to its own answer."),
    n=("integer", "The number of problems whose answer at this cut was read and graded."),
)


def build_summary_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell that has cuts."""
    main_cells = [cell for cell, info in study_data.cells.items() if "thinking" in info.asks]
    drift_level = corrected_level([study_data.cached(load_cuts, cell).drift for cell in main_cells])
    for cell, info in study_data.cells.items():
        if "cuts" not in info.varies:
            continue
        cuts = study_data.cached(load_cuts, cell)
        row = cell._asdict() | {"n": len(cuts.traces), "n_truncated": cuts.n_truncated}
        if info.is_read_along_trace:
            row |= _trace_columns(cuts, drift_level) | _gain_columns(study_data, cell)
            row |= _control_columns(study_data, cell)
        else:
            rate = _forced_change_rate(cuts)
            row |= rate_columns("forced_change_rate", rate) | reason_columns(rate)
        yield row


def _trace_columns(cuts: Cuts, drift_level: float) -> TableRow:
    lowest_drift, highest_drift = cuts.drift.interval(drift_level)
    settled_at = cuts.settled_at
    if cuts.n_truncated:
        settled_at = replace(settled_at, warnings=("truncated_traces",))
    return {
        **measure_columns("settled_at", settled_at),
        **rate_columns("overthinking_rate", cuts.overthinking_rate),
        **rate_columns("recovery_rate", cuts.recovery_rate),
        **measure_columns("drift", cuts.drift),
        **rate_columns("first_accuracy", cuts.accuracy(0)),
        **rate_columns("last_accuracy", cuts.accuracy(-1)),
        **reason_columns(settled_at),
        "is_drift_clear": lowest_drift > DRIFT_MARGIN or highest_drift < -DRIFT_MARGIN,
        "drift_reason": cuts.drift.reason,
        "thinking_tokens": cuts.mean_tokens(-1),
    }


def _gain_columns(study_data: StudyData, cell: Cell) -> TableRow:
    """Return the same gain as the last row of `rounds` has for this cell."""
    gain = study_data.cached(load_rounds, cell).gain(0, -1)
    effect = classify_gain(gain, study_data.cached(claim_level))
    return measure_columns("total_gain", gain) | {"total_gain_effect": effect}


def _control_columns(study_data: StudyData, cell: Cell) -> TableRow:
    """Return the columns that come from a cell's controls: the conditions whose setting `like` names its condition."""
    columns: TableRow = {}
    own_cuts = study_data.cached(load_cuts, cell)
    for control in study_data.siblings(cell, reference=cell.condition):
        asks = study_data.cells[control].asks
        if "borrowed" in asks:
            # This is the final accuracy after the model's own reasoning, minus that after borrowed reasoning.
            gain = difference(study_data.cached(load_cuts, control).accuracy(-1), own_cuts.accuracy(-1))
            columns |= measure_columns("gain_over_borrowed", gain)
        elif "run_on" in asks:
            columns |= rate_columns("forced_change_rate", _forced_change_rate(study_data.cached(load_cuts, control)))
    return columns


def _forced_change_rate(run_on: Cuts) -> Measure:
    """Return how often the answer that is forced at a cut differs from the one reached by reasoning on from it."""
    return run_on.mean_share(TraceReadings.ends_on_another_answer)


def build_curve_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cut of each cell that is read along its traces."""
    for cell, info in study_data.cells.items():
        if not info.is_read_along_trace:
            continue
        cuts = study_data.cached(load_cuts, cell)
        n_readings = len(cuts.traces[0].answers) if cuts.traces else 0
        for step in range(n_readings):
            accuracy = cuts.accuracy(step)
            yield {
                **cell._asdict(),
                **rate_columns("accuracy", accuracy),
                **measure_columns("confidence", cuts.confidence(step)),
                "step": step,
                "trace_share": step / (n_readings - 1),
                "thinking_tokens": cuts.mean_tokens(step),
                "n": accuracy.n,
            }


SUMMARY_ANALYSIS = Analysis(SUMMARY_TABLE, build_summary_rows)
CURVE_ANALYSIS = Analysis(CURVE_TABLE, build_curve_rows)
