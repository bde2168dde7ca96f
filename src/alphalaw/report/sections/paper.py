"""The paper's replication: which table each figure and listing shows. paper_blocks.py says how."""

from collections.abc import Callable
from operator import itemgetter

from alphalaw.report.blocks import Section
from alphalaw.report.charts import boxes, curves, dots, forest
from alphalaw.report.data import ReportData
from alphalaw.report.figures import Axis
from alphalaw.report.sections import paper_blocks as blocks
from alphalaw.report.sections.paper_blocks import BlockBuilder, change, figure, listing
from alphalaw.store.results.table import Record

SCORE = "estimator alpha bayes_reference n"
STEP_AND_K = ["censored", "pooled", "per_problem"]


def section(title: str, introduction: str, *builders: BlockBuilder) -> Callable[[ReportData], Section]:
    return lambda data: Section(title, introduction, [build(data) for build in builders])


def by(*estimators: str) -> Callable[[Record], bool]:
    return lambda row: row["estimator"] in estimators


SECTIONS = [
    section(
        "Three estimators",
        "The censored estimator reads each stated probability as the interval that it was rounded from. The pooled "
        "one is the paper's, and within gives each problem its own constant.",
        figure(forest, "alpha", "alpha", "α by each estimator (paper's Figures 2 and 13)."),
        listing(
            "alpha_summary",
            "The mean over model × dataset cells, as the paper summarises it.",
            "elicitation estimator alpha_mean alpha_sd bayes_reference r2_mean n_cells",
            keep=lambda row: row["n_cells"] > 1,
        ),
    ),
    section(
        "The law",
        "With each problem's mean taken off both axes, the law puts the candidates on a line of slope α (paper's "
        "Figure 1). Zeros cannot be drawn, and rounding flattens the lower end; censored allows for both.",
        blocks.law,
        listing(
            "alpha",
            "α by estimator. The placebo is the score of an answer given again with no evidence (paper's Table 2).",
            f"{SCORE} share_used r2 placebo",
        ),
        figure(dots, "r2", "alpha", "R² of the pooled fit (paper's Figure 10).", by("pooled"), axis=blocks.R2),
        blocks.histogram,
    ),
    section(
        "Does the law hold?",
        "Five accounts predict the posteriors of problems that they were not fitted on. The best is the simplest "
        "one whose loss is within a tenth of the lowest.",
        blocks.best_laws,
        figure(dots, "rival_laws", "law_comparison", "Held-out loss; less is better.", each="law", axis=blocks.LOSS),
        listing("law_comparison", "Cross-validation by problem.", "law loss is_worse"),
    ),
    section(
        "Evidence against prior",
        "The paper's two-coefficient form gives the log-prior and the log-evidence a coefficient each, and τ is their "
        "ratio. It has no term for repeating an answer, so its first coefficient absorbs commitment: for the weight "
        "that a model gives its prior, read the profile.",
        figure(blocks.two_weights, "two_weights", "tau", "The two coefficients, censored.", by("censored")),
        listing(
            "tau",
            "The two coefficients and τ (paper's Table 3).",
            "estimator alpha_prior alpha_evidence tau condition_number delta_r2",
        ),
        figure(
            boxes,
            "per_problem_alpha",
            "slope_quantiles",
            "Per-problem α: quartiles, and the 5th and 95th percentiles (paper's Figure 3).",
            itemgetter("is_whole"),
        ),
        listing("model_comparison", "Model against model, paired by problem.", "difference tau_difference n is_clear"),
    ),
    section(
        "Stability",
        "Under the law, each revision multiplies the Hilbert distance between two beliefs by the weight on the prior, "
        "whatever the evidence. That weight, not α, decides whether a revision loop settles. It is the profile's, "
        "which tells keeping a belief from repeating an answer.",
        listing("scorecard", "Regimes (paper's Table 1).", "stability meaning", itemgetter("stability"), "stability"),
        blocks.projections,
    ),
    section(
        "Several steps",
        "Each posterior is the next prior, and each check errs as often as it says. The paper's estimators fall "
        "even for an exact Bayesian once its beliefs reach the floor, so compare each curve with its dashed "
        "reference (paper's Figure 5). The finding is the change in the censored α from first step to last.",
        change("multistep_trend", by("censored"), "α falls over the steps", "α rises over the steps", "over the steps"),
        figure(curves, "alpha_by_step", "multistep", "α at each step.", by(*STEP_AND_K), x="step", title="Step"),
        listing(
            "multistep_trend",
            "Trends, as the paper fits them. The p-value ignores that the steps share their problems.",
            "estimator slope bayes_reference r2 p_value geometric_mean",
        ),
        listing(
            "multistep",
            "Each step. The spread holds 95% of per-problem values; the paper calls it a CI (paper's Table 4). "
            "Accuracy leaks.",
            f"step {SCORE} spread_low spread_high accuracy",
        ),
    ),
    section(
        "Stated against logprobs",
        "The same problems, asked both ways (paper's Figure 6). The two also differ in what the model sees: its own "
        "numbers under stated, and only its top letter under logprobs.",
        change("elicitation_comparison", bool, "α is lower under logprobs", "α is higher under logprobs", "in α"),
        blocks.elicitations,
        listing(
            "elicitation_comparison",
            "The censored α and per-problem α both ways, with the paper's paired t-test (paper's Table 5).",
            "alpha_stated alpha_logprobs median_stated median_logprobs mean_stated mean_logprobs sd_stated sd_logprobs "
            "bayes_reference_stated bayes_reference_logprobs n t p_value",
        ),
    ),
    section(
        "Number of candidates",
        "The correct option among K − 1 distractors, borrowed from other problems where needed (paper's Figure 11). "
        "With more candidates more values reach the floor, which alone lowers the paper's estimators.",
        change("ablation_k", by("censored"), "α falls as K grows", "α rises as K grows", "with K"),
        figure(curves, "alpha_by_k", "ablation_k", "α against K.", by(*STEP_AND_K), x="k", title="Candidates (K)"),
        listing(
            "ablation_k",
            "α by K, with the paper's ANOVA. The filtered rows keep problems with R² above 0.3 (paper's Table 6).",
            f"k {SCORE} sd anova_f anova_p bayes_anova_p",
        ),
    ),
    section(
        "Domains",
        "α within each subject (paper's Figure 12). The censored estimator needs 20 informative problems.",
        figure(forest, "domains", "domains", "α by domain.", by("censored", "pooled"), each="domain"),
        listing("domains", "α by domain (paper's Table 7).", f"domain {SCORE} sd"),
    ),
    section(
        "Encoding the evidence",
        "The same posteriors, scored against evidence that the model never saw (paper's Figure 7). An exact Bayesian "
        "moves in the same way, so these show how the estimators behave, and nothing about the model.",
        figure(
            curves,
            "alpha_by_encoding",
            "ablation_encoding",
            "α against the reliability that the evidence is encoded with.",
            itemgetter("alpha"),
            x="reliability",
            title="Assumed reliability",
        ),
        listing(
            "ablation_encoding", "Other strengths (paper's Table 9).", f"reliability {SCORE} r2", itemgetter("alpha")
        ),
        listing(
            "ablation_noise",
            "Corrupted endorsements (paper's Table 8).",
            f"flip_rate {SCORE} r2 mean_kl trend_p",
            itemgetter("alpha"),
        ),
        listing(
            "identifiability",
            "Simulated, with no model: τ needs priors that vary (paper's appendix C.3).",
            "priors condition_number alpha_prior alpha_evidence tau delta_r2",
        ),
    ),
    section(
        "Calibration",
        "How well each signal tells right answers from wrong ones. The baseline verifier names the correct answer, "
        "so whatever uses the posterior, α included, has seen it: those rows leak, and cannot guide a real system.",
        figure(
            dots,
            "auroc",
            "calibration",
            "How well each signal does before any evidence.",
            lambda row: row["n"] and not row["is_leaking"],
            each="signal",
            axis=("auroc", Axis("AUROC", "chance: 0.5", covers=[0, 1], rule=0.5)),
        ),
        listing(
            "calibration",
            "Signals (paper's Table 10).",
            "stage signal auroc ece brier accuracy n is_leaking",
            itemgetter("n"),
        ),
        figure(
            boxes,
            "alpha_by_correctness",
            "slope_quantiles",
            "Per-problem α by whether the posterior is right. This leaks (paper's Figure 8).",
            lambda row: not row["is_whole"],
            each="answer",
        ),
        change(
            "alpha_by_correctness",
            lambda row: row["difference"] is not None,
            "α is lower where the first answer was right",
            "α is higher where the first answer was right",
            "between right and wrong first answers",
        ),
        listing("alpha_by_correctness", "α by correctness.", f"stage is_correct {SCORE}", itemgetter("n")),
    ),
    section(
        "The controller",
        "What the Belief Geometry Controller would have made of each stored revision. It softens a posterior whose "
        "own α is above 1.2, and leaves the rest alone.",
        listing(
            "controller_replay",
            "A replay; no model was asked again.",
            "n n_rescaled brier_before brier_after bayes_distance_before bayes_distance_after",
            itemgetter("n"),
        ),
    ),
]
