"""One line for every cell that was measured."""

from alphalaw.report.blocks import NOTE, Section, as_percent, grid, with_interval
from alphalaw.report.data import ReportData
from alphalaw.report.first_screen import diagnosis_labels
from alphalaw.report.numbers import MISSING, interval, percent
from alphalaw.store.results.table import Record


def section(data: ReportData) -> Section:
    models = [row["model"] for row in (*data.leading, *data.scored)]
    rows = [row | _alpha(data, row) for row in sorted(data.scored, key=lambda row: models.index(row["model"]))]
    terms = [row for row in data.rows("profile") if row["reason"] != "excluded"]
    pairs = [row for row in data.rows("profile_comparison") if row["difference"] is not None]
    changes = [row for row in data.rows("contrasts", factor="condition") if row["difference"] is not None]
    gap = {"Quantity": "quantity", "Difference [95%]": with_interval("difference", signed=True), "Clear": "is_clear"}
    return Section(
        "Every condition",
        "The first step of each condition. Where the verifier is never wrong, accuracy afterwards only shows that.",
        [
            grid(
                "Every condition's first step, with 95% intervals.",
                "headline_conditions",
                rows,
                {
                    "Model": data.label,
                    "Condition": "condition",
                    "Distance": with_interval("distance"),
                    "α": "alpha",
                    "Right": _accuracy,
                    "Gives up": as_percent("give_up_rate"),
                    "n": "n",
                    "Diagnosis": lambda row: diagnosis_labels(row) if row["verdicts"] else MISSING,
                },
            ),
            grid(
                "The four terms of every cell.",
                "profile",
                terms,
                {
                    "Model": data.label,
                    "Condition": "condition",
                    "Term": "term",
                    "Estimate [95%]": with_interval("estimate"),
                    "Against Bayes": "direction",
                    **NOTE,
                },
            ),
            grid(
                "Base rates: the weight that the posterior gives the true prior, where Bayes' rule gives 1.",
                "base_rates",
                [row for row in rows if row["base_rate_error"] is not None],
                {
                    "Model": data.label,
                    "Condition": "condition",
                    "Weight [95%]": with_interval("base_rate_weight"),
                    "Distance of its prior from the true one": "base_rate_error",
                },
            ),
            grid(
                "Model against model, paired by problem.",
                "profile_comparison",
                pairs,
                {"Models": data.label, "Condition": "condition", **gap},
            ),
            grid(
                "Condition against condition, paired by problem.",
                "contrasts",
                changes,
                {"Model": data.label, "Conditions": lambda row: f"{row['condition']} less {row['other']}", **gap},
            ),
        ],
    )


def _alpha(data: ReportData, cell: Record) -> Record:
    """Where there is a profile, one α would only blur it."""
    found = [] if data.is_profiled else data.of_cell("alpha", cell, estimator="censored")
    return {"alpha": interval(found[0], "alpha") if found else MISSING}


def _accuracy(row: Record) -> str:
    if row["accuracy_before"] is None:
        return MISSING
    return f"{percent(row['accuracy_before'])} → {percent(row['accuracy_after'])}"
