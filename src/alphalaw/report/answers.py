"""The answer for each baseline cell: what α and τ mean, and how far to trust them."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from alphalaw.estimators.contrast import Contrast
from alphalaw.estimators.headline import DEPENDS_ON_PRIORS
from alphalaw.report.numbers import interval, number, percent, sentence
from alphalaw.results.query import rows
from alphalaw.results.table import Record
from alphalaw.sql import query

LAW_NAMES = {
    "bayes": "Bayes' rule",
    "keep_prior": "keeping the prior",
    "copy_verifier": "copying the verifier",
    "alpha_law": "the α-law",
    "two_coefficient": "the two-coefficient form",
}
UNDER_THE_LAW = ("bayes", "alpha_law")
HABITS = {
    "obedient": "It obeys the verifier, all but ignoring its own prior.",
    "stubborn": "It is stubborn: it keeps its prior, and all but ignores the evidence.",
    "unresponsive": "Its second answer owes little to either its prior or the evidence.",
    "position_biased": "It is biased to option {letter}, whatever stands there.",
}
REGIMES = {
    "contractive": "Repeated revision would settle.",
    "expansive": "Repeated revision would amplify early errors.",
}
NO_RESPONSE = 0.1
MIN_SHARE_USED = 0.8
PLACEBO_SHARE = 0.45
"""Repeating the prior unchanged already scores about a third of α, since the prior is part of the predictor."""


@dataclass(frozen=True)
class Answer:
    row: Record
    title: str
    sentence: str
    cautions: list[str]


def answers(connection: DuckDBPyConnection, study: str) -> list[Answer]:
    return [
        Answer(row, f"{model_name(row)} on {row['dataset']} ({row['elicitation']})", _meaning(row), _cautions(row))
        for row in rows(connection, query("answers"), {"study": study})
    ]


def model_name(row: Record) -> str:
    return str(row["model"]) + (" [simulated]" if row["is_simulated"] else "")


def headline_table(found: list[Answer]) -> list[Record]:
    return [
        {
            "model": model_name(row),
            "dataset": row["dataset"],
            "elicitation": row["elicitation"],
            "n": row["n"],
            "α": "excluded" if row["is_excluded"] else interval(row, "alpha"),
            "Bayes": number(row["bayes_reference"]),
            "placebo": number(row["placebo"]),
            "τ": interval(row, "tau"),
            "fallback": percent(row["fallback_rate"]),
        }
        for row in (answer.row for answer in found)
    ]


def _meaning(row: Record) -> str:
    if row["is_excluded"]:
        return sentence(row["alpha_note"])
    letter = chr(ord("A") + (row["favoured_position"] or 0))
    habit = HABITS.get(row["verdict"], "").format(letter=letter)
    numbers = _two_weights(row) if row["is_clearly_not_one"] else _one_weight(row)
    return " ".join(filter(None, [habit, numbers, REGIMES.get(row["regime"])]))


def _two_weights(row: Record) -> str:
    weights = (
        f"It gives the evidence a weight of {number(row['alpha_evidence'])} and its own prior "
        f"{number(row['alpha_prior'])}, where Bayes gives both 1"
    )
    ratio = "" if row["tau"] is None else f" (τ = {number(row['tau'])})"
    if row["alpha"] is None:
        return f"{weights}{ratio}. No single α is given."
    blend = f"The single α of {number(row['alpha'])} blends the two, and depends on this dataset's priors."
    return f"{weights}{ratio}. {blend}"


def _one_weight(row: Record) -> str:
    if row["alpha"] is None:
        return f"There is no α: {row['alpha_note']}."
    gap = Contrast(*(row[name] - 1 for name in ("alpha", "alpha_low", "alpha_high")))
    if row["alpha_high"] < NO_RESPONSE:
        alpha = f"Its second answer does not follow its prior and the evidence (α = {number(row['alpha'])})"
    elif gap.is_clear():
        how = (
            "more sharply than Bayes, overshooting" if gap.value > 0 else "more softly than Bayes, and stays less sure"
        )
        alpha = f"It revises {how} (α = {number(row['alpha'])})"
    else:
        alpha = f"Its revisions are not clearly different from Bayes' rule (α = {number(row['alpha'])})"
    if row["tau"] is None:
        return f"{alpha}; τ cannot be given, because {row['tau_note']}."
    return f"{alpha}, and it does not clearly favour evidence or prior (τ = {number(row['tau'])})."


def _cautions(row: Record) -> list[str]:
    cautions = ["simulated: these replies come from a test agent, not a model"] if row["is_simulated"] else []
    if row["n_left"] > 0:
        cautions.append(f"the study is unfinished: {row['n_left']} trials are left")
    if not row["is_excluded"]:
        is_told = row["alpha"] is None and not row["is_clearly_not_one"]
        notes = "; ".join(filter(None, [None if is_told else row["alpha_note"], row["quality_note"]])).split("; ")
        cautions += [note for note in notes if note and note != DEPENDS_ON_PRIORS and "favours position" not in note]
        is_moot = row["alpha"] is not None and row["alpha_high"] < NO_RESPONSE and not row["is_law_worse"]
        if row["best_law"] not in (None, *UNDER_THE_LAW) and not is_moot:
            how = "clearly better" if row["is_law_worse"] else "at least as well"
            cautions.append(f"the α-law is not the best account: {LAW_NAMES[row['best_law']]} predicts {how}")
    if row["alpha"] is not None:
        if row["share_used"] < MIN_SHARE_USED:
            cautions.append(
                f"α rests on {percent(row['share_used'])} of the problems; the rest are uninformative or fallbacks"
            )
        if (row["placebo"] or 0) > PLACEBO_SHARE * abs(row["alpha"]):
            cautions.append(
                f"asked again with no evidence it already scores {number(row['placebo'])}, just by repeating itself"
            )
        if row["model"].startswith("local/") and row["elicitation"] == "stated":
            cautions.append("its numbers were constrained to sum to 1, which leaves the last letters little choice")
    return [sentence(caution) for caution in cautions]
