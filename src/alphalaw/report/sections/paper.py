"""The sentences of the paper's replication. sections.yaml has its figures and tables."""

from collections.abc import Iterable, Iterator

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import number, sentence
from alphalaw.report.sections.findings import IN_FULL
from alphalaw.report.sections.profile import NOISE_REASONS
from alphalaw.store.results.table import TableRow

MIN_SHARE_USED = 0.8
PLACEBO_SHARE = 0.45
"""Repeating the prior unchanged already scores about a third of α, since the prior is part of the predictor."""
PROJECTED_STEPS, HIGHEST_PROJECTION = 8, 4
REACTIONS = {"sharply": {"over_reacts", "moves_too_far"}, "softly": {"under_reacts", "moves_too_little"}}


def alpha(data: ReportData) -> Found:
    """With no evidence to score against, the first screen has already said why there is no α."""
    rows = data.named(
        card | tau | row | {"tau_low": tau["ci_low"], "tau_high": tau["ci_high"]}
        for row in data.of_baseline("alpha", estimator="censored")
        for tau in data.of_cell("tau", row, estimator="censored")
        for card in data.of_cell("scorecard", row)
        if card in data.scored and card["distance"] is not None
    )
    return Found(
        {"cells": rows}, [f"{row['label']}: {' '.join(_reading(row))}" for row in rows if len(rows) <= IN_FULL]
    )


def _reading(row: TableRow) -> Iterator[str]:
    if row["is_clearly_not_one"]:
        yield "No one α describes it, because τ is clearly not 1. The terms above tell its habits apart."
        return
    if row["alpha"] is not None:
        how = "sharply" if row["alpha"] > 1 else "softly"
        is_diagnosed = row["is_main"] and REACTIONS[how] & set(row["verdicts"])
        meaning = f", so it revises more {how} than Bayes' rule" if is_diagnosed else ""
        yield f"α = {column('alpha').estimate(row)}{meaning}."
        if row["share_used"] < MIN_SHARE_USED:
            yield f"It rests on {row['n']:,} of {row['n_problems']:,} problems; the rest are uninformative."
        if (row["placebo"] or 0) > PLACEBO_SHARE * abs(row["alpha"]):
            yield f"Asked again with no evidence it already scores {number(row['placebo'])}, just by repeating itself."
    yield from filter(None, ["There is no α." * (row["alpha"] is None), row["note"] and sentence(row["note"])])


def best_laws(data: ReportData) -> Found:
    def finding(rows: list[TableRow]) -> str:
        if (best := next((row for row in rows if row["is_best"]), None)) is None:
            return sentence(rows[0]["note"])
        if any("always_sure" in card["verdicts"] for card in data.of_baseline("scorecard", model=best["model"])):
            return "It is always sure, which makes these accounts hard to tell apart."
        sentences = [sentence(f"{column('law').value(best)} predicts best, with a loss of {best['loss']:.4f}")]
        if best["law"] not in ("bayes", "alpha_law"):
            alpha_law = grouped(rows, "law")["alpha_law"][0]
            sentences.append(f"The α-law's is {alpha_law['loss']:.4f}, so read α with care.")
        priors = data.of_baseline("profile", model=best["model"], dataset=best["dataset"], term="prior")
        if best["law"] != "bayes" and any(prior["reason"] in NOISE_REASONS for prior in priors):
            sentences.append("With noise in its stated prior, another law can predict best even for a Bayesian.")
        return " ".join(sentences)

    cells = grouped(data.named(data.rows("law_comparison")), "label")
    return Found(answer=[f"{label}: {finding(rows)}" for label, rows in cells.items()])


def stability(data: ReportData) -> Found:
    cards = data.named(card for card in data.leading if card["stability"])
    projections = []
    for card in cards:
        for prior in data.of_cell("profile", card, term="prior"):
            # A weight that noise may have lowered would show errors dying out even for a Bayesian.
            if prior["estimate"] is None or prior["reason"] == "noisy_prior":
                continue
            for step in range(PROJECTED_STEPS):
                left = abs(prior["estimate"]) ** step
                if left <= HIGHEST_PROJECTION:
                    projections.append(card | {"revisions": step, "left": left})
    return Found({"cells": cards, "projections": projections})


def _change(data: ReportData, rows: Iterable[TableRow], verbs: tuple[str, str], where: str) -> Found:
    """For each cell that has a `difference`, a sentence on it. Only a clear one is stated as a change."""

    def said(row: TableRow) -> str:
        difference = column("difference").estimate(row)
        if row["is_clear"]:
            return f"α {verbs[row['difference'] > 0]} {where}: {difference}."
        is_odd = (row["difference_low"] or 0) * (row["difference_high"] or 0) > 0
        why = " A finding needs the whole interval beyond ±0.03, and both of its weights changing that way." * is_odd
        return f"No clear change {where}: {difference}.{why}"

    known = data.named(row for row in rows if row["difference"] is not None)
    return Found(answer=list(dict.fromkeys(f"{row['label']}: {said(row)}" for row in known)))


def over_steps(data: ReportData) -> Found:
    return _change(data, data.rows("multistep_trend", estimator="censored"), ("falls", "rises"), "over the steps")


def over_k(data: ReportData) -> Found:
    return _change(data, data.rows("ablation_k", estimator="censored"), ("falls", "rises"), "as K grows")


def over_elicitations(data: ReportData) -> Found:
    return _change(data, data.rows("elicitation_comparison"), ("is lower", "is higher"), "under logprobs")


def over_correctness(data: ReportData) -> Found:
    where = "where the first answer was right"
    return _change(data, data.rows("alpha_by_correctness"), ("is lower", "is higher"), where)
