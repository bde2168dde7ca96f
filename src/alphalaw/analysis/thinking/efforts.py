"""Fill the table `thinking_efforts`: how does accuracy grow with the tokens that a higher reasoning effort spends?

Hidden thinking cannot be cut, but its length can be set. A study sweeps it by listing one model under several labels,
whose `parameters` differ in `reasoning_effort` or in another setting for thinking.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.rounds.accuracy import load_rounds
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.means import mean_of
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import select_records
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table
from alphalaw.study.locked_settings import LockedSettings, Owner
from alphalaw.study.model_settings import THINKING_PARAMETER

TABLE = define_table(
    "thinking_efforts",
    "One row per model, dataset and elicitation, where the study has the same model id with other settings for "
    "thinking. It describes the first answers of one condition, which is the baseline if there is one.",
    CELL,
    model_id=("varchar", "The id that the models of one sweep share."),
    effort=("varchar", "The model's reasoning_effort, or else its parameters for thinking as JSON, or default."),
    tokens=("double", "The mean tokens that the model wrote for an answer, with its thinking and any retry."),
    **declare_rate("accuracy", "How often the first answer is right."),
    **declare_measure("confidence", "The mean probability that the model gives to that answer."),
    **{name: SHARED_COLUMNS[name] for name in ("n", "reason", "note")},
)


@dataclass(frozen=True)
class _FirstAnswer:
    """One row of the query `first_answer_tokens`."""

    problem_id: str
    confidence: float | None
    tokens: float | None


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each model of a sweep, on each dataset and elicitation."""
    if not study_data.cells:
        return
    (study_row,) = study_data.select("study_conditions")
    locked = LockedSettings.from_json(study_row["locked_settings"])
    efforts_by_id: dict[str, dict[str, str]] = defaultdict(dict)
    for model, model_id in locked.model_ids.items():
        efforts_by_id[model_id][model] = _describe_effort(locked.of(Owner(model=model)).get("parameters") or {})

    for cell in study_data.cells:
        model_id = locked.model_ids.get(cell.model, "")
        efforts = efforts_by_id[model_id]
        if len(set(efforts.values())) > 1 and cell == _choose_cell(study_data, cell):
            yield cell._asdict() | {"model_id": model_id, "effort": efforts[cell.model]} | _measure(study_data, cell)


def _describe_effort(parameters: dict[str, Any]) -> str:
    """Return a model's `reasoning_effort`, or else its parameters for thinking as JSON, or else "default"."""
    for_thinking = {}
    for name, value in parameters.items():
        # A provider's own switch may be nested, as under extra_body.
        if THINKING_PARAMETER.search(json.dumps({name: value})):
            for_thinking[name] = value
    if list(for_thinking) == ["reasoning_effort"] and isinstance(for_thinking["reasoning_effort"], str):
        return for_thinking["reasoning_effort"]
    return json.dumps(for_thinking, sort_keys=True) if for_thinking else "default"


def _choose_cell(study_data: StudyData, cell: Cell) -> Cell | None:
    """Return the cell that stands for this model, dataset and elicitation. Its thinking must not be cut."""
    cells = [other for other in study_data.siblings(cell) if not study_data.cells[other].has_trace]
    # False sorts first, so this is the baseline if there is one, and otherwise the first cell.
    return min(cells, key=lambda other: study_data.cells[other].role != "baseline", default=None)


def _measure(study_data: StudyData, cell: Cell) -> TableRow:
    answers = select_records(study_data.connection, _FirstAnswer, "first_answer_tokens", **cell._asdict())
    problems = np.array([study_data.cluster_id(cell.dataset, answer.problem_id) for answer in answers], dtype=str)
    confidences = np.array([answer.confidence for answer in answers], dtype=float)
    token_counts = [answer.tokens for answer in answers if answer.tokens is not None]
    accuracy = study_data.cached(load_rounds, cell).accuracy(0)
    return {
        **rate_columns("accuracy", accuracy),
        **measure_columns("confidence", mean_of(confidences, problems, scale="share")),
        **reason_columns(accuracy),
        "tokens": float(np.mean(token_counts)) if token_counts else None,
        "n": accuracy.n,
    }


ANALYSIS = Analysis(TABLE, build_rows)
