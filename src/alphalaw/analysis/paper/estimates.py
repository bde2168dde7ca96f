"""`estimates`: every fit of α, τ and the profile's terms. The paper's tables and `profile` are selected from it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import log2

import numpy as np

from alphalaw.analysis import classical_tests
from alphalaw.analysis.comparing.quantities import ALPHA_MARGIN
from alphalaw.analysis.data.cell_data import CellData, average, known, paired
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.paper import problem_alpha
from alphalaw.analysis.profile.weights import TERMS, Weights
from alphalaw.analysis.table_builder import Analysis, group, measure_columns, reason_columns, with_interval
from alphalaw.stats.combining import difference, weighted_sum
from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.least_squares import fit_least_squares, linear_alpha, per_problem_slopes
from alphalaw.stats.measure import Measure
from alphalaw.stats.two_coefficients import ESTIMATORS
from alphalaw.store.results.table import CELL, TableRow, define_table

WITH_PER_PROBLEM = (*ESTIMATORS, "per_problem")
EVERY_ESTIMATOR = (*WITH_PER_PROBLEM, "per_problem_filtered")
FLIP_RATES = (0.0, 0.2, 0.4)
STRENGTHS = (0.51, 0.6, 0.7, 0.8, 0.9, 0.99)
TABLE = define_table(
    "estimates",
    "One row per cell, step, level of a factor, estimator and quantity. A row that spans a factor has no level, and "
    "one that spans steps or conditions has none of those.",
    f"{CELL} step estimator estimate ci_low ci_high n r2 sd bayes_reference n_wordings reason note",
    factor=(
        "varchar",
        "NULL for the cell as it is. It is split by domain, or by whether its prior or posterior is right; rescored "
        "by placebo, flip_rate or reliability; or compared along step, k or elicitation.",
    ),
    level=("varchar", "The factor's value."),
    quantity=(
        "varchar",
        "alpha; alpha_prior, alpha_evidence, tau, condition_number or delta_r2; a term of the profile; the change in "
        "α along the factor; or a statistic of the paper's: slope, anova_f, bayes_anova_f, t or mean_kl.",
    ),
    is_clear=("boolean", "Whether a term or τ clearly departs from its reference, or a change from zero."),
    standing=("varchar", "Of a term against its reference: above, below, near (within the margin) or unclear."),
    margin=("double", "By how much a term must depart from its reference to be clear."),
    bayes_low=(
        "double",
        "In a team, where a term's reference is fitted to the key: the lower end of its 95% interval.",
    ),
    bayes_high=("double", "Its upper end."),
    **with_interval("departure", "A term less its reference, paired where that is fitted."),
    p_value=("double", "Of a statistic of the paper's."),
    wording_sd=("double", "A term's standard deviation between wordings, beyond chance."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell, facts in study_data.cells.items():
        data = study_data.all_steps(cell)
        steps = {step: data.stated.at_step(step) for step in sorted({1, *facts["step_numbers"]})}
        found = [row | {"step": 1} for row in (*terms(data.at_step(1)), *two_coefficient_form(steps[1]))]
        found += [alpha(at, estimator) | {"step": step} for step, at in steps.items() for estimator in EVERY_ESTIMATOR]
        if len(steps) > 1:
            found += [*terms(data), alpha(data.stated, "censored"), *along_steps(steps)]
        yield from (cell._asdict() | row for row in found)
    for cell, data in study_data.baselines():
        found = [*by_domain(data), *by_correctness(data), *rescored(data.take(data.facts["endorsed"] >= 0).sample())]
        for silent in study_data.siblings(cell, role="placebo"):
            found += placebo(data, study_data.first_step(silent).stated)
        yield from (cell._asdict() | {"step": 1} | row for row in found)
    for cell in dict.fromkeys(cell._replace(condition="") for cell in study_data.cells):
        by_k = {study_data.cells[each]["k"]: each for each in study_data.siblings(cell, varies=["k"])}
        levels = {k: study_data.first_step(each).stated for k, each in by_k.items()}
        yield from (group(cell) | {"step": 1, "factor": "k"} | row for row in along_k(levels) if levels)
    for pairs in study_data.select("slope_gaps"):
        t, p_value = classical_tests.paired_t(np.array(pairs.pop("gaps")))
        yield pairs | {"factor": "elicitation", "estimator": "per_problem", **_statistic("t", t, p_value)}


def _row(quantity: str, estimator: str, found: Measure) -> TableRow:
    labels = {"quantity": quantity, "estimator": estimator, "n": found.n, "r2": found.r2}
    return labels | measure_columns("estimate", found, "ci") | reason_columns(found)


def _statistic(quantity: str, value: float | None, p_value: float | None = None) -> TableRow:
    return {"quantity": quantity, "estimate": value, "p_value": p_value}


def terms(data: CellData) -> Iterator[TableRow]:
    weights = data.once(Weights)
    for name in weights.names:
        found, departure = (_of_weights(data, method, name) for method in (Weights.term, Weights.departure))
        standing = departure.compare_with(0, TERMS[name]) if departure.is_known else None
        row = {"standing": standing, "is_clear": standing in ("above", "below"), "margin": TERMS[name]}
        row |= measure_columns("bayes_reference", weights.reference(name), "bayes") | measure_columns(
            "departure", departure
        )
        row |= {"wording_sd": found.wording_sd, "n_wordings": weights.n_wordings}
        yield _row(name, "draws" if weights.is_drawn else "censored", found) | row
    if "peers" in weights.names and not weights.is_drawn:
        # What studies of deliberation publish: least squares in log-odds, with an intercept and no other term.
        peers = np.where(weights.revisions.evidence > 0, softmax(weights.columns["peers"]), weights.revisions.evidence)
        fit, _ = fit_least_squares(weights.revisions.with_evidence(peers), by_row=True, split=True, letters=True)
        yield from (_row(name, "within", each) for name, each in zip(("prior", "peers"), fit, strict=False))


def _of_weights(data: CellData, method: Callable[[Weights, str], Measure], name: str) -> Measure:
    return data.measure(lambda each: method(each.once(Weights), name))


def alpha(data: CellData, estimator: str) -> TableRow:
    """Beside its Bayes reference."""
    row = _row("alpha", estimator, data.alpha(estimator)) | {"bayes_reference": data.reference(estimator)}
    if estimator.startswith("per_problem") and row["estimate"] is not None:
        row["sd"] = known(per_problem_slopes(data.revisions, estimator)).std(ddof=1)
    return row


def two_coefficient_form(data: CellData) -> Iterator[TableRow]:
    for estimator in ESTIMATORS:
        fit = data.coefficients(estimator)
        yield _row("alpha_prior", estimator, fit.prior)
        yield _row("alpha_evidence", estimator, fit.evidence)
        yield _row("tau", estimator, fit.tau()) | {"is_clear": fit.are_unequal()}
        yield {"estimator": estimator} | _statistic("condition_number", fit.condition_number)
        yield {"estimator": estimator} | _statistic("delta_r2", fit.delta_r2)


def by_domain(data: CellData) -> Iterator[TableRow]:
    for domain in sorted(set(data.facts["domain"]) - {None}):
        part = data.take(data.facts["domain"] == domain)
        yield from (alpha(part, estimator) | {"factor": "domain", "level": domain} for estimator in WITH_PER_PROBLEM)


def by_correctness(data: CellData) -> Iterator[TableRow]:
    """A split by the posterior selects on the outcome, so it gets only the paper's per-problem slopes."""
    for stage, estimators in (("prior", WITH_PER_PROBLEM), ("posterior", ("per_problem",))):
        wrong, right = (data.take(data.is_right(getattr(data, stage)) == outcome) for outcome in (0, 1))
        for estimator in estimators:
            yield alpha(wrong, estimator) | {"factor": stage, "level": "false"}
            yield alpha(right, estimator) | {"factor": stage, "level": "true"}
        if "censored" in estimators:
            yield _change(difference(wrong.alpha(), right.alpha())) | {"factor": stage}


def placebo(baseline: CellData, silent: CellData) -> Iterator[TableRow]:
    """The posteriors that saw nothing, scored against the baseline's evidence."""
    shown, unseen = paired(baseline, silent)
    if np.array_equal(shown.revisions.problem, unseen.revisions.problem):
        # Imported conditions need not show the same candidates.
        alike = np.asarray((shown.revisions.is_candidate == unseen.revisions.is_candidate).all(axis=1))
        scored = unseen.with_evidence(shown.revisions.evidence).take(alike)
        yield from (_row("alpha", each, scored.unguarded_alpha(each)) | {"factor": "placebo"} for each in ESTIMATORS)


def rescored(data: CellData) -> Iterator[TableRow]:
    """Fixed posteriors against corrupted and re-encoded evidence. No model is called, so none of it is a finding."""

    def against(estimator: str, change: Callable[[CellData, float], Floats], level: float) -> TableRow:
        found = data.measure(lambda each: linear_alpha(each.revisions.with_evidence(change(each, level)), estimator))
        reference = linear_alpha(data.bayesian.with_evidence(change(data, level)), estimator)
        return _row("alpha", estimator, found) | {"level": str(level), "bayes_reference": reference.estimate}

    for estimator in ("within", "pooled"):
        yield from (against(estimator, _encoded, s) | {"factor": "reliability"} for s in STRENGTHS)
        noisy = [against(estimator, _flipped, rate) for rate in FLIP_RATES]
        if None not in (alphas := [row["estimate"] for row in noisy]):
            trend = classical_tests.line(FLIP_RATES, alphas)
            noisy.append({"estimator": estimator} | _statistic("slope", trend.slope, trend.p_value))
        yield from (row | {"factor": "flip_rate"} for row in noisy)
    for rate in FLIP_RATES:
        with np.errstate(divide="ignore", invalid="ignore"):
            kl = np.nansum(data.revisions.evidence * np.log(data.revisions.evidence / _flipped(data, rate)), axis=1)
        yield {"factor": "flip_rate", "level": str(rate)} | _statistic("mean_kl", average(kl))


def _encoded(data: CellData, s: float) -> Floats:
    shown = data.revisions.is_candidate
    is_endorsed = np.arange(shown.shape[1]) == data.facts["endorsed"][:, None]
    return np.where(shown, np.where(is_endorsed, s, (1 - s) / (shown.sum(axis=1, keepdims=True) - 1)), np.nan)


def _flipped(data: CellData, rate: float) -> Floats:
    """A seeded share of endorsements, each swapped with another candidate. A higher rate flips the same and more."""
    generator, n = np.random.default_rng(0), len(data)
    k, endorsed = data.revisions.is_candidate.sum(axis=1), data.facts["endorsed"]
    other = (endorsed + 1 + (generator.random(n) * (k - 1)).astype(int)) % k
    chosen = generator.permutation(n)[: round(rate * n)]
    evidence = data.revisions.evidence.copy()
    old, new = (chosen, endorsed[chosen]), (chosen, other[chosen])
    evidence[old], evidence[new] = evidence[new], evidence[old]
    return evidence


def along_steps(steps: dict[int, CellData]) -> Iterator[TableRow]:
    yield _drift({float(step): at for step, at in steps.items()}) | {"factor": "step"}
    for estimator in WITH_PER_PROBLEM:
        alphas = {step: found for step, at in steps.items() if (found := at.alpha(estimator).estimate) is not None}
        references = {step: found for step in alphas if (found := steps[step].reference(estimator)) is not None}
        own, bayes = (classical_tests.line(list(each), list(each.values())) for each in (alphas, references))
        row = _statistic("slope", own.slope, own.p_value) | {"r2": own.r2, "bayes_reference": bayes.slope}
        yield row | {"factor": "step", "estimator": estimator}


def along_k(levels: dict[int, CellData]) -> Iterator[TableRow]:
    yield _drift({log2(k): at for k, at in levels.items()})
    for estimator in ("per_problem", "per_problem_filtered"):
        for quantity, whose in (("anova_f", "revisions"), ("bayes_anova_f", "bayesian")):
            groups = [known(per_problem_slopes(getattr(at, whose), estimator)) for at in levels.values()]
            yield {"estimator": estimator} | _statistic(quantity, *classical_tests.anova(groups))


def _drift(levels: dict[float, CellData]) -> TableRow:
    """The change in the censored α. It is clear only if the weights on the prior and the evidence both change alike.

    Where one α does not describe a model, it also moves as the priors sharpen, with no change in the model.
    """
    row = _change(change := _along({level: at.alpha() for level, at in levels.items()}))
    if not row["is_clear"]:
        return row
    for name in ("prior", "evidence"):
        weights = {level: at.once(Weights).fit.merged.get(name, Measure()) for level, at in levels.items()}
        if _along(weights).compare_with(0, 0) != change.compare_with(0, 0):
            return row | {"is_clear": False} | reason_columns(Measure(reason="weights_steady"))
    return row


def _along(levels: dict[float, Measure]) -> Measure:
    """The change from the first level that has an interval to the last, along the fitted line."""
    alphas = {level: found for level, found in levels.items() if found.influence}
    if len(alphas) < 2:
        return Measure(reason="few_levels")
    offsets = np.array(list(alphas)) - np.mean(list(alphas))
    found = weighted_sum(list(alphas.values()), list(np.ptp(offsets) * offsets / (offsets @ offsets)))
    return replace(found, reason="missing_levels" if len(alphas) < len(levels) else None)


def _change(found: Measure) -> TableRow:
    return _row("change", "censored", found) | {"is_clear": found.differs_from(0, ALPHA_MARGIN)}


ANALYSIS = Analysis(TABLE, rows, [problem_alpha.ANALYSIS])
