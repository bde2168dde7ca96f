"""Declare the tables that need no Python, because they only select from other tables.

Each has a query of the same name in sql/tables/, and the comment that opens that file becomes the table's comment. Most
of them rearrange `estimates` or `contrasts` into the layout of the paper or the report.
"""

from itertools import takewhile

from alphalaw.analysis.columns import declare_measure
from alphalaw.analysis.comparing import contrasts
from alphalaw.analysis.comparing.differences import DIFFERENCE_COLUMNS
from alphalaw.analysis.paper import estimates
from alphalaw.analysis.table_builder import Analysis
from alphalaw.sql import query
from alphalaw.store.results.table import CELL, DIFFERENCE, GROUP, SCORE, SHARED_COLUMNS, ColumnSpec, define_table

MODELS: dict[str, ColumnSpec] = {
    "model_a": ("varchar", "The first model."),
    "model_b": ("varchar", "The second model."),
}
PER_ELICITATION = {
    "alpha": "censored α on the problems informative for both",
    "median": "the median per-problem α",
    "mean": "the mean per-problem α",
    "sd": "the standard deviation of per-problem α",
    "bayes_reference": "the mean per-problem α of the Bayes reference",
}


def sql_table(name: str, shared_columns: str, **own_columns: ColumnSpec) -> Analysis:
    """Return the analysis that fills a table with the query of the same name. The arguments are `define_table`'s."""
    opening_lines = takewhile(lambda line: line.startswith("-- "), query(name).splitlines())
    comment = " ".join(line.removeprefix("-- ") for line in opening_lines)
    table = define_table(name, comment, shared_columns, **own_columns)
    return Analysis(table, lambda study_data: study_data.select(name), needs=[estimates.ANALYSIS, contrasts.ANALYSIS])


def _declare_for_both_elicitations() -> dict[str, ColumnSpec]:
    """Declare each of `PER_ELICITATION` once for `stated` and once for `logprobs`."""
    columns = {}
    for name, description in PER_ELICITATION.items():
        for elicitation in ("stated", "logprobs"):
            columns[f"{name}_{elicitation}"] = ("double", f"Under {elicitation}: {description}.")
    return columns


PROFILE = [
    sql_table(
        "profile",
        CELL,
        term=(
            "varchar",
            "The bonuses deference and commitment, in log-odds; the weights prior and evidence; and, where the design "
            "has them, the weights peers, recency, repetition and opposition.",
        ),
        **{
            name: SHARED_COLUMNS[name]
            for name in ("estimate", "ci_low", "ci_high", "n", "n_wordings", "reason", "note")
        },
        bayes=("double", "What Bayes' rule gives this term; in a team, what would have predicted the key best."),
        direction=("varchar", "above or below, where the term clearly departs from that."),
        is_near=("boolean", "Whether it is clearly within the margin of that."),
        **{
            name: spec
            for name, spec in estimates.TABLE.columns.items()
            if name.startswith(("wording_sd", "margin", "bayes_low", "bayes_high", "departure"))
        },
    ),
    sql_table("profile_comparison", "study dataset elicitation condition", **MODELS, **DIFFERENCE_COLUMNS),
    sql_table("own_answer_effect", CELL, hidden_condition=("varchar", "The one that hides it."), **DIFFERENCE_COLUMNS),
    sql_table("profile_halves", CELL, **DIFFERENCE_COLUMNS | {"n": ("integer", "The problems in both halves.")}),
    sql_table(
        "rotation",
        f"{CELL} n",
        same_answer_rate=("double", "How often the prior's top candidate is the same as in the baseline."),
        same_position_rate=("double", "How often it stands in the same position, which would be a habit of position."),
    ),
]
"""The tables about the profile."""
PAPER = [
    sql_table(
        "alpha",
        f"{CELL} {SCORE} note",
        share_used=("double", "n as a share of the cell's problems."),
        placebo=("double", "For the baseline: α of the placebo's posteriors, scored against evidence they never saw."),
    ),
    sql_table(
        "tau",
        f"{CELL} estimator alpha_prior alpha_evidence tau ci_low ci_high condition_number delta_r2 n note",
        alpha_prior_low=("double", "The lower end of alpha_prior's 95% interval."),
        alpha_prior_high=("double", "Its upper end."),
        alpha_evidence_low=("double", "The lower end of alpha_evidence's 95% interval."),
        alpha_evidence_high=("double", "Its upper end."),
        is_clearly_not_one=("boolean", "Whether tau's interval lies wholly outside 0.9 to 1.1."),
        is_clear=("boolean", "The same."),
    ),
    sql_table(
        "alpha_summary",
        "study elicitation estimator bayes_reference note",
        n_cells=("integer", "The number of such cells."),
        alpha_mean=("double", "The unweighted mean of their α."),
        alpha_sd=("double", "Its population standard deviation."),
        r2_mean=("double", "The mean of their r2."),
    ),
    sql_table("domains", f"{GROUP} {SCORE} sd note", domain=("varchar", "The subject.")),
    sql_table(
        "multistep",
        f"{CELL} step {SCORE} sd note",
        spread_low=("double", "For per_problem: the 2.5th percentile of the slopes, which the paper calls a 95% CI."),
        spread_high=("double", "Their 97.5th percentile."),
        accuracy=("double", "How often the answer is right. It leaks."),
    ),
    sql_table(
        "multistep_trend",
        f"{CELL} estimator r2 {DIFFERENCE} note",
        n_steps=("integer", "Steps that have an α."),
        slope=("double", "The change in α per step, by OLS on the per-step values, as in the paper."),
        p_value=("double", "That regression's p-value. It ignores that steps share problems: read is_clear instead."),
        bayes_reference=("double", "The slope of the Bayes reference."),
        geometric_mean=("double", "Of the per-step α."),
    ),
    sql_table(
        "elicitation_comparison",
        f"study model dataset {DIFFERENCE} note",
        n=("integer", "Problems with a per-problem α both ways."),
        **_declare_for_both_elicitations(),
        t=("double", "The paper's paired t statistic, logprobs less stated."),
        p_value=("double", "Its p-value."),
    ),
    sql_table(
        "ablation_k",
        f"{GROUP} {SCORE} sd {DIFFERENCE} note",
        k=("integer", "The number of candidates."),
        anova_f=("double", "For per-problem estimators: the paper's one-way ANOVA over K."),
        anova_p=("double", "Its p-value."),
        bayes_anova_p=("double", "The same p-value for the Bayes reference."),
    ),
    sql_table(
        "ablation_noise",
        f"{GROUP} {SCORE} note",
        flip_rate=("double", "The share of problems whose endorsement is moved to another candidate."),
        mean_kl=("double", "The mean KL divergence of the clean evidence from the corrupted."),
        trend_p=("double", "The p-value of a line through the three α."),
    ),
    sql_table(
        "ablation_encoding",
        f"{GROUP} {SCORE} note",
        reliability=("double", "The s that the evidence is encoded with; the model was not told this."),
    ),
    sql_table(
        "alpha_by_correctness",
        f"{GROUP} {SCORE} sd {DIFFERENCE} is_leaking note",
        stage=("varchar", "Whose top candidate is judged: prior or posterior."),
        is_correct=("boolean", "Whether it is the correct one."),
    ),
    sql_table(
        "model_comparison",
        f"study dataset elicitation n {DIFFERENCE} note",
        **MODELS,
        alpha_a=("double", "censored α of the first, on the problems informative for both."),
        alpha_b=("double", "The same for the second."),
        tau_a=("double", "censored τ of the first, on those problems."),
        tau_b=("double", "The same for the second."),
        **declare_measure("tau_difference", "tau_b less tau_a, with an interval by the delta method."),
    ),
]
"""The tables that reproduce those of the paper."""
