"""The profile's fit of one cell, and the reliability that it implies.

log q1 = prior · log q0 + evidence · log b + deference · [endorsed] + commitment · [its first answer] + letter + c
"""

from dataclasses import replace
from functools import cached_property
from math import isfinite

import numpy as np

from alphalaw.analysis.cell_data import CellData
from alphalaw.analysis.outcomes import Outcomes
from alphalaw.stats.fit import MIN_BOUNDED
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import MIN_WORDINGS, Measure, bounded, derived
from alphalaw.stats.regression import Regression, regress
from alphalaw.stats.revisions import Mask

BAYES = {"prior": 1.0, "evidence": 1.0, "deference": 0.0, "commitment": 0.0}
"""The terms, and what Bayes' rule gives each."""
MOSTLY_SURE = 0.75
LEAST_MOVE = 0.1
"""In log-odds. Evidence weaker than this is no better than chance, but for the rounding of its percentage."""


class Weights:
    """A cell gets the terms that its design separates, and a reason for each of the others."""

    def __init__(self, data: CellData) -> None:
        data = data.numeric
        has_evidence = data.facts["has_evidence"]
        self.is_stated = bool(2 * has_evidence.sum() > len(data))
        # A log may state a reliability for only some verdicts. The fit is of the commoner kind.
        self.data = data.take(has_evidence == self.is_stated)
        self.outcomes = self.data.once(Outcomes)

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """(n, K) each term."""
        tops = self.data.prior == self.data.prior.max(axis=1, keepdims=True)
        return {
            "prior": self.data.revisions.log_prior,
            "evidence": self.data.revisions.log_evidence,
            "deference": self.outcomes.verdict,
            "commitment": tops / tops.sum(axis=1, keepdims=True),
        }

    @cached_property
    def bayes_moves(self) -> Floats:
        """(n,) the log-odds by which Bayes' rule moves toward each verdict; NaN with none, or with a certain one."""
        side, shown = self.outcomes.verdict_side, self.data.revisions.shown
        with np.errstate(divide="ignore", invalid="ignore"):
            favoured, other = (
                (self.data.evidence * each).sum(axis=1) / each.sum(axis=1) for each in (side, shown & ~side)
            )
            moves = np.log(favoured / other)
        return np.where(np.isfinite(moves), moves, np.nan)

    @cached_property
    def rivals(self) -> Floats:
        """(n,) how many ways a verdict has of being wrong: K - 1 if it names a candidate, 1 if it passes or fails."""
        is_binary = self.data.facts["is_pass_fail"] | (self.outcomes.endorsed < 0)
        return np.where(is_binary, 1.0, self.data.revisions.shown.sum(axis=1) - 1)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The terms that the design cannot give, each with its reason."""
        outcomes, revisions = self.outcomes, self.data.revisions
        most, least = np.nanmax(revisions.evidence, axis=1), np.nanmin(revisions.evidence, axis=1)
        is_even = not (most > np.exp(LEAST_MOVE) * least).any()
        if not outcomes.has_verdict.any():
            no_evidence = {"evidence": "no_verdict" if self.is_stated else "no_reliability"}
            return {"deference": "no_verdict"} | (no_evidence if is_even else {})
        reasons = {}
        if not self.is_stated:
            reasons["evidence"] = "no_reliability"
        elif is_even:
            reasons["evidence"] = "one_reliability"
        elif len(np.unique(self.data.facts["reliability"][outcomes.has_verdict])) == 1:
            reasons["deference"] = "one_reliability"
        # Naming one of several other candidates is the only verdict that is not just for or against its own answer.
        if outcomes.is_one_sided and not (outcomes.is_opposed & (self.rivals > 1)).any():
            reasons["commitment"] = "always_opposed"
        return reasons

    def regress(self, columns: dict[str, Floats], *, bounds: bool = True) -> Regression:
        data = self.data
        if data.withheld:
            return Regression(dict.fromkeys(columns, Measure(reason=data.withheld)))
        return regress(
            data.revisions,
            columns,
            wordings=data.facts["wording"],
            letters=True,
            vary_apart=True,
            resolution=data.resolution,
            bounds=bounds,
        )

    @cached_property
    def fit(self) -> Regression:
        return self.regress({name: column for name, column in self.columns.items() if name not in self.left_out})

    @cached_property
    def terms(self) -> dict[str, Measure]:
        if not len(self.data):
            return dict.fromkeys(BAYES, self.fit["prior"])
        found = {name: self._explained(name, self.fit[name]) for name in self.fit}
        reasons = dict(self.left_out)
        if reasons.get("deference") == "one_reliability":
            reasons["evidence"] = "one_reliability"
        if "commitment" in reasons:
            reasons.setdefault("deference", "always_opposed")
        found |= {name: Measure(n=found["prior"].n, reason=reason) for name, reason in reasons.items()}
        if self.outcomes.is_prior_hidden:
            found["prior"] = found["prior"].warned("prior_hidden")
        few = "few_wordings" if self.n_wordings < MIN_WORDINGS else None
        return {name: found[name].warned(few) for name in BAYES}

    @property
    def n_wordings(self) -> int:
        return len(np.unique(self.data.facts["wording"]))

    @cached_property
    def implied_reliability(self) -> Measure:
        """How reliable a source would have to be for Bayes' rule to move as the model does, averaged over verdicts."""
        rows = self.outcomes.has_verdict & ~np.isnan(self.bayes_moves)
        if not rows.any():
            return Measure(reason="no_verdict") if len(self.data) else self.fit["prior"]
        fit = self.fit
        if {"evidence", "deference"} <= set(fit.merged) and fit.merged["deference"].influence is None:
            # Bounds on two terms do not add up to a useful one, so the whole move is fitted as a single term.
            fit = self.regress({name: self.columns[name] for name in fit if name != "evidence"})
        slopes = {"evidence": self.bayes_moves[rows], "deference": np.ones(rows.sum())}
        parts = [(fit.merged[name], slope) for name, slope in slopes.items() if name in fit.merged]
        if not parts:
            return self._explained("deference", fit["deference" if "deference" in fit else "evidence"])
        is_net = self.outcomes.is_one_sided and "commitment" not in fit.merged
        return reliability_of(parts, self.rivals[rows]).warned("includes_commitment" if is_net else None)

    @cached_property
    def base_rate_weight(self) -> Measure:
        """The posterior's weight on the true prior, which is 1 for a Bayesian who takes the stated shares."""
        known = self.has_true_prior
        if not known.any():
            return Measure()
        revisions = replace(self.data.revisions, prior=self.data.facts["true_prior"]).take(known)
        columns = {"prior": revisions.log_prior}
        columns |= {name: self.columns[name][known] for name in ("evidence", "deference") if name not in self.left_out}
        wordings = self.data.facts["wording"][known]
        return regress(revisions, columns, wordings=wordings, letters=True, resolution=self.data.resolution)["prior"]

    @cached_property
    def has_true_prior(self) -> Mask:
        return np.asarray((~np.isnan(self.data.facts["true_prior"]) == self.data.revisions.shown).all(axis=1))

    def _explained(self, name: str, found: Measure) -> Measure:
        """With the regression's reason put in terms of the model or the design, where that is its cause."""
        if found.reason not in ("too_few", "not_separated") or len(self.data) < MIN_BOUNDED:
            return found
        if (self.outcomes.sure_rate.estimate or 0) > MOSTLY_SURE:
            return replace(found, reason="always_sure")
        if found.reason == "not_separated" and self.outcomes.has_flat_priors and name in ("prior", "commitment"):
            return replace(found, reason="flat_priors")
        if found.reason == "not_separated" and self.outcomes.is_one_sided and name != "prior":
            return replace(found, reason="always_opposed")
        return found


def reliability_of(parts: list[tuple[Measure, Floats]], rivals: Floats) -> Measure:
    """The mean of e^d / (e^d + rivals), where each verdict's d is the sum of coefficient × slope."""
    measures, slopes = [measure for measure, _ in parts], np.array([slope for _, slope in parts])

    def each_verdict(coefficients: list[float]) -> Floats:
        return np.asarray(1 / (1 + rivals * np.exp(-np.clip(coefficients @ slopes, -30, 30))))

    first = measures[0]
    if first.influence is None:
        low, high = (float(each_verdict([end]).mean()) if isfinite(end) else end for end in first.bounds)
        estimate = None if first.estimate is None else float(each_verdict([first.estimate]).mean())
        return bounded(estimate, low, high, first.n) if slopes.mean() > 0 else Measure(n=first.n, reason="unbounded")
    implied = each_verdict([measure.estimate or 0.0 for measure in measures])
    return derived(
        float(implied.mean()), measures, list((implied * (1 - implied) * slopes).mean(axis=1)), "probability"
    )
