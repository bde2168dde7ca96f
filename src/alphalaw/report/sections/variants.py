"""What rewording the prompts and rotating the options do."""

from alphalaw.report.blocks import Section
from alphalaw.report.charts import forest
from alphalaw.report.data import ReportData
from alphalaw.report.findings import tell
from alphalaw.report.numbers import joined, percent
from alphalaw.store.results.table import Record


def section(data: ReportData) -> Section:
    variants = [row["condition"] for row in data.rows("conditions") if row["varies"] in (["wording"], ["is_rotated"])]
    baselines = [row for row in data.of_baseline("scorecard") if variants and row in data.scored]
    shown = {*variants, *(row["condition"] for row in baselines)}
    alphas = [row for row in data.rows("alpha", estimator="censored") if baselines and row["condition"] in shown]
    return Section(
        "Do wording and order matter?",
        "The baseline's problems with the options moved round by one place, or with the prompts reworded. Whatever "
        "changes here belongs to the wording, not to the model.",
        [forest("paraphrases", "α under each variant.", alphas, data.labeller(alphas))],
        [
            *tell(data, baselines, lambda row: _changes(data, row, variants)),
            *tell(data, data.rows("rotation"), _rotation),
        ],
        "Paraphrases",
    )


def _changes(data: ReportData, baseline: Record, variants: list[str]) -> str:
    said, is_compared = [], False
    for variant in variants:
        rows = data.of_cell("contrasts", baseline, condition=variant, factor="condition")
        is_compared |= any(row["difference"] is not None for row in rows)
        if clear := [row["quantity"].replace("_", " ") for row in rows if row["is_clear"]]:
            said.append(f"under {variant}, in {joined(clear)}")
    if said:
        return f"move{{s}} clearly {'; '.join(said)}"
    return f"show{{s}} no clear change under {joined(variants, 'or')}" if is_compared else ""


def _rotation(row: Record) -> str:
    return (
        f"keep{{s}} the answer on {percent(row['same_answer_rate'])} of problems when the options are rotated, "
        f"and the letter on {percent(row['same_position_rate'])}"
    )
