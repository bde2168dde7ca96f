"""Fill the table `estimates`, which holds every fit of α, τ and the profile's terms.

It is a long table with one number in each row. `sql_tables` selects the paper's tables and `profile` from it.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.classical_tests import paired_t_test
from alphalaw.analysis.columns import declare_measure, key_without_condition, measure_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.paper import problem_alpha
from alphalaw.analysis.paper.ablations import encoding_rows, noise_rows, placebo_rows
from alphalaw.analysis.paper.estimate_rows import (
    ALL_ESTIMATORS,
    MAIN_ESTIMATORS,
    alpha_row,
    change_row,
    measure_row,
    statistic_row,
)
from alphalaw.analysis.paper.trends import k_trend_rows, step_trend_rows
from alphalaw.analysis.profile.design import ProfileDesign
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.terms import TERM_MARGINS
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.combining import difference
from alphalaw.stats.law import softmax
from alphalaw.stats.least_squares import fit_least_squares
from alphalaw.stats.two_coefficients import ESTIMATORS
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, TableRow, define_table

TABLE = define_table(
    "estimates",
    "One row per cell, step, level of a factor, estimator and quantity. Most other tables of fits are "
    "selected from this one. In a row that spans several levels, steps or conditions, that column is NULL.",
    f"{CELL} step estimator estimate ci_low ci_high n r2 sd bayes_reference n_wordings reason note",
    factor=(
        "varchar",
        "What the row varies, or NULL for the whole cell. domain, prior and posterior split the cell, the last "
        "two by whether that answer is right. placebo, flip_rate and reliability score it against other "
        "evidence. step, k and elicitation compare it along that factor.",
    ),
    level=("varchar", "The factor's value in this row."),
    quantity=(
        "varchar",
        "What is estimated: alpha; alpha_prior, alpha_evidence, tau, condition_number or delta_r2; a term of "
        "the profile; change, which is the change in α along the factor; or one of the paper's statistics: "
        "slope, anova_f, bayes_anova_f, t or mean_kl.",
    ),
    is_clear=(
        "boolean",
        "For a term or τ, whether it clearly departs from its reference. For a change, whether it is clearly not zero.",
    ),
    standing=("varchar", "Where a term lies against its reference: above, below, near (within the margin) or unclear."),
    margin=("double", "How far a term must depart from its reference to be clear."),
    bayes_low=(
        "double",
        "In a team, a term's reference is fitted to the answer key. This is the lower end of that fit's 95% interval.",
    ),
    bayes_high=("double", "The upper end of the same interval."),
    **declare_measure(
        "departure", "The term minus its reference. Where the reference is fitted, the two are paired by problem."
    ),
    p_value=("double", "The p-value, if the quantity is one of the paper's statistics."),
    wording_sd=("double", "How much a term varies between wordings beyond chance, as a standard deviation."),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield all of a study's estimates."""
    for cell in study_data.cells:
        for row in _cell_rows(study_data, cell):
            yield cell._asdict() | row
    for cell, data in study_data.baselines():
        for row in _baseline_rows(study_data, cell, data):
            yield cell._asdict() | {"step": 1} | row
    yield from _k_rows(study_data)
    yield from _elicitation_rows(study_data)


def _cell_rows(study_data: StudyData, cell: Cell) -> Iterator[TableRow]:
    """Yield the profile and τ of the first step, α at each step, and the fits that span several steps."""
    data = study_data.all_steps(cell)
    steps = sorted({1, *study_data.cells[cell].step_numbers})
    data_by_step = {step: data.with_known_evidence.at_step(step) for step in steps}
    for row in (*_profile_rows(data.at_step(1)), *_two_coefficient_rows(data_by_step[1])):
        yield row | {"step": 1}
    for step, step_data in data_by_step.items():
        for estimator in ALL_ESTIMATORS:
            yield alpha_row(step_data, estimator) | {"step": step}
    if len(steps) > 1:
        yield from _profile_rows(data)
        yield alpha_row(data.with_known_evidence, "censored")
        yield from step_trend_rows(data_by_step)


def _baseline_rows(study_data: StudyData, cell: Cell, data: CellData) -> Iterator[TableRow]:
    """Yield α by domain and by correctness, and against evidence that the model never saw, as the paper does."""
    yield from _domain_rows(data)
    yield from _correctness_rows(data)
    endorsements = data.take(data.facts.endorsed >= 0).sample_problems()
    yield from encoding_rows(endorsements)
    yield from noise_rows(endorsements)
    for placebo in study_data.siblings(cell, role="placebo"):
        yield from placebo_rows(data, study_data.first_step(placebo).with_known_evidence)


def _k_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the trend of α over the conditions that vary only the number of candidates."""
    cells_without_condition = dict.fromkeys(cell._replace(condition="") for cell in study_data.cells)
    for cell in cells_without_condition:
        data_by_k = {}
        for sibling in study_data.siblings(cell, varies=["k"]):
            k = study_data.cells[sibling].k
            if k is not None:
                data_by_k[k] = study_data.first_step(sibling).with_known_evidence
        if data_by_k:
            for row in k_trend_rows(data_by_k):
                yield key_without_condition(cell) | {"step": 1, "factor": "k"} | row


def _elicitation_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the paper's paired t-test of per-problem α under `logprobs` against `stated`."""
    # Each row has `gaps`: for each problem, its α under `logprobs` minus its α under `stated`.
    for row in study_data.select("slope_gaps"):
        test = paired_t_test(np.array(row.pop("gaps")))
        yield row | {"factor": "elicitation"} | statistic_row("t", "per_problem", test.statistic, test.p_value)


def _profile_rows(data: CellData) -> Iterator[TableRow]:
    profile = data.cached(ProfileFit)
    for name in profile.names:
        yield _term_row(data, name)
    if "peers" in profile.names and not profile.design.uses_draws:
        yield from _plain_peer_weight_rows(profile.design)


def _term_row(data: CellData, name: str) -> TableRow:
    """Return the row of one term of the profile, with how it stands against its reference value."""
    profile = data.cached(ProfileFit)
    # If the verifier's error rates were estimated, `measure` repeats these with each at either end of its interval.
    term = data.measure(lambda variant: variant.cached(ProfileFit).term(name))
    departure = data.measure(lambda variant: variant.cached(ProfileFit).departure(name))
    standing = departure.compare_with(0, TERM_MARGINS[name]) if departure.is_known else None
    return {
        **measure_row(name, "draws" if profile.design.uses_draws else "censored", term),
        **measure_columns("bayes_reference", profile.reference(name), "bayes"),
        **measure_columns("departure", departure),
        "standing": standing,
        "is_clear": standing in ("above", "below"),
        "margin": TERM_MARGINS[name],
        "wording_sd": term.wording_sd,
        "n_wordings": profile.design.n_wordings,
    }


def _plain_peer_weight_rows(design: ProfileDesign) -> Iterator[TableRow]:
    """Yield the weights on the prior and on the peers, as studies of deliberation publish them.

    That is least squares in log-odds, with an intercept and no other term. The peers take the place of the evidence.
    """
    evidence = design.revisions.evidence
    peer_beliefs = np.where(evidence > 0, softmax(design.columns["peers"]), evidence)
    # Each revision has its own intercept (`by_row`), and the prior and the peers each have a weight (`split`). The
    # coefficients of the letters come after those two, and are not reported.
    fit = fit_least_squares(design.revisions.with_evidence(peer_beliefs), by_row=True, split=True, letters=True)
    for name, weight in zip(("prior", "peers"), fit.coefficients, strict=False):
        yield measure_row(name, "within", weight)


def _two_coefficient_rows(data: CellData) -> Iterator[TableRow]:
    for estimator in ESTIMATORS:
        fit = data.coefficients(estimator)
        yield measure_row("alpha_prior", estimator, fit.prior)
        yield measure_row("alpha_evidence", estimator, fit.evidence)
        yield measure_row("tau", estimator, fit.tau()) | {"is_clear": fit.are_unequal()}
        yield statistic_row("condition_number", estimator, fit.condition_number)
        yield statistic_row("delta_r2", estimator, fit.delta_r2)


def _domain_rows(data: CellData) -> Iterator[TableRow]:
    for domain in sorted(set(data.facts.domain) - {None}):
        domain_data = data.take(data.facts.domain == domain)
        for estimator in MAIN_ESTIMATORS:
            yield alpha_row(domain_data, estimator) | {"factor": "domain", "level": domain}


def _correctness_rows(data: CellData) -> Iterator[TableRow]:
    """Yield α where the prior's answer is wrong and where it is right, and the same for the posterior's answer."""
    for stage, beliefs in (("prior", data.prior), ("posterior", data.posterior)):
        is_correct = data.top_is_correct(beliefs)
        wrong = data.take(is_correct == 0)
        right = data.take(is_correct == 1)
        # Splitting by the posterior biases a fit of that posterior, so only the paper's per-problem slopes are given.
        estimators = MAIN_ESTIMATORS if stage == "prior" else ("per_problem",)
        for estimator in estimators:
            yield alpha_row(wrong, estimator) | {"factor": stage, "level": "false"}
            yield alpha_row(right, estimator) | {"factor": stage, "level": "true"}
        if stage == "prior":
            yield change_row(difference(wrong.alpha(), right.alpha())) | {"factor": stage}


ANALYSIS = Analysis(TABLE, build_rows, needs=[problem_alpha.ANALYSIS])
