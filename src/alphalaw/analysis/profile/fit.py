"""Fit the profile of one cell, and give each term with its interval or the reason why it has none.

`terms` gives the formula, and `design` builds the columns. The tables share one fit for each cell, as
`data.cached(ProfileFit)`.
"""

from dataclasses import replace
from functools import cached_property
from math import inf

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.profile.design import ProfileDesign
from alphalaw.analysis.profile.outcomes import MOSTLY_SURE
from alphalaw.analysis.profile.terms import BAYES_TERMS, TERM_MARGINS
from alphalaw.stats.combining import difference
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import MIN_WORDINGS
from alphalaw.stats.instrument import regress_with_instrument
from alphalaw.stats.measure import Measure, measure_from_bounds
from alphalaw.stats.prior_noise import at_noise_limit, is_widened, shift_estimate, span_intervals
from alphalaw.stats.regression import Regression, regress
from alphalaw.stats.revisions import Mask

MIN_SECOND_READING_SHARE = 0.5
"""Second readings are used only if this share of the priors have one, so that the fit still describes the cell."""


class ProfileFit:
    """The terms of one cell's profile. Nothing is fitted until a term is asked for.

    Attributes:
        design: The regression's inputs.
        data: The revisions that are fitted.
    """

    def __init__(self, data: CellData) -> None:
        self.design = ProfileDesign(data)
        self.data = self.design.data

    @cached_property
    def regression(self) -> Regression:
        """The fit to the prior as stated. If that prior may be noisy, the intervals are widened to allow for it."""
        return self.design.regress(self.design.fitted_columns)

    @cached_property
    def terms(self) -> dict[str, Measure]:
        """The four main terms, and any others of the same fit, as they are published."""
        if not len(self.data):
            # With nothing to fit, the prior's term holds only the reason, which applies to all four.
            return dict.fromkeys(BAYES_TERMS, self.regression["prior"])
        terms = {name: self.clarify_reason(name, term) for name, term in self._terms_allowing_for_noise().items()}

        reasons = dict(self.design.omitted_terms)
        # If two terms cannot be told apart, one is omitted and the other absorbs its effect. So neither gets a number.
        if reasons.get("deference") == "one_reliability":
            reasons["evidence"] = "one_reliability"
        if "commitment" in reasons:
            reasons.setdefault("deference", "always_opposed")
        if "recency" in terms and self.design.signals.has_fixed_order:
            reasons["recency"] = "fixed_order"
        for name, reason in reasons.items():
            terms[name] = Measure(n=terms["prior"].n, reason=reason)
        return {name: terms[name].with_reason(self.caveat) for name in TERM_MARGINS if name in terms}

    @cached_property
    def names(self) -> list[str]:
        """The terms that the design has. `opposition` needs several reliabilities, and verdicts on both sides."""
        opposes = self.design.signals.opposes[self.design.is_verdict]
        if not self.design.omitted_terms and opposes.any() and not opposes.all():
            return [*self.terms, "opposition"]
        return list(self.terms)

    def term(self, name: str) -> Measure:
        """Return any term by name. One that the design lacks has only a reason."""
        if name not in self.names:
            return Measure(reason=self.data.missing_reason or "not_in_design")
        return self._opposition if name == "opposition" else self.terms[name]

    @cached_property
    def caveat(self) -> str | None:
        """The reason code of a warning that applies to every term."""
        if self.design.is_team:
            # Peers tend to say what the model already leaned toward, so the terms do not show what the peers cause.
            return "association"
        return "few_wordings" if self.design.n_wordings < MIN_WORDINGS else None

    def reference(self, name: str) -> Measure:
        """Return the value that a term should have.

        That is its value under Bayes' rule or, in a team, the weight that would have predicted the key best. What a
        scripted crowd deserves is not known, so the terms for what it says have no reference.
        """
        if self.design.is_team:
            return self._key_regression.get(name, Measure())
        if self.design.signals.has_peers and name not in ("prior", "commitment"):
            return Measure()
        return Measure(BAYES_TERMS.get(name, 0.0))

    def departure(self, name: str) -> Measure:
        """Return a term minus its reference."""
        term = self.term(name)
        reference = self.reference(name)
        # A fitted reference has an `influence`, and is paired with the term by problem. Bayes' value is a constant.
        if reference.estimate is None or reference.influence:
            return difference(reference, term)
        return _subtract_constant(term, reference.estimate)

    @cached_property
    def has_true_prior(self) -> Mask:
        """(n,) whether the dataset gives a base rate for each candidate of a fitted revision."""
        has_base_rate = ~np.isnan(self.data.facts.true_prior)
        return np.asarray((has_base_rate == self.data.revisions.is_candidate).all(axis=1))

    @cached_property
    def base_rate_weight(self) -> Measure:
        """The prior weight when the base rates take the place of the model's own prior. Bayes' rule gives 1."""
        rows = self.has_true_prior
        if self.design.uses_draws or not rows.any():
            return Measure()
        revisions = replace(self.data.revisions, prior=self.data.facts.true_prior).take(rows)
        columns = {"prior": revisions.log_prior}
        for name in ("evidence", "deference"):
            if name not in self.design.omitted_terms:
                columns[name] = self.design.columns[name][rows]
        wordings = self.data.facts.wording[rows]
        return regress(revisions, columns, wordings=wordings, letters=True, resolution=self.data.resolution)["prior"]

    def clarify_reason(self, name: str, term: Measure) -> Measure:
        """Replace the regression's technical reason for a missing term by its cause in the model or the design."""
        outcomes = self.design.outcomes
        if self.design.uses_draws:
            if name == "prior" and term.reason == "unbounded":
                return replace(term, reason="flat_priors")
            return term
        if term.reason not in ("too_few", "not_separated") or len(self.data) < MIN_BOUNDED:
            return term
        if (outcomes.sure_rate.estimate or 0) > MOSTLY_SURE:
            return replace(term, reason="always_sure")
        if term.reason == "not_separated" and outcomes.has_flat_priors and name in ("prior", "commitment"):
            return replace(term, reason="flat_priors")
        if term.reason == "not_separated" and outcomes.is_one_sided and name != "prior":
            return replace(term, reason="always_opposed")
        return term

    @cached_property
    def instrumented_terms(self) -> dict[str, Measure] | None:
        """The terms corrected for noise in the prior, with a second reading of it as an instrumental variable.

        This is None unless there are such readings, and they give a narrower interval for the prior weight.
        """
        design = self.design
        facts = self.data.facts
        # If noise in the prior has not widened the interval, there is nothing to correct.
        if not is_widened(self.regression["prior"]):
            return None
        # A verdict on the model's own answer depends on the first reading, and so shares its noise.
        is_about_own_answer = design.outcomes.is_one_sided or design.signals.is_pass_fail.any()
        if is_about_own_answer and not design.outcomes.has_one_confidence:
            return None
        rows = ~np.isnan(facts.second_prior[:, 0])
        if rows.mean() < MIN_SECOND_READING_SHARE:
            return None

        # `merged` names the terms that were really fitted. It leaves out any that cannot be told from an earlier one.
        columns = {
            name: column[rows] for name, column in design.fitted_columns.items() if name in self.regression.merged
        }
        corrected = regress_with_instrument(
            design.revisions.take(rows), facts.second_prior[rows], columns, facts.wording[rows], self.data.resolution
        )
        if corrected is None or np.ptp(corrected["prior"].interval()) >= np.ptp(self.regression["prior"].interval()):
            return None
        # A term that the design cannot separate stays without a number.
        return {name: corrected[name] if term.is_known else term for name, term in self.regression.items()}

    def _terms_allowing_for_noise(self) -> dict[str, Measure]:
        """Return the terms: corrected for noise in the prior if that can be done, and otherwise widened for it."""
        corrected = self.instrumented_terms
        if corrected:
            return corrected | {"prior": corrected["prior"].with_reason("second_reading")}
        terms = dict(self.regression)
        if self.data.noise_reason is None:
            return terms
        if "commitment" in terms:
            terms["commitment"] = _widen_commitment(terms["commitment"])
        return {name: self.data.explain_noise(term) for name, term in terms.items()}

    @cached_property
    def _opposition(self) -> Measure:
        """The term `opposition`. It has a fit of its own, so that the other terms keep their values."""
        design = self.design
        column = design.sum_log_likelihoods(design.is_verdict & design.signals.opposes)
        term = design.regress(design.fitted_columns | {"opposition": column}, bounds=False)["opposition"]
        return self.clarify_reason("opposition", self.data.explain_noise(term)).with_reason(self.caveat)

    @cached_property
    def _key_regression(self) -> Regression:
        return self.design.regress_key()


def _widen_commitment(commitment: Measure) -> Measure:
    """Widen `commitment` on both sides by as much as noise in the prior could move it.

    Commitment is a bonus for the top candidate of the stated prior. If the stated prior is a noisy copy of the real
    belief, the two may not be related by a straight line. The bonus absorbs that misfit, which can have either sign.
    """
    if commitment.influence is None:
        return measure_from_bounds(None, -inf, inf, commitment.n) if commitment.is_known else commitment
    limit = at_noise_limit(commitment)
    shift = (limit.estimate or 0.0) - (commitment.estimate or 0.0)
    return span_intervals(commitment, limit, shift_estimate(commitment, -shift))


def _subtract_constant(measure: Measure, constant: float) -> Measure:
    """Return the measure with its estimate and its whole interval lowered by a constant."""
    low, high = measure.bounds
    extremes = None
    if measure.extremes:
        lowest, highest = measure.extremes
        extremes = (_subtract_constant(lowest, constant), _subtract_constant(highest, constant))
    estimate = None if measure.estimate is None else measure.estimate - constant
    return replace(measure, estimate=estimate, bounds=(low - constant, high - constant), extremes=extremes)
