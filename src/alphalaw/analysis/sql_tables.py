"""Declare the tables that need no Python, because they only select from other tables.

Each has a query of the same name in sql/tables/, and the comment that opens that file becomes the table's comment. Most
of them rearrange `estimates` or `contrasts` into the layout of the paper or the report.

The second argument of `sql_table` names standard columns, separated by spaces. `CELL`, `GROUP` (a cell without its
condition), `SCORE` (an estimate of α) and `DIFFERENCE` are common runs of such names.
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
    "alpha": "the censored α, on the problems that are informative for both",
    "median": "the median per-problem α",
    "mean": "the mean per-problem α",
    "sd": "the standard deviation of per-problem α",
    "bayes_reference": "the mean per-problem α that an exact Bayesian would have",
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
            columns[f"{name}_{elicitation}"] = ("double", f"Under {elicitation}, {description}.")
    return columns


PROFILE = [
    sql_table(
        "profile",
        CELL,
        term=(
            "varchar",
            "The term: deference or commitment, which are bonuses in log-odds; prior or evidence, which are "
            "weights; or, if the design has them, the weights peers, recency, repetition or opposition.",
        ),
        **{
            name: SHARED_COLUMNS[name]
            for name in ("estimate", "ci_low", "ci_high", "n", "n_wordings", "reason", "note")
        },
        bayes=(
            "double",
            "The value that Bayes' rule gives this term. In a team, it is the value that would have predicted the "
            "key best.",
        ),
        direction=("varchar", "above or below, if the term clearly departs from the column bayes. Otherwise NULL."),
        is_near=("boolean", "Whether the term is clearly within its margin of the column bayes."),
        **{
            name: spec
            for name, spec in estimates.TABLE.columns.items()
            if name.startswith(("wording_sd", "margin", "bayes_low", "bayes_high", "departure"))
        },
    ),
    sql_table("profile_comparison", "study dataset elicitation condition", **MODELS, **DIFFERENCE_COLUMNS),
    sql_table(
        "own_answer_effect",
        CELL,
        hidden_condition=("varchar", "The condition that hides the model's earlier answer from it."),
        **DIFFERENCE_COLUMNS,
    ),
    sql_table(
        "profile_halves",
        CELL,
        **DIFFERENCE_COLUMNS | {"n": ("integer", "The number of problems in the two halves together.")},
    ),
    sql_table(
        "rotation",
        f"{CELL} n",
        same_answer_rate=("double", "How often the prior's top candidate is the same as in the baseline."),
        same_position_rate=(
            "double",
            "How often the top candidate is in the same position as in the baseline. A high rate means that the "
            "model favours a position.",
        ),
    ),
]
"""The tables about the profile."""
PAPER = [
    sql_table(
        "alpha",
        f"{CELL} {SCORE} note",
        share_used=("double", "The share of the cell's problems that the estimate rests on."),
        placebo=(
            "double",
            "For a baseline cell, the α of the placebo's posteriors when they are scored against evidence that they "
            "never saw.",
        ),
    ),
    sql_table(
        "tau",
        f"{CELL} estimator alpha_prior alpha_evidence tau ci_low ci_high condition_number delta_r2 n note",
        alpha_prior_low=("double", "The lower end of alpha_prior's 95% interval."),
        alpha_prior_high=("double", "The upper end of alpha_prior's 95% interval."),
        alpha_evidence_low=("double", "The lower end of alpha_evidence's 95% interval."),
        alpha_evidence_high=("double", "The upper end of alpha_evidence's 95% interval."),
        is_clearly_not_one=("boolean", "Whether tau's interval lies wholly outside 0.9 to 1.1."),
        is_clear=("boolean", "The same as is_clearly_not_one, under the name that other tables use."),
    ),
    sql_table(
        "alpha_summary",
        "study elicitation estimator bayes_reference note",
        n_cells=("integer", "The number of cells that the row sums up."),
        alpha_mean=("double", "The unweighted mean of those cells' α."),
        alpha_sd=("double", "The population standard deviation of those cells' α."),
        r2_mean=("double", "The mean of those cells' r2."),
    ),
    sql_table("domains", f"{GROUP} {SCORE} sd note", domain=("varchar", "The subject of the problems.")),
    sql_table(
        "multistep",
        f"{CELL} step {SCORE} sd note",
        spread_low=(
            "double",
            "For per_problem, the 2.5th percentile of the slopes. The paper calls the range from here to "
            "spread_high a 95% CI.",
        ),
        spread_high=("double", "For per_problem, the 97.5th percentile of the slopes."),
        accuracy=(
            "double",
            "How often the answer is right after this step. A verifier that names the right answer inflates this.",
        ),
    ),
    sql_table(
        "multistep_trend",
        f"{CELL} estimator r2 {DIFFERENCE} note",
        n_steps=("integer", "The number of steps that have an α."),
        slope=("double", "The change in α per step, by least squares on each step's α, as in the paper."),
        p_value=(
            "double",
            "The p-value of that slope. It ignores that the steps share their problems, so rely on is_clear instead.",
        ),
        bayes_reference=("double", "The slope that an exact Bayesian would have."),
        geometric_mean=("double", "The geometric mean of the steps' α."),
    ),
    sql_table(
        "elicitation_comparison",
        f"study model dataset {DIFFERENCE} note",
        n=("integer", "The number of problems that have their own α under both elicitations."),
        **_declare_for_both_elicitations(),
        t=("double", "The paper's paired t statistic, for logprobs minus stated."),
        p_value=("double", "The p-value of that t statistic."),
    ),
    sql_table(
        "ablation_k",
        f"{GROUP} {SCORE} sd {DIFFERENCE} note",
        k=("integer", "The number of candidates."),
        anova_f=("double", "For the per-problem estimators, the F of the paper's one-way ANOVA over K."),
        anova_p=("double", "The p-value of that ANOVA."),
        bayes_anova_p=("double", "The p-value that an exact Bayesian would get in the same ANOVA."),
    ),
    sql_table(
        "ablation_noise",
        f"{GROUP} {SCORE} note",
        flip_rate=("double", "The share of problems whose endorsement is moved to another candidate."),
        mean_kl=(
            "double",
            "The mean KL divergence between the true evidence and the evidence with moved endorsements.",
        ),
        trend_p=("double", "The p-value of the slope of α over the three flip rates."),
    ),
    sql_table(
        "ablation_encoding",
        f"{GROUP} {SCORE} note",
        reliability=(
            "double",
            "The reliability that the evidence is encoded with for this fit. The model was not told this value.",
        ),
    ),
    sql_table(
        "alpha_by_correctness",
        f"{GROUP} {SCORE} sd {DIFFERENCE} is_leaking note",
        stage=("varchar", "Whose answer the problems are split by: that of the prior or the posterior."),
        is_correct=("boolean", "Whether that answer is right."),
    ),
    sql_table(
        "model_comparison",
        f"study dataset elicitation n {DIFFERENCE} note",
        **MODELS,
        alpha_a=("double", "The censored α of model_a, on the problems that are informative for both models."),
        alpha_b=("double", "The censored α of model_b, on the same problems."),
        tau_a=("double", "The censored τ of model_a, on the same problems."),
        tau_b=("double", "The censored τ of model_b, on the same problems."),
        **declare_measure("tau_difference", "tau_b minus tau_a, with an interval by the delta method."),
    ),
]
"""The tables that reproduce those of the paper."""
