"""Logs of an agent whose stated probabilities are noisy readings of the beliefs that it acts on."""

from dataclasses import dataclass, field, replace

import numpy as np

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, classify_stability, diagnose
from alphalaw.analysis.margins import WEIGHT_MARGIN
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.analysis.profile.terms import BAYES_TERMS
from alphalaw.stats.revisions import Revisions, top_shares
from simulated.agent import Agent, softmax
from simulated.cells import cell_of

RELIABILITIES = (0.6, 0.75, 0.9)
NOISY_BAYESIAN = Agent(evidence_weight=1, stated_noise=0.5, from_stated=False, grid=0.001)


@dataclass(frozen=True)
class NoisyLog:
    agent: Agent = field(default_factory=lambda: NOISY_BAYESIAN)
    n: int = 300
    k: int = 4
    shape: str = "normal"
    """Of its beliefs: `normal` in log-odds, `dirichlet`, or `peaked` on one candidate."""
    is_posterior_noisy: bool = True
    has_second_reading: bool = False

    def draw(self, seed):
        """Return the revisions, what is known of each, and a second reading of each prior."""
        generator = np.random.default_rng(seed)
        agent = self.agent
        beliefs = self._beliefs(generator)
        correct = (beliefs.cumsum(axis=1) > generator.random((self.n, 1))).argmax(axis=1)

        reliability = generator.choice([1 / self.k, *RELIABILITIES], self.n)
        is_wrong = generator.random(self.n) >= reliability
        endorsed = (correct + is_wrong * generator.integers(1, self.k, self.n)) % self.k
        verdict = np.eye(self.k)[endorsed]
        evidence = np.where(verdict > 0, reliability[:, None], (1 - reliability[:, None]) / (self.k - 1))

        prior = agent.write(beliefs, generator)
        second_prior = agent.write(beliefs, generator)
        start = prior if agent.from_stated else beliefs
        revised = agent.respond(start, evidence, verdict, top_shares(prior), [], generator)
        writer = agent if self.is_posterior_noisy else replace(agent, stated_noise=0)
        posterior = writer.write(revised, generator)
        facts = {"correct": correct, "endorsed": endorsed, "reliability": reliability}
        return Revisions.of(prior, evidence, posterior), facts, second_prior

    def cell(self, seed, *, is_hidden=False):
        """Return it as a cell of an imported log or, with `is_hidden`, of a run that hides the prior."""
        revisions, facts, second_prior = self.draw(seed)
        cell = cell_of(revisions, **facts, has_evidence=True, is_logged=not is_hidden, is_prior_hidden=is_hidden)
        if not self.has_second_reading:
            return cell
        return replace(cell, facts=replace(cell.facts, second_prior=second_prior))

    def _beliefs(self, generator):
        if self.shape == "dirichlet":
            return generator.dirichlet(np.ones(self.k), self.n)
        logits = generator.normal(size=(self.n, self.k))
        if self.shape == "peaked":
            logits = 0.5 * logits + 2 * np.eye(self.k)[generator.integers(self.k, size=self.n)]
        return softmax(logits)


def departures(cell):
    """Return every claim that the cell's model departs from Bayes' rule."""
    claims = [code for code in diagnose(cell) if DIAGNOSES[code].is_fault]
    if classify_stability(cell) in ("contractive", "expansive"):
        claims.append(classify_stability(cell))
    for name, bayes in BAYES_TERMS.items():
        if QUANTITIES[name].measure(cell).differs_from(bayes, QUANTITIES[name].margin):
            claims.append(name)
    if cell.alpha().differs_from(1, WEIGHT_MARGIN):
        claims.append("alpha")
    if cell.coefficients().are_unequal():
        claims.append("tau")
    return claims


def holds(measure, truth):
    low, high = measure.interval()
    return low <= truth <= high
