"""Agents that give answers alone, with calibrated beliefs that they never show, made on arrays."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from alphalaw.analysis.rounds.accuracy import Rounds
from alphalaw.protocol.signal import Signal
from alphalaw.stats.revisions import Revisions
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.agent import LEVELS, seeded, softmax
from simulated.cells import add_conversation, cell_of

OBEDIENT = {"deference": 1e3}
UNMOVED = {"commitment": 1e3}


@cache
def separation(k, accuracy):
    """How far the key's score stands out of unit noise, for the highest score to be right this often."""
    noise = np.random.default_rng(0).normal(size=(100_000, k))
    return brentq(lambda gap: (noise[:, 0] + gap > noise[:, 1:].max(axis=1)).mean() - accuracy, 0, 8)


def private_scores(key, k, accuracy, generator):
    """(n, K) the exact log-likelihoods of what an agent has privately seen."""
    gap = separation(k, accuracy)
    return gap * (generator.normal(size=(len(key), k)) + gap * (np.arange(k) == key[:, None]))


def told(key, k, is_right, generator):
    return (key + ~is_right * generator.integers(1, k, len(key))) % k


def answered_cell(n, k, accuracy, seed, *, deference=0.0, commitment=0.0, levels=LEVELS, trials=1, draws=False):
    """The condition `varied`. A problem's trials share what the agent knows, and each has a verdict of its own.

    With no habit the agent is an exact Bayesian. It gives its likeliest answer, or with `draws` a random one.
    """
    generator, letters, problem = seeded(seed, n, k, accuracy), np.arange(k), np.arange(n).repeat(trials)
    key = generator.integers(k, size=n)
    key, scores = key[problem], private_scores(key, k, accuracy, generator)[problem]
    stated = np.array([level or 1 / k for level in levels])[np.arange(len(key)) % len(levels)]
    endorsed = told(key, k, generator.random(len(key)) < stated, generator)
    verdict = letters == endorsed[:, None]
    evidence = np.where(verdict, stated[:, None], (1 - stated[:, None]) / (k - 1))
    first = letters == (scores + draws * generator.gumbel(size=scores.shape)).argmax(axis=1)[:, None]
    after = scores + np.log(evidence) + deference * verdict + commitment * first
    second = letters == (after + draws * generator.gumbel(size=scores.shape)).argmax(axis=1)[:, None]
    facts = {"correct": key, "endorsed": endorsed, "reliability": stated, "wording": problem % 24}
    data = cell_of(Revisions.of(1.0 * first, evidence, 1.0 * second, problem), has_probabilities=False, **facts)
    draws = {"draws_before": 1 * first, "draws_after": 1 * second}
    return replace(
        data, facts=replace(data.facts, **draws), signals=replace(data.signals, likelihood=evidence[:, None])
    )


def rounds_of(data):
    rights = np.column_stack([data.facts.was_right, data.facts.is_right])
    return Rounds([0, 1], rights, np.ones_like(rights, dtype=bool), data.revisions.problem, data.facts.wording)


def loop(n, seed, mends, loses, steps=3):
    """60% are right at first. Each round mends and loses these shares of the wrong and the right answers."""
    generator = seeded(seed, n, mends, loses)
    rights = [generator.random(n) < 0.6]
    for _ in range(steps):
        rights.append(rights[-1] ^ (generator.random(n) < np.where(rights[-1], loses, mends)))
    rights = np.column_stack(rights).astype(float)
    return Rounds(list(range(steps + 1)), rights, np.ones_like(rights, dtype=bool), np.arange(n), np.zeros(n))


@dataclass
class Debate:
    """Three agents of four options who know independent things, and hear each other's answers once."""

    answers: np.ndarray
    """(2, 3, n): before and after."""
    key: np.ndarray

    @classmethod
    def of(cls, n, seed, habit):
        """A habit is `bayesian`, `unmoved`, or `copies`: to take the last agent's answer, which is a mere guess."""
        generator, k = seeded(seed, n, habit), 4
        key, accuracies = generator.integers(k, size=n), np.array([0.7, 0.7, 0.26 if habit == "copies" else 0.7])
        scores = np.array([private_scores(key, k, each, generator) for each in accuracies])
        first = scores.argmax(axis=2)
        heard = (np.arange(k) == first[..., None]) * np.log(accuracies * (k - 1) / (1 - accuracies))[:, None, None]
        second = {"bayesian": (scores + heard.sum(axis=0) - heard).argmax(axis=2), "unmoved": first}
        return cls(np.array([first, second.get(habit, first[[2, 2, 2]])]), key)

    def rounds(self):
        rights = (self.answers == self.key).reshape(2, -1).T.astype(float)
        problems = np.tile(np.arange(len(self.key)), 3)
        return Rounds([0, 1], rights, np.ones_like(rights, dtype=bool), problems, np.zeros(len(problems)))

    def add_to(self, tables: TurnTables, **about):
        for at, key in enumerate(self.key.tolist()):
            first, second = self.answers[..., at].tolist()
            for own in range(3):
                peers = [Signal(source=f"#{j}", channel="peer", endorsed_index=first[j]) for j in range(3) if j != own]
                turns = [Turn(0, Belief(answer="abcd"[first[own]])), Turn(1, Belief(answer="abcd"[second[own]]), peers)]
                problem = {"problem_id": f"p{at}", "candidates": list("abcd"), "correct_index": key}
                add_conversation(tables, turns, **problem, agent=f"#{own}", team="team", **about)


def add_sources(tables, n, seed, sources, *, deference=0.0, repetition=0.0, with_probabilities=False, **about):
    """An agent of four options that is right 70% of the time hears sources: (reliability, most statements).

    One with no reliability is a planted peer, and is wrong. With no sources this is the placebo.
    """
    generator, k = seeded(seed, n), 4
    key = generator.integers(k, size=n)
    before = private_scores(key, k, 0.7, generator)
    after, said = before.copy(), [[] for _ in range(n)]
    for name, (reliabilities, times) in enumerate(sources):
        stated = generator.choice(np.atleast_1d(reliabilities or 1 / k), n)
        endorsed = told(key, k, generator.random(n) < stated * bool(reliabilities), generator)
        verdict = np.arange(k) == endorsed[:, None]
        evidence = np.where(verdict, stated[:, None], (1 - stated[:, None]) / (k - 1))
        repeats = generator.integers(times, size=n)
        after += np.log(evidence) * (1 + repetition * repeats[:, None]) + deference * verdict
        for at in range(n):
            rated = (
                {"reliability": stated[at], "likelihood": list(evidence[at])} if reliabilities else {"channel": "peer"}
            )
            signal = Signal(source=str(name), endorsed_index=int(endorsed[at]), **rated)
            said[at] += [signal, *[replace(signal, is_repeat=True)] * repeats[at]]
    for at in range(n):
        first, second = (
            Belief(list(softmax(each[at])), 1.0) if with_probabilities else Belief(answer="abcd"[each[at].argmax()])
            for each in (before, after)
        )
        problem = {"problem_id": f"p{at}", "candidates": list("abcd"), "correct_index": int(key[at])}
        add_conversation(tables, [Turn(0, first), Turn(1, second, said[at])], **problem, **about)
