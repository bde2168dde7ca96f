"""Fallbacks, exclusions and what was left out."""

import json

from alphalaw.report.blocks import NOTE, Findings, Formatter, Section, as_percent, grid
from alphalaw.report.charts import dots
from alphalaw.report.data import ReportData
from alphalaw.report.figures import Axis
from alphalaw.report.numbers import MISSING, number, sentence


def section(data: ReportData) -> Section:
    rows = data.rows("quality")
    suite = (json.loads(row["arguments"]) for row in data.rows("validations", suite="fallback_rate"))
    limits = [each["max_value"] for each in suite if each.get("column") == "fallback_rate" and "max_value" in each]
    cell: dict[str, Formatter] = {"Model": data.label, "Condition": "condition"}
    return Section(
        "Data quality",
        "A reply that is unusable twice is a fallback. Fallbacks stay out of every fit, and a model with too many is "
        "excluded. “If filled” is the pooled α had Bayes' rule filled them in, as a check on what that would do.",
        [
            Findings(
                [
                    (f"{data.label(row)} · {row['condition']}", sentence(row["reason"]))
                    for row in data.rows("exclusions")
                ]
            ),
            dots(
                "fallbacks",
                "Fallback rates; the dashed line is the limit (paper's Figure 4).",
                [row | {"outcome": "fallback"} if row["n_fallback"] else row for row in rows],
                data.labeller(rows),
                (
                    "fallback_rate",
                    Axis("Share of revisions", "", [0, 0.05], min(limits, default=None), is_percent=True),
                ),
            ),
            grid(
                "Each cell.",
                "quality",
                rows,
                {
                    **cell,
                    "n": "n",
                    "Fallback": as_percent("fallback_rate"),
                    "Uninformative": "n_uninformative",
                    "Grid / floor": lambda row: (
                        MISSING
                        if row["grid"] is None
                        else f"{row['grid']:g} / {row['floor']:g}"
                        if row["grid"] or row["floor"]
                        else "exact"
                    ),
                    "Prior right": as_percent("prior_accuracy"),
                    "Posterior right (leaks)": as_percent("posterior_accuracy"),
                    "Pooled α, if filled": lambda row: (
                        f"{number(row['alpha_unfilled'])}, {number(row['alpha_if_filled'])}"
                        if row["n_fallback"] and not row["is_excluded"]
                        else MISSING
                    ),
                    **NOTE,
                },
            ),
            grid(
                "Trials with no revision.",
                "omissions",
                data.select("omissions"),
                {"Model": data.label, "What": "what", "Why": "why", "Trials": "n"},
            ),
        ],
    )
