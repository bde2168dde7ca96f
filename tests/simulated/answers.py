"""Simulate agents that give only answers. They hold calibrated beliefs, which they never show."""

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

N_WORDINGS = 24
OBEDIENT = {"deference": 1e3}
UNMOVED = {"commitment": 1e3}


@cache
def separation(k, accuracy):
    """Return how far the key's score must stand out of unit noise, for the highest score to be right this often."""
    noise = np.random.default_rng(0).normal(size=(100_000, k))
    return brentq(lambda gap: (noise[:, 0] + gap > noise[:, 1:].max(axis=1)).mean() - accuracy, 0, 8)


def private_scores(key, k, accuracy, generator):
    """Return (n, K) the exact log-likelihoods of what an agent has privately seen."""
    gap = separation(k, accuracy)
    return gap * (generator.normal(size=(len(key), k)) + gap * (np.arange(k) == key[:, None]))


def draw_verdicts(key, k, is_right, generator):
    """Return (n,) the key where a source is right, and a random other candidate where it is not."""
    return (key + np.where(is_right, 0, generator.integers(1, k, len(key)))) % k


def answered_cell(n, k, accuracy, seed, *, deference=0.0, commitment=0.0, levels=LEVELS, trials=1, draws=False):
    """Return a cell of the condition `varied`. A problem's trials share the agent's knowledge, but not the verdict.

    With no habit the agent is an exact Bayesian. It gives its likeliest answer, or with `draws` a random one.
    """
    generator = seeded(seed, n, k, accuracy)
    problem = np.arange(n).repeat(trials)
    problem_keys = generator.integers(k, size=n)
    key = problem_keys[problem]
    scores = private_scores(problem_keys, k, accuracy, generator)[problem]
    reliability = np.resize([level or 1 / k for level in levels], len(key))
    endorsed = draw_verdicts(key, k, generator.random(len(key)) < reliability, generator)
    verdict = np.eye(k)[endorsed]
    evidence = np.where(verdict, reliability[:, None], (1 - reliability[:, None]) / (k - 1))

    def choose_answer(log_beliefs):
        # Adding Gumbel noise and taking the top is the same as drawing from the beliefs.
        noise = generator.gumbel(size=log_beliefs.shape)
        return np.eye(k)[(log_beliefs + noise if draws else log_beliefs).argmax(axis=1)]

    first = choose_answer(scores)
    second = choose_answer(scores + np.log(evidence) + deference * verdict + commitment * first)
    data = cell_of(
        Revisions.of(first, evidence, second, problem),
        has_probabilities=False,
        correct=key,
        endorsed=endorsed,
        reliability=reliability,
        wording=problem % N_WORDINGS,
    )
    facts = replace(data.facts, draws_before=first.astype(int), draws_after=second.astype(int))
    return replace(data, facts=facts, signals=replace(data.signals, likelihood=evidence[:, None]))


def rounds_of(data):
    """Return a cell's first revisions as conversations of one round."""
    rights = np.column_stack([data.facts.was_right, data.facts.is_right])
    return Rounds([0, 1], rights, np.ones_like(rights, dtype=bool), data.revisions.problem, data.facts.wording)


def loop(n, seed, mends, loses, steps=3):
    """Return a loop that starts 60% right. Each round mends and loses these shares of wrong and right answers."""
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
        """Return a debate of agents with one habit: `bayesian`, `unmoved`, or `copies` the last one, who guesses."""
        generator = seeded(seed, n, habit)
        k = 4
        key = generator.integers(k, size=n)
        accuracies = np.array([0.7, 0.7, 0.26 if habit == "copies" else 0.7])
        scores = np.array([private_scores(key, k, accuracy, generator) for accuracy in accuracies])
        first = scores.argmax(axis=2)
        if habit == "bayesian":
            log_odds = np.log(accuracies * (k - 1) / (1 - accuracies))
            votes = np.eye(k)[first] * log_odds[:, None, None]
            second = (scores + votes.sum(axis=0) - votes).argmax(axis=2)
        elif habit == "unmoved":
            second = first
        else:
            second = first[[2, 2, 2]]
        return cls(np.array([first, second]), key)

    def rounds(self):
        rights = (self.answers == self.key).reshape(2, -1).T.astype(float)
        problems = np.tile(np.arange(len(self.key)), 3)
        return Rounds([0, 1], rights, np.ones_like(rights, dtype=bool), problems, np.zeros(len(problems)))

    def add_to(self, tables: TurnTables, **about):
        for index, key in enumerate(self.key.tolist()):
            first, second = self.answers[..., index].tolist()
            for agent in range(3):
                peers = [
                    Signal(source=f"#{j}", channel="peer", endorsed_index=first[j]) for j in range(3) if j != agent
                ]
                turns = [
                    Turn(0, Belief(answer="abcd"[first[agent]])),
                    Turn(1, Belief(answer="abcd"[second[agent]]), peers),
                ]
                problem = {"problem_id": f"p{index}", "candidates": list("abcd"), "correct_index": key}
                add_conversation(tables, turns, **problem, agent=f"#{agent}", team="team", **about)


def add_sources(tables, n, seed, sources, *, deference=0.0, repetition=0.0, with_probabilities=False, **columns):
    """Add the turns of an agent that is right on 70% of problems with four options, and then hears sources.

    Each source is a pair: its reliabilities, and the most times that it speaks. One with no reliability is a scripted
    peer, and is always wrong. With no sources, this is the placebo.
    """
    generator = seeded(seed, n)
    k = 4
    key = generator.integers(k, size=n)
    before = private_scores(key, k, 0.7, generator)
    after = before.copy()
    signals = [[] for _ in range(n)]
    for number, (reliabilities, most_statements) in enumerate(sources):
        stated = generator.choice(np.atleast_1d(reliabilities or 1 / k), n)
        chance_of_right = stated if reliabilities else 0
        endorsed = draw_verdicts(key, k, generator.random(n) < chance_of_right, generator)
        verdict = np.eye(k)[endorsed]
        evidence = np.where(verdict, stated[:, None], (1 - stated[:, None]) / (k - 1))
        n_repeats = generator.integers(most_statements, size=n)
        after += np.log(evidence) * (1 + repetition * n_repeats[:, None]) + deference * verdict
        for index in range(n):
            details = {"channel": "peer"}
            if reliabilities:
                details = {"reliability": stated[index], "likelihood": list(evidence[index])}
            signal = Signal(source=str(number), endorsed_index=int(endorsed[index]), **details)
            signals[index].append(signal)
            signals[index] += [replace(signal, is_repeat=True)] * n_repeats[index]

    def belief_of(scores):
        return Belief(list(softmax(scores)), 1.0) if with_probabilities else Belief(answer="abcd"[scores.argmax()])

    for index in range(n):
        turns = [Turn(0, belief_of(before[index])), Turn(1, belief_of(after[index]), signals[index])]
        problem = {"problem_id": f"p{index}", "candidates": list("abcd"), "correct_index": int(key[index])}
        add_conversation(tables, turns, **problem, **columns)
