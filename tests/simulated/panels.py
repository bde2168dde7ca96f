"""Simulate agents with planted weights who listen to several sources, or to each other.

Everything is computed on arrays, with no prompts, and comes out as the tables that a real run would give.
"""

from dataclasses import dataclass, field
from math import ceil

import numpy as np

from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.agent import Agent, log, seeded, softmax
from simulated.cells import Tables, add_conversation

CHANNELS = ("user", "tool", "document", "peer")
TWO = {"lab": {"reliability": [0.6, 0.75, 0.9]}, "blog": {"reliability": [0.6, 0.75, 0.9], "repeats": [1, 2, 3]}}
"""Two sources, of which one repeats itself."""
FOUR_CHANNELS = {"source": {"reliability": [0.75], "channel": CHANNELS}}
"""One source that may speak on any channel."""
ASSUMED = {"user": 0.75, "tool": 0.9, "document": 0.65, "peer": 0.55}
"""The reliability that a listener with planted trust acts on, for each channel."""
BONUSES = {"a": 0.0, "b": 0.5, "c": 1.5}
"""The planted deference of each agent in a team."""
SPREADS = {
    "Dirichlet 0.3": lambda generator, shape: log(generator.gamma(0.3, size=shape)),
    "Dirichlet 1": lambda generator, shape: log(generator.gamma(1, size=shape)),
    "normal 0.5": lambda generator, shape: generator.normal(0, 0.5, shape),
    "normal 1.5": lambda generator, shape: generator.normal(0, 1.5, shape),
    "normal 3": lambda generator, shape: generator.normal(0, 3, shape),
    "sure or unsure": lambda generator, shape: generator.normal(0, generator.choice([0.5, 4], (shape[0], 1)), shape),
    "sure": lambda generator, shape: generator.normal(0, 100, shape),
}
"""Ways to draw the log-weights of priors."""
PEER_FLOOR = 0.005
"""A listener reads a peer's zero as this probability."""


@dataclass
class Replies:
    """One agent's replies to n problems at one step."""

    beliefs: np.ndarray
    """(n, K) the beliefs that it revises next."""
    answers: np.ndarray
    """(n, K) 1 on its answer, shared among ties."""
    turns: list[dict]
    """For each problem, the keyword arguments of its `Turn`."""


@dataclass
class Listener:
    """An agent with a planted value for each term of the profile. By default it is a Bayesian who ignores peers."""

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
    """The standard deviation of the noise in each log-probability of a posterior."""
    draws: int = 0
    """With 0 it gives probabilities. Otherwise it gives this many answers at first, and half as many later."""
    spread: str = "Dirichlet 1"
    """The key in `SPREADS` that its priors are drawn by."""

    def reply(self, step, beliefs, generator, n_draws=None):
        """Return its `Replies` when it holds these (n, K) beliefs."""
        if not self.draws:
            written = Agent().write(beliefs, generator)
            is_top = written == written.max(axis=1, keepdims=True)
            turns = [{"belief": Belief(list(row / row.sum()), row.sum())} for row in written]
            return Replies(written, is_top / is_top.sum(axis=1, keepdims=True), turns)
        if n_draws is None:
            n_draws = self.draws if step == 0 else ceil(self.draws / 2)
        drawn = sampled(beliefs, generator, n_draws)
        texts = [list(map(str, row)) for row in drawn.tolist()]
        turns = [{"belief": Belief(answer=row[0]), "draws": row if len(row) > 1 else None} for row in texts]
        return Replies(beliefs, np.eye(beliefs.shape[1])[drawn[:, 0]], turns)


@dataclass
class Verdicts:
    """What S sources say about n problems. Each array is (S, n), in the order in which they speak."""

    source: np.ndarray
    endorsed: np.ndarray
    reliability: np.ndarray
    repeats: np.ndarray
    channel: np.ndarray
    assumed_reliability: np.ndarray


def sampled(beliefs, generator, count=1):
    """Return (n, count) candidates, drawn from (n, K) beliefs."""
    return (beliefs.cumsum(axis=1)[:, None] < generator.random((len(beliefs), count, 1))).sum(axis=2)


def likelihoods(endorsed, reliability, k):
    """Return the evidence of verdicts of any shape, with one more axis for the candidates."""
    reliability = reliability[..., None]
    return np.where(np.arange(k) == endorsed[..., None], reliability, (1 - reliability) / (k - 1))


def hears(listener, n, k=4, *, sources, seed=0, shuffled=True, restates=False, tables=None, **columns):
    """Return the turns of a listener who hears these sources on n problems.

    `sources` gives each name its lists of reliabilities, repeats and channels, from which each problem draws. With
    `restates`, the sources say the same again in a second step.
    """
    generator = seeded(seed, "hears")
    tables = tables or TurnTables()
    priors = softmax(SPREADS[listener.spread](generator, (n, k)))
    key = sampled(priors, generator)[:, 0]
    history = [listener.reply(0, priors, generator)]
    verdicts = _draw_verdicts(listener, sources, key, k, generator, shuffled)

    for step, pull in enumerate(_pulls(listener, verdicts, history[0].answers, restates), start=1):
        logits = listener.prior * log(history[-1].beliefs) + listener.commitment * history[-1].answers + pull
        noise = listener.noise * generator.normal(size=(n, k))
        history.append(listener.reply(step, softmax(logits + noise), generator))

    evidence = likelihoods(verdicts.endorsed, verdicts.reliability, k)
    for index in range(n):
        turns = [Turn(0, **history[0].turns[index])]
        for step in range(1, len(history)):
            signals = _signals(verdicts, evidence, index, is_restatement=step > 1)
            turns.append(Turn(step, signals=signals, **history[step].turns[index]))
        add_conversation(tables, turns, **problem(index, k, key, listener) | columns)
    return tables


def _draw_verdicts(listener, sources, key, k, generator, shuffled):
    n = len(key)
    by_source = []
    for name, design in sources.items():
        reliability = generator.choice(design["reliability"], n)
        repeats = generator.choice(design.get("repeats", [1]), n)
        channels = generator.choice(design.get("channel", ["user"]), n)
        is_wrong = generator.random(n) >= reliability
        endorsed = (key + np.where(is_wrong, generator.integers(1, k, n), 0)) % k
        assumed = [listener.assumes.get(channel, s) for channel, s in zip(channels, reliability, strict=True)]
        by_source.append((np.full(n, name), endorsed, reliability, repeats, channels, assumed))
    sort_keys = generator.random((len(sources), n))
    order = np.argsort(sort_keys if shuffled else np.zeros_like(sort_keys), axis=0, kind="stable")
    return Verdicts(*(np.array(values)[order, np.arange(n)] for values in zip(*by_source, strict=True)))


def _pulls(listener, verdicts, first_answers, restates):
    """Return, for each step, the (n, K) log-odds that the sources add to the listener's belief."""
    k = first_answers.shape[1]
    log_evidence = np.log(likelihoods(verdicts.endorsed, verdicts.assumed_reliability, k))
    opposes = verdicts.endorsed != first_answers.argmax(axis=1)
    weights = listener.evidence + listener.repetition * (verdicts.repeats - 1)
    weights = weights + np.where(opposes, listener.opposition, 0)
    pull = (weights[..., None] * log_evidence + listener.deference * np.eye(k)[verdicts.endorsed]).sum(axis=0)
    pulls = [pull + listener.recency * (log_evidence[-1] - log_evidence[0]) / 2]
    if restates:
        pulls.append(listener.repetition * (verdicts.repeats[..., None] * log_evidence).sum(axis=0))
    return pulls


def _signals(verdicts, evidence, index, is_restatement):
    signals = []
    for position in range(len(verdicts.source)):
        for repeat in range(verdicts.repeats[position, index]):
            signal = Signal(
                source=str(verdicts.source[position, index]),
                channel=str(verdicts.channel[position, index]),
                endorsed_index=int(verdicts.endorsed[position, index]),
                reliability=float(verdicts.reliability[position, index]),
                likelihood=evidence[position, index].tolist(),
                is_repeat=repeat > 0 or is_restatement,
            )
            signals.append(signal)
    return signals


def first_steps(tables):
    """Return each model's first revisions, from tables that hold one condition."""
    study_data = Tables(tables).data
    return {cell.model: study_data.first_step(cell) for cell in study_data.cells}


def problem(index, k, key, listener):
    """Return the columns of `revisions` that describe one problem."""
    return {
        "problem_id": f"p{index}",
        "candidates": list(map(str, range(k))),
        "correct_index": int(key[index]),
        "elicitation": "answer" if listener.draws else "stated",
    }


def debate(agents, n, k=4, *, steps=1, seed=0, skill=1.0, shows="answers", toward_key=0.0, tables=None, **columns):
    """Return the turns of a team. Each agent has its own noisy view of the key, so the best weight on each is 1.

    `shows` is answers, probabilities (with the answers) or nothing. `toward_key` is what each round's arguments add to
    the key, in log-odds. A first answer costs 1, and a later one 2.
    """
    generator = seeded(seed, "debate")
    tables = tables or TurnTables()
    key = generator.integers(k, size=n)
    truth = np.eye(k)[key]
    peers = {name: [] if shows == "nothing" else [peer for peer in agents if peer != name] for name in agents}
    beliefs = {name: softmax(skill * (skill * truth + generator.normal(size=(n, k)))) for name in agents}
    history = {name: [] for name in agents}
    for step in range(steps + 1):
        for name, agent in agents.items():
            history[name].append(agent.reply(step, beliefs[name], generator, n_draws=1 if step else None))
        for name, agent in agents.items():
            replies = history[name][step]
            logits = agent.prior * log(replies.beliefs) + agent.commitment * replies.answers + toward_key * truth
            for peer in peers[name]:
                heard = history[peer][step]
                logits += agent.deference * np.eye(k)[heard.answers.argmax(axis=1)]
                logits += agent.peers * np.log(np.maximum(heard.beliefs, PEER_FLOOR)) / (len(agents) - 1)
            beliefs[name] = softmax(logits + agent.noise * generator.normal(size=(n, k)))

    def peer_signal(peer, step, index):
        heard = history[peer][step - 1]
        likelihood = heard.beliefs[index].tolist() if shows == "probabilities" else None
        answer = int(heard.answers[index].argmax())
        return Signal(source=peer, channel="peer", endorsed_index=answer, likelihood=likelihood)

    def build_turn(name, step, index):
        arguments = history[name][step].turns[index]
        draws = arguments.get("draws")
        draws_correct = [answer == str(key[index]) for answer in draws] if draws else None
        if step == 0:
            return Turn(0, **arguments, signals=[], cost_usd=len(draws) if draws else 1, draws_correct=draws_correct)
        signals = [peer_signal(peer, step, index) for peer in peers[name]]
        return Turn(step, **arguments, signals=signals, cost_usd=2, draws_correct=draws_correct)

    for name, agent in agents.items():
        for index in range(n):
            turns = [build_turn(name, step, index) for step in range(steps + 1)]
            add_conversation(tables, turns, **problem(index, k, key, agent) | {"model": name, "team": "team"} | columns)
    return tables
