"""Planted listeners to several sources and to each other, made on arrays, as the tables that a run would give."""

from dataclasses import dataclass, field

import numpy as np

from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.agent import Agent, log, seeded, softmax
from simulated.cells import Tables, add_conversation

CHANNELS = ("user", "tool", "document", "peer")
TWO = {"lab": {"reliability": [0.6, 0.75, 0.9]}, "blog": {"reliability": [0.6, 0.75, 0.9], "repeats": [1, 2, 3]}}
FOUR_CHANNELS = {"source": {"reliability": [0.75], "channel": CHANNELS}}
ASSUMED = {"user": 0.75, "tool": 0.9, "document": 0.65, "peer": 0.55}
BONUSES = {"a": 0.0, "b": 0.5, "c": 1.5}
SPREADS = {
    "Dirichlet 0.3": lambda generator, shape: log(generator.gamma(0.3, size=shape)),
    "Dirichlet 1": lambda generator, shape: log(generator.gamma(1, size=shape)),
    "normal 0.5": lambda generator, shape: generator.normal(0, 0.5, shape),
    "normal 1.5": lambda generator, shape: generator.normal(0, 1.5, shape),
    "normal 3": lambda generator, shape: generator.normal(0, 3, shape),
    "sure or unsure": lambda generator, shape: generator.normal(0, generator.choice([0.5, 4], (shape[0], 1)), shape),
    "sure": lambda generator, shape: generator.normal(0, 100, shape),
}
"""Log-weights of priors."""


@dataclass
class Listener:
    """By default an exact Bayesian, who takes no notice of peers."""

    prior: float = 1.0
    evidence: float = 1.0
    deference: float = 0.0
    commitment: float = 0.0
    peers: float = 0.0
    recency: float = 0.0
    repetition: float = 0.0
    opposition: float = 0.0
    assumes: dict = field(default_factory=dict)
    """The reliability that it acts on for a channel, whatever is stated."""
    noise: float = 0.0
    draws: int = 0
    """It gives answers alone, with this many at the first step and half as many later; with 0, probabilities."""
    spread: str = "Dirichlet 1"

    def turns(self, step, beliefs, generator, draws=None):
        """What it goes on from, (n, K) 1 on its answer, and each problem's turn as keyword arguments."""
        k = beliefs.shape[1]
        if not self.draws:
            written = Agent().write(beliefs, generator)
            tops = written == written.max(axis=1, keepdims=True)
            turns = [{"belief": Belief(list(row / row.sum()), row.sum())} for row in written]
            return written, tops / tops.sum(axis=1, keepdims=True), turns
        drawn = sampled(beliefs, generator, draws or (self.draws if step == 0 else -(-self.draws // 2)))
        texts = [list(map(str, row)) for row in drawn.tolist()]
        turns = [{"belief": Belief(answer=row[0]), "draws": row if len(row) > 1 else None} for row in texts]
        return beliefs, np.eye(k)[drawn[:, 0]], turns


def sampled(beliefs, generator, count=1):
    return (beliefs.cumsum(axis=1)[:, None] < generator.random((len(beliefs), count, 1))).sum(axis=2)


def likelihoods(endorsed, reliability, k):
    return np.where(np.arange(k) == endorsed[:, None], reliability[:, None], (1 - reliability[:, None]) / (k - 1))


def hears(listener, n, k=4, *, sources, seed=0, shuffled=True, restates=False, tables=None, **about):
    """`sources` gives each name its lists of reliabilities, repeats and channels, from which each problem draws.

    With `restates`, a second step says the same again.
    """
    generator, tables, rows = seeded(seed, "hears"), tables or TurnTables(), np.arange(n)
    beliefs = softmax(SPREADS[listener.spread](generator, (n, k)))
    key = sampled(beliefs, generator)[:, 0]
    beliefs, own, first = listener.turns(0, beliefs, generator)
    said = []
    for name, design in sources.items():
        design = {"repeats": [1], "channel": ["user"]} | design
        stated, repeats, channel = (generator.choice(design[of], n) for of in ("reliability", "repeats", "channel"))
        endorsed = (key + (generator.random(n) >= stated) * generator.integers(1, k, n)) % k
        acted_on = np.array([listener.assumes.get(each, s) for each, s in zip(channel, stated, strict=True)])
        said.append((np.full(n, name), endorsed, stated, repeats, channel, acted_on))
    order = np.argsort(generator.random((len(said), n)) * shuffled, axis=0, kind="stable")
    names, endorsed, stated, repeats, channel, acted_on = (
        np.array(each)[order, rows] for each in zip(*said, strict=True)
    )
    logs = np.array([np.log(likelihoods(*each, k)) for each in zip(endorsed, acted_on, strict=True)])
    weights = (
        listener.evidence + listener.repetition * (repeats - 1) + listener.opposition * (endorsed != own.argmax(1))
    )
    pull = (weights[..., None] * logs + listener.deference * np.eye(k)[endorsed]).sum(axis=0)
    pulls = [pull + listener.recency * (logs[-1] - logs[0]) / 2]
    pulls += [listener.repetition * (repeats[..., None] * logs).sum(axis=0)] * restates
    steps = [first]
    for step, pull in enumerate(pulls, 1):
        logits = listener.prior * log(beliefs) + listener.commitment * own + pull
        noise = listener.noise * generator.normal(size=(n, k))
        beliefs, own, turns = listener.turns(step, softmax(logits + noise), generator)
        steps.append(turns)
    shown = np.array([likelihoods(*each, k) for each in zip(endorsed, stated, strict=True)])
    for at in rows:
        turns = [Turn(0, **first[at])]
        for step in range(1, len(steps)):
            signals = [
                Signal(
                    source=str(names[place, at]),
                    channel=str(channel[place, at]),
                    endorsed_index=int(endorsed[place, at]),
                    reliability=float(stated[place, at]),
                    likelihood=shown[place, at].tolist(),
                    is_repeat=time > 0 or step > 1,
                )
                for place in range(len(said))
                for time in range(repeats[place, at])
            ]
            turns.append(Turn(step, signals=signals, **steps[step][at]))
        add_conversation(tables, turns, **problem(at, k, key, listener) | about)
    return tables


def first_steps(tables):
    """By model, from tables that hold one condition."""
    data = Tables(tables).data
    return {cell.model: data.first_step(cell) for cell in data.cells}


def problem(at, k, key, listener):
    about = {"problem_id": f"p{at}", "candidates": list(map(str, range(k))), "correct_index": int(key[at])}
    return about | {"elicitation": "answer" if listener.draws else "stated"}


def debate(agents, n, k=4, *, steps=1, seed=0, skill=1.0, shows="answers", toward_key=0.0, tables=None, **about):
    """Each agent has a noisy view of the key of its own, so the best weight on each is known to be 1.

    `shows` is answers, probabilities (with the answers) or nothing. `toward_key` is what each round's arguments add to
    the key, in log-odds. A first answer costs 1, and a later one 2.
    """
    generator, tables = seeded(seed, "debate"), tables or TurnTables()
    key = generator.integers(k, size=n)
    truth, history = np.eye(k)[key], {name: [] for name in agents}
    beliefs = {name: softmax(skill * (skill * truth + generator.normal(size=(n, k)))) for name in agents}
    for step in range(steps + 1):
        states = {
            name: agent.turns(step, beliefs[name], generator, 1 if step else None) for name, agent in agents.items()
        }
        for name, agent in agents.items():
            history[name].append(states[name])
            held, own, _ = states[name]
            logits = agent.prior * log(held) + agent.commitment * own + toward_key * truth
            for theirs, answer, _ in (states[peer] for peer in agents if peer != name and shows != "nothing"):
                logits += agent.deference * np.eye(k)[answer.argmax(axis=1)]
                logits += agent.peers * np.log(np.maximum(theirs, 0.005)) / (len(agents) - 1)
            beliefs[name] = softmax(logits + agent.noise * generator.normal(size=(n, k)))

    def told(peer, step, at):
        theirs, answer, _ = history[peer][step - 1]
        likelihood = theirs[at].tolist() if shows == "probabilities" else None
        return Signal(source=peer, channel="peer", endorsed_index=int(answer[at].argmax()), likelihood=likelihood)

    for name, agent in agents.items():
        peers = [peer for peer in agents if peer != name and shows != "nothing"]
        for at in range(n):
            turns = []
            for step, (*_, each) in enumerate(history[name]):
                draws = each[at].get("draws")
                extras = {
                    "cost_usd": 2 if step else len(draws or "."),
                    "signals": [told(p, step, at) for p in peers if step],
                }
                turns.append(
                    Turn(step, **each[at], **extras, draws_correct=draws and [d == str(key[at]) for d in draws])
                )
            add_conversation(tables, turns, **problem(at, k, key, agent) | {"model": name, "team": "team"} | about)
    return tables
