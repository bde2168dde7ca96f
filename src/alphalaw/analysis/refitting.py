"""Fitting again only the models whose records have changed."""

import copy
from collections import defaultdict
from weakref import WeakKeyDictionary

from alphalaw.analysis.rows import Analysis
from alphalaw.analysis.study_data import StudyData
from alphalaw.digest import digest
from alphalaw.results.records import RECORDS

BY_MODEL = {
    *("quality", "alpha", "tau", "problem_alpha", "domains", "multistep", "multistep_trend", "elicitation_comparison"),
    *("ablation_k", "ablation_noise", "ablation_encoding", "calibration", "alpha_by_correctness"),
    *("control_verifier", "control_reliability", "control_commitment", "control_wording", "law_comparison"),
    *("behaviour", "controller_replay"),
}
"""Tables in which a model's rows follow from its own records alone. Any other, such as a ranking, is fitted whole."""
Fitted = dict[str, dict[str, dict[str, str]]]
"""By study, table and model: a hash of the records that its rows were fitted to."""


class Refitter:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self._hashes: WeakKeyDictionary[StudyData, dict[str, str]] = WeakKeyDictionary()

    def __call__(self, analysis: Analysis, data: StudyData) -> None:
        """Leaves the rows that `analysis.run(data)` would. The study must have been validated."""
        table = analysis.table
        if table.name not in BY_MODEL:
            return analysis.run(data)
        if data not in self._hashes:
            self._hashes[data] = _hashes(data)
        now, fitted = self._hashes[data], self.fitted.setdefault(data.study, {})
        unchanged = [model for model, before in fitted.pop(table.name, {}).items() if now.get(model) == before]
        rows = [row for row in analysis.rows(_without(data, unchanged)) if row.get("model") not in unchanged]
        others = "not coalesce(list_contains(cast(? as varchar[]), model), false)"
        data.connection.execute(f"delete from {table.name} where study = ? and {others}", [data.study, unchanged])
        table.insert(data.connection, rows)
        fitted[table.name] = now
        return None


def _hashes(data: StudyData) -> dict[str, str]:
    sums = defaultdict(list)
    for table in RECORDS:
        if {"study", "model"} <= set(table.columns):
            by_model = f"select model, sum(hash(whole)) from {table.name} as whole where study = ? group by model"
            for model, total in data.connection.execute(by_model, [data.study]).fetchall():
                sums[model].append((table.name, total))
    # A dataset's arrays are as wide as the widest of any model's.
    widths: dict[str, int] = defaultdict(int)
    for cell, counts in data.cells.items():
        widths[cell.dataset] = max(widths[cell.dataset], counts["widest"])
    return {
        model: digest(totals, {cell.dataset: widths[cell.dataset] for cell in data.cells if cell.model == model})
        for model, totals in sums.items()
    }


def _without(data: StudyData, models: list[str]) -> StudyData:
    if not models:
        return data
    counts = {cell: row for cell, row in data.cells.items() if cell.model not in models}
    for cell in counts:
        # Fetched through the whole study, a cell has the width that it has in a full fit.
        data.all_steps(cell)
    part = copy.copy(data)
    part.cells = counts
    return part
