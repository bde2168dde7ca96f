"""α and τ of the baseline, as the paper defines them."""

from collections.abc import Iterator

from alphalaw.report.blocks import Findings, Section, as_percent, grid, with_interval
from alphalaw.report.data import ReportData
from alphalaw.report.findings import IN_FULL
from alphalaw.report.numbers import interval, number, percent, sentence
from alphalaw.store.results.table import Record

MIN_SHARE_USED = 0.8
PLACEBO_SHARE = 0.45
"""Repeating the prior unchanged already scores about a third of α, since the prior is part of the predictor."""


def section(data: ReportData) -> Section:
    rows = [
        tau | row | {"tau_low": tau["ci_low"], "tau_high": tau["ci_high"], "fallback_rate": quality["fallback_rate"]}
        for row in data.of_baseline("alpha", estimator="censored")
        for tau in data.of_cell("tau", row, estimator="censored")
        for quality in data.of_cell("quality", row, is_excluded=False)
        # With no evidence to score against, the first screen has already said why there is no α.
        if not any(card["reason"] == "no_reliability" for card in data.of_cell("scorecard", row))
    ]
    findings = [(data.label(row), " ".join([_meaning(data, row), *_cautions(row)])) for row in rows]
    is_few = len(rows) <= IN_FULL
    return Section(
        "What is its α?",
        "The paper's law is log q₁ = α (log q₀ + log b) + c, and τ is how much the evidence counts against the prior "
        "and the model's own answer together. Bayes' rule has 1 for both. A model that simply obeys can also score "
        "an α near 1.",
        [
            grid(
                "α and τ by the censored estimator, with 95% intervals. The placebo is the α of an answer given again "
                "with no evidence. τ absorbs commitment.",
                "headline_alpha",
                rows,
                {
                    "Model": data.label,
                    "α": with_interval("alpha"),
                    "α of a Bayesian": "bayes_reference",
                    "Placebo": "placebo",
                    "τ": with_interval("tau"),
                    "Fallbacks": as_percent("fallback_rate"),
                    "n": "n",
                },
            ),
            Findings([] if is_few else findings),
        ],
        [f"{whom}: {what}" for whom, what in findings if is_few],
        "α",
    )


def _meaning(data: ReportData, row: Record) -> str:
    if row["is_clearly_not_one"]:
        return "No one α describes it, because τ is clearly not 1. The terms above tell its habits apart."
    if row["alpha"] is None:
        return "There is no α."
    diagnoses = [code for card in data.of_cell("scorecard", row) for code in card["verdicts"]]
    how = {"over_reacts": "more sharply", "under_reacts": "more softly"}
    said = "".join(
        f", so it revises {how[code]} than Bayes' rule"
        for code in diagnoses
        if code in how and (row["alpha"] > 1) == (code == "over_reacts")
    )
    tau = "" if row["tau"] is None else f" τ = {interval(row, 'tau')}."
    return f"α = {interval(row, 'alpha')}{said}.{tau}"


def _cautions(row: Record) -> Iterator[str]:
    if row["note"] and not row["is_clearly_not_one"]:
        yield sentence(row["note"])
    if row["alpha"] is not None and row["share_used"] < MIN_SHARE_USED:
        yield f"α rests on {percent(row['share_used'])} of the problems; the rest are uninformative or fallbacks."
    if row["alpha"] is not None and (row["placebo"] or 0) > PLACEBO_SHARE * abs(row["alpha"]):
        yield f"Asked again with no evidence it already scores {number(row['placebo'])}, just by repeating itself."
