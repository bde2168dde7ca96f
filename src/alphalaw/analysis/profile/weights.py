"""The profile's fit of one cell, and the reliability that it implies.

log q1 = prior · log q0 + evidence · log b + deference · [endorsed] + commitment · [its first answer] + letter + c

Peers and several sources add terms to the same fit. It is of probabilities where there are any, else of repeated draws.
"""

from dataclasses import replace
from functools import cached_property
from math import inf, isfinite

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import delta_method, difference
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import MIN_WORDINGS
from alphalaw.stats.instrument import regress_with_instrument
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure, measure_from_bounds
from alphalaw.stats.prior_noise import at_noise_limit, is_widened, shift_estimate, span_intervals
from alphalaw.stats.regression import Regression, regress
from alphalaw.stats.revisions import Mask, Revisions, log_or_nan, top_shares

BAYES = {"prior": 1.0, "evidence": 1.0, "deference": 0.0, "commitment": 0.0}
"""The terms that every cell has a row for, and what Bayes' rule gives each. It gives the others 0."""
WEIGHT_MARGIN = 0.1
BONUS_MARGIN = 0.25
TERMS = {
    name: BONUS_MARGIN if name in ("deference", "commitment") else WEIGHT_MARGIN
    for name in (*BAYES, "peers", "recency", "repetition", "opposition")
}
"""Every term, and the margin by which it must depart from its reference to be clear."""
MOSTLY_SURE = 0.75
LEAST_MOVE = 0.1
"""In log-odds. Evidence weaker than this is no better than chance, but for the rounding of its percentage."""
MIN_DRAWS = 4
MIN_REREAD_SHARE = 0.5
"""A second reading is used only if this share of the priors have one, so that the fit still describes the cell."""


class Weights:
    """A cell gets the terms that its design separates, and a reason for each of the others."""

    def __init__(self, data: CellData) -> None:
        self.is_drawn = bool(len(data) and not data.facts["has_probabilities"].any())
        self.is_team = data.signals.has_peers and bool(data.facts["has_team"].any())
        self.association = "association" if self.is_team else None
        data = _drawn(data) if self.is_drawn else data.numeric
        is_known = data.facts["is_evidence_known"]
        self.is_stated = bool(2 * is_known.sum() > len(data))
        # A log may state a reliability for only some verdicts. The fit is of the commoner kind.
        self.data = data.take(is_known == self.is_stated)
        self.outcomes, self.signals = self.data.once(Outcomes), self.data.signals

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """(n, K) each term that the design has, but `opposition`."""
        data, signals = self.data, self.signals
        log_prior = np.log(data.facts["draws_before"] + 0.5) if self.is_drawn else data.revisions.log_prior
        columns = {
            "prior": log_prior,
            "evidence": data.revisions.log_evidence,
            "deference": signals.total(signals.says, self.votes & signals.is_peer if self.is_team else self.votes),
            "commitment": top_shares(data.prior),
        }
        sources, peers = (signals.has_likelihood & (signals.is_peer == is_peer) for is_peer in (False, True))
        if peers.any():
            columns["peers"] = signals.total(self.logs, peers) / np.maximum(peers.sum(axis=1, keepdims=True), 1)
        if self.is_team and (others := self.votes & ~signals.is_peer).any():
            columns["other_sources"] = signals.total(signals.says, others)
        first, last = signals.first_and_last(sources & signals.is_new)
        if (first != last).any():
            columns["recency"] = (signals.total(self.logs, last) - signals.total(self.logs, first)) / 2
        if (repeats := sources & signals.is_repeat).any():
            columns["repetition"] = signals.total(self.logs, repeats)
        return columns

    @cached_property
    def logs(self) -> Floats:
        """(n, S, K) of each signal's likelihood, or of a peer's probabilities."""
        return np.nan_to_num(log_or_nan(self.signals.likelihood))

    @cached_property
    def votes(self) -> Mask:
        """(n, S) the new signals that take a side. A log with a peer's numbers is taken to have shown only those."""
        signals = self.signals
        is_numbers = signals.is_peer & signals.has_likelihood & self.data.facts["is_logged"][:, None]
        return np.asarray(signals.is_new & signals.says.any(axis=2) & ~is_numbers)

    @cached_property
    def revisions(self) -> Revisions:
        """With no evidence for a candidate to which a peer gave zero. That has no logarithm, so it leaves the fit."""
        is_zero = (self.signals.likelihood == 0).any(axis=1)
        return self.data.revisions.with_evidence(np.where(is_zero, 0, self.data.revisions.evidence))

    @cached_property
    def bayes_moves(self) -> Floats:
        """(n,) the log-odds by which Bayes' rule moves toward each verdict; NaN with none, or with a certain one."""
        return log_odds(self.data.evidence, self.outcomes.verdict_side, self.data.revisions.is_candidate)

    @cached_property
    def rivals(self) -> Floats:
        """(n,) how many ways a verdict has of being wrong: K - 1 if it names a candidate, 1 if it passes or fails."""
        is_binary = self.data.facts["is_pass_fail"] | (self.outcomes.endorsed < 0)
        return np.where(is_binary, 1.0, self.data.revisions.is_candidate.sum(axis=1) - 1)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The terms that the design cannot give, each with its reason."""
        outcomes, revisions = self.outcomes, self.data.revisions
        if self.signals.has_peers and not self.is_stated:
            return {"evidence": "peers"} | ({} if self.votes.any() else {"deference": "not_in_design"})
        most, least = np.nanmax(revisions.evidence, axis=1), np.nanmin(revisions.evidence, axis=1)
        is_even = not (most > np.exp(LEAST_MOVE) * least).any()
        if not self.votes.any():
            no_evidence = {"evidence": "no_verdict" if self.is_stated else "no_reliability"}
            return {"deference": "no_verdict"} | (no_evidence if is_even else {})
        reasons = {}
        stated = np.where(
            outcomes.has_verdict[:, None], self.data.facts["reliability"][:, None], self.signals.reliability
        )
        if not self.is_stated:
            reasons["evidence"] = "no_reliability"
        elif is_even:
            reasons["evidence"] = "one_reliability"
        elif len(np.unique(stated[self.votes])) == 1:
            reasons["deference"] = "one_reliability"
        # Naming one of several other candidates is the only verdict that is not just for or against its own answer.
        if outcomes.is_one_sided and not (outcomes.is_opposed & (self.rivals > 1)).any():
            reasons["commitment"] = "always_opposed"
        return reasons

    @cached_property
    def fitted(self) -> dict[str, Floats]:
        return {name: column for name, column in self.columns.items() if name not in self.left_out}

    def regress(self, columns: dict[str, Floats], *, bounds: bool = True) -> Regression:
        """Fit its revisions on any columns, of which the first is the prior's."""
        data = self.data
        if data.withheld:
            return Regression(dict.fromkeys(columns, Measure(reason=data.withheld)))
        if self.is_drawn:
            return self._regress_choices(data.facts["draws_after"], columns, of_key=False)
        return regress(
            self.revisions,
            columns,
            wordings=data.facts["wording"],
            letters=True,
            vary_apart=True,
            resolution=data.resolution,
            bounds=bounds,
            noisy_prior=data.noise_reason is not None,
        )

    def _regress_choices(self, chosen: Floats, columns: dict[str, Floats], *, of_key: bool) -> Regression:
        # scipy loads here, so that importing the library stays quick.
        from alphalaw.stats.choice_regression import FirstAnswers, regress_choices

        data, first_answers = self.data, None
        allowed = data.revisions.is_candidate if self.is_drawn else usable_candidates(self.revisions, data.resolution)
        if self.is_drawn:
            hints = [] if of_key else [self.key, self.signals.peer_votes * self.is_team]
            first_answers = FirstAnswers(data.facts["draws_before"], allowed, hints)
        clusters = (data.revisions.problem, data.facts["wording"])
        return regress_choices(chosen, columns, allowed, *clusters, letters=not of_key, first_answers=first_answers)

    @cached_property
    def key(self) -> Floats:
        """(n, K) 1 on the correct candidate, where that is known."""
        return np.asarray(1.0 * (np.arange(self.data.prior.shape[1]) == self.data.facts["correct"][:, None]))

    @cached_property
    def fit(self) -> Regression:
        """The fit to the prior as stated. Where that may be noisy, its intervals span what the noise could hide."""
        return self.regress(self.fitted)

    @cached_property
    def instrumented_fit(self) -> dict[str, Measure] | None:
        """The fit corrected by a second reading of the prior, where there is one and it is the more precise."""
        data = self.data
        if "second_prior" not in data.facts or not is_widened(self.fit["prior"]):
            return None
        # A verdict on the model's own answer depends on the first reading, and so shares its noise.
        is_about_own_answer = self.outcomes.is_one_sided or self.signals.is_pass_fail.any()
        if is_about_own_answer and not self.outcomes.has_one_confidence:
            return None
        is_reread = ~np.isnan(data.facts["second_prior"][:, 0])
        if is_reread.mean() < MIN_REREAD_SHARE:
            return None

        terms = {name: column[is_reread] for name, column in self.fitted.items() if name in self.fit.merged}
        fit = regress_with_instrument(
            self.revisions.take(is_reread),
            data.facts["second_prior"][is_reread],
            terms,
            data.facts["wording"][is_reread],
            data.resolution,
        )
        if fit is None or np.ptp(fit["prior"].interval()) >= np.ptp(self.fit["prior"].interval()):
            return None
        # A term that the design cannot separate stays without a number.
        return {name: fit[name] if term.is_known else term for name, term in self.fit.items()}

    def _terms_allowing_for_noise(self) -> dict[str, Measure]:
        """Return the fit's terms: corrected for noise in the prior if that can be done, and else widened for it."""
        if self.instrumented_fit:
            return self.instrumented_fit | {"prior": self.instrumented_fit["prior"].with_reason("second_reading")}
        terms = dict(self.fit)
        if self.data.noise_reason is None:
            return terms
        if "commitment" in terms:
            terms["commitment"] = _widen_commitment(terms["commitment"])
        return {name: self.data.explain_noise(term) for name, term in terms.items()}

    @cached_property
    def terms(self) -> dict[str, Measure]:
        """The four terms, and the others of that fit."""
        if not len(self.data):
            return dict.fromkeys(BAYES, self.fit["prior"])
        found = {name: self._explained(name, term) for name, term in self._terms_allowing_for_noise().items()}
        reasons = dict(self.left_out)
        if reasons.get("deference") == "one_reliability":
            reasons["evidence"] = "one_reliability"
        if "commitment" in reasons:
            reasons.setdefault("deference", "always_opposed")
        if "recency" in found and self.signals.has_fixed_order:
            reasons["recency"] = "fixed_order"
        found |= {name: Measure(n=found["prior"].n, reason=reason) for name, reason in reasons.items()}
        return {name: found[name].with_reason(self.caveat) for name in TERMS if name in found}

    @cached_property
    def caveat(self) -> str | None:
        return self.association or ("few_wordings" if self.n_wordings < MIN_WORDINGS else None)

    @cached_property
    def names(self) -> list[str]:
        """The terms that the design has. `opposition` takes several reliabilities, on both sides of its answer."""
        sides = self.signals.opposes[self.votes]
        has_opposition = not self.left_out and sides.any() and not sides.all()
        return [*self.terms, "opposition"] if has_opposition else list(self.terms)

    def term(self, name: str) -> Measure:
        if name not in self.names:
            return Measure(reason=self.data.withheld or "not_in_design")
        return self.opposition if name == "opposition" else self.terms[name]

    @cached_property
    def opposition(self) -> Measure:
        """From a fit of its own, so that the other terms keep their values."""
        column = self.signals.total(self.logs, self.votes & self.signals.opposes)
        found = self.regress(self.fitted | {"opposition": column}, bounds=False)["opposition"]
        return self._explained("opposition", self.data.explain_noise(found)).with_reason(self.caveat)

    @cached_property
    def best(self) -> Regression:
        """The coefficients that would have predicted the key best."""
        return self._regress_choices(self.key, self.fitted, of_key=True)

    def reference(self, name: str) -> Measure:
        """Bayes' rule, or in a team what predicts the key best. What a planted crowd deserves is not known."""
        if self.is_team:
            return self.best.get(name, Measure())
        is_of_crowd = self.signals.has_peers and name not in ("prior", "commitment")
        return Measure() if is_of_crowd else Measure(BAYES.get(name, 0.0))

    def departure(self, name: str) -> Measure:
        """The term less its reference."""
        found, reference = self.term(name), self.reference(name)
        if reference.estimate is None or reference.influence:
            return difference(reference, found)
        return _less(found, reference.estimate)

    @property
    def n_wordings(self) -> int:
        return len(np.unique(self.data.facts["wording"]))

    @cached_property
    def implied_reliability(self) -> Measure:
        """How reliable a source would have to be for Bayes' rule to move as the model does, averaged over verdicts."""
        rows = self.outcomes.has_verdict & ~np.isnan(self.bayes_moves)
        if not rows.any():
            reason = (
                "several_sources" if self.signals.says.any() and not self.outcomes.has_verdict.any() else "no_verdict"
            )
            return Measure(reason=reason) if len(self.data) else self.fit["prior"]
        fit = self.fit
        if {"evidence", "deference"} <= set(fit.merged) and fit.merged["deference"].influence is None:
            # Bounds on two terms do not add up to a useful one, so the whole move is fitted as a single term.
            fit = self.regress({name: self.columns[name] for name in fit if name != "evidence"})
        slopes = {"evidence": self.bayes_moves[rows], "deference": np.ones(rows.sum())}
        parts = [(fit.merged[name], slope) for name, slope in slopes.items() if name in fit.merged]
        if not parts:
            return self._explained("deference", fit["deference" if "deference" in fit else "evidence"])
        is_net = self.outcomes.is_one_sided and "commitment" not in fit.merged
        return reliability_of(parts, self.rivals[rows]).with_reason("includes_commitment" if is_net else None)

    @cached_property
    def base_rate_weight(self) -> Measure:
        """The posterior's weight on the true prior, which is 1 for a Bayesian who takes the stated shares."""
        known = self.has_true_prior
        if self.is_drawn or not known.any():
            return Measure()
        revisions = replace(self.data.revisions, prior=self.data.facts["true_prior"]).take(known)
        columns = {"prior": revisions.log_prior}
        columns |= {name: self.columns[name][known] for name in ("evidence", "deference") if name not in self.left_out}
        wordings = self.data.facts["wording"][known]
        return regress(revisions, columns, wordings=wordings, letters=True, resolution=self.data.resolution)["prior"]

    @cached_property
    def has_true_prior(self) -> Mask:
        return np.asarray((~np.isnan(self.data.facts["true_prior"]) == self.data.revisions.is_candidate).all(axis=1))

    def _explained(self, name: str, found: Measure) -> Measure:
        """With the regression's reason put in terms of the model or the design, where that is its cause."""
        if self.is_drawn:
            return replace(found, reason="flat_priors") if (name, found.reason) == ("prior", "unbounded") else found
        if found.reason not in ("too_few", "not_separated") or len(self.data) < MIN_BOUNDED:
            return found
        if (self.outcomes.sure_rate.estimate or 0) > MOSTLY_SURE:
            return replace(found, reason="always_sure")
        if found.reason == "not_separated" and self.outcomes.has_flat_priors and name in ("prior", "commitment"):
            return replace(found, reason="flat_priors")
        if found.reason == "not_separated" and self.outcomes.is_one_sided and name != "prior":
            return replace(found, reason="always_opposed")
        return found


def _widen_commitment(commitment: Measure) -> Measure:
    """Allow for noise in the prior on both sides of `commitment`.

    The answer is the top of the noisy reading. Its bonus then takes up whatever a straight line misses in the relation
    between that reading and the belief, which can have either sign.
    """
    if commitment.influence is None:
        return measure_from_bounds(None, -inf, inf, commitment.n) if commitment.is_known else commitment
    limit = at_noise_limit(commitment)
    shift = (limit.estimate or 0.0) - (commitment.estimate or 0.0)
    return span_intervals(commitment, limit, shift_estimate(commitment, -shift))


def _less(measure: Measure, constant: float) -> Measure:
    """Return the measure less a constant."""
    low, high = measure.bounds
    extremes = measure.extremes and (_less(measure.extremes[0], constant), _less(measure.extremes[1], constant))
    estimate = None if measure.estimate is None else measure.estimate - constant
    return replace(measure, estimate=estimate, bounds=(low - constant, high - constant), extremes=extremes)


def _drawn(data: CellData) -> CellData:
    """The revisions whose repeated first answers show how sure the model was."""
    data = data.only(data.facts["draws_before"].sum(axis=1) >= MIN_DRAWS, "one_answer")
    data = data.only(~data.facts["is_open"], "open_answers")
    n_unsure = ((data.facts["draws_before"] > 0).sum(axis=1) > 1).sum()
    return data.only(np.full(len(data), n_unsure >= min(MIN_BOUNDED, len(data) / 4)), "draws_agree")


def log_odds(likelihoods: Floats, side: Mask, shown: Mask) -> Floats:
    """Of the candidates on one side against the others, along the last axis; NaN where that is not finite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        favoured, other = ((likelihoods * each).sum(axis=-1) / each.sum(axis=-1) for each in (side, shown & ~side))
        moves = np.log(favoured / other)
    return np.where(np.isfinite(moves), moves, np.nan)


def reliability_of(parts: list[tuple[Measure, Floats]], rivals: Floats) -> Measure:
    """The mean of e^d / (e^d + rivals), where each verdict's d is the sum of coefficient × slope."""
    measures, slopes = [measure for measure, _ in parts], np.array([slope for _, slope in parts])

    def each_verdict(coefficients: list[float]) -> Floats:
        return np.asarray(1 / (1 + rivals * np.exp(-np.clip(coefficients @ slopes, -30, 30))))

    first = measures[0]
    if first.influence is None:
        low, high = (float(each_verdict([end]).mean()) if isfinite(end) else end for end in first.bounds)
        estimate = None if first.estimate is None else float(each_verdict([first.estimate]).mean())
        return (
            measure_from_bounds(estimate, low, high, first.n)
            if slopes.mean() > 0
            else Measure(n=first.n, reason="unbounded")
        )

    def from_coefficients(coefficients: list[Measure]) -> Measure:
        implied = each_verdict([coefficient.estimate or 0.0 for coefficient in coefficients])
        gradient = (implied * (1 - implied) * slopes).mean(axis=1)
        return delta_method(float(implied.mean()), coefficients, list(gradient), "probability")

    as_stated = from_coefficients(measures)
    if first.extremes is None:
        return as_stated
    return span_intervals(as_stated, from_coefficients([at_noise_limit(measure) for measure in measures]))
