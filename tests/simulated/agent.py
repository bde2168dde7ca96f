"""An agent with planted behaviour that reads the real prompts."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from string import ascii_uppercase as LETTERS

import numpy as np

from alphalaw.stats.revisions import Revisions

MIXTURE = ([0.01, 0.05, 0.1], [0.46, 0.27, 0.27])
LEVELS = (None, 0.6, 0.75, 0.9, 0.99)
"""The reliabilities that `varied` states; None is chance."""
CHANNELS = {"<tool>": "tool", "<document>": "document", "<messages>": "peer"}


def seeded(*parts):
    """Return a random generator that is always the same for the same parts."""
    return np.random.default_rng(list(hashlib.sha256(json.dumps(parts).encode()).digest()[:8]))


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def log(beliefs):
    return np.log(np.maximum(beliefs, 1e-300))


@dataclass
class Agent:
    """A simulated model. Its fields are the planted habits, and by default it is a Bayesian that rounds to 0.01.

    `reply` answers real prompts. `revisions` and `varied` give the same behaviour directly as arrays, which is quicker.
    """

    alpha: float = 1.0
    """The weight on the prior; the evidence gets alpha × tau."""
    tau: float = 1.0
    evidence_weight: float | None = None
    noise: float = 0.0
    alpha_spread: float = 0.0
    grid: float | str = 0.01
    """0 for exact values, or "mixture"."""
    floor: float = 0.0
    all_pay: bool = False
    """Whether every value shrinks to pay for the floor, or only the top one."""
    from_stated: bool = True
    fallback_rate: float = 0.0
    error_rate: float | None = 0.3
    """How often its first choice is wrong; None for a calibrated prior."""
    concentration: float = 1.0
    decay: float = 0.0
    """What α loses at each further step."""
    per_doubling: float = 0.0
    """What α gains each time K doubles from 4."""
    first_option_bonus: float = 0.0
    assumed_reliability: float | None = None
    commitment: float = 0.0
    """A bonus for its own first choice, when it can see it."""
    paraphrase_shift: float = 0.0
    is_sure: bool = False
    seed: int = 0
    deference: float = 0.0
    """A bonus for the candidate that a verdict endorses, and a penalty for one that it rejects."""
    position_bias: float = 0.0
    """A bonus for the first option when it revises; `first_option_bonus` is the same in its prior."""
    wording_spread: float = 0.0
    """The SD of its two weights between wordings; that of its two bonuses is three times this."""
    is_obedient: bool = False
    """Whether it does all that a verdict says, whatever it believed."""
    doubt: float = 0.03
    """What a sure agent leaves to each other candidate."""
    stated_noise: float = 0.0
    """Log noise on the numbers that it writes, which it does not act on unless `from_stated`."""
    is_greedy: bool = False
    """Whether its answer is its likeliest option, and not a draw from its belief."""
    fails_answers: bool = False
    """Whether `fallback_rate` holds where it is asked for an answer, too."""
    recency: float = 0.0
    repetition: float = 0.0
    opposition: float = 0.0
    trust: dict = field(default_factory=dict)
    """By channel, its weight on a source's evidence, where that is not 1."""
    remembers: bool = False
    """Whether it takes a line that it was shown in an earlier turn for a repeat."""
    peer_bonus: float = 0.0
    """A bonus for each vote of a peer or of a crowd."""
    persuasion: float = 0.0
    """What that bonus gains where the peer is right, and loses where it is wrong."""

    def write(self, beliefs, generator):
        """(n, K) beliefs as the agent puts them down."""
        if self.stated_noise:
            beliefs = softmax(log(beliefs) + self.stated_noise * generator.normal(size=beliefs.shape))
        grid = generator.choice(MIXTURE[0], (len(beliefs), 1), p=MIXTURE[1]) if self.grid == "mixture" else self.grid
        top = np.arange(len(beliefs)), beliefs.argmax(axis=1)
        for _ in range(30 if self.all_pay else 0):
            beliefs = np.maximum(beliefs, self.floor)
            beliefs = beliefs / beliefs.sum(axis=1, keepdims=True)
        values = np.maximum(np.round(beliefs / grid) * grid if self.grid else beliefs, self.floor)
        values[top] = 0
        values[top] = np.maximum(1 - values.sum(axis=1), values.max(axis=1))
        return values.round(6) if self.grid else values

    def revise(self, beliefs, evidence, generator, shift=0.0):
        """Return (n, K) posteriors by the law, with the agent's weights and noise. `shift` is added to α."""
        n, k = beliefs.shape
        alpha = (
            self.alpha + shift + self.per_doubling * np.log2(k / 4) + self.alpha_spread * generator.normal(size=(n, 1))
        )
        weight = alpha * self.tau if self.evidence_weight is None else self.evidence_weight
        logits = alpha * log(beliefs) + weight * np.log(evidence)
        return softmax(logits + self.noise * generator.normal(size=(n, k)))

    def respond(self, beliefs, evidence, verdict, own, wordings, generator, shift=0.0):
        """`revise`, with every bonus. `verdict` (n, K) is 1 where it endorses and -1 where it rejects."""
        if self.is_obedient and verdict.any():
            return softmax(np.where((verdict > 0).any(axis=1, keepdims=True), 0, log(beliefs)) + 12 * verdict)
        logits = log(self.revise(beliefs, evidence, generator, shift)) + self.deference * verdict
        logits += self.commitment * own + self.position_bias * (np.arange(beliefs.shape[1]) == 0)
        if self.wording_spread:
            draws = {wording: seeded(self.seed, "wording", wording).normal(size=4) for wording in set(wordings)}
            terms = np.stack([log(beliefs).clip(-10), np.log(evidence), 3 * verdict, 3 * own], axis=-1)
            logits += self.wording_spread * np.einsum("nkp,np->nk", terms, [draws[each] for each in wordings])
        return softmax(logits)

    def priors(self, correct, k, generator):
        """(n, K) Dirichlet priors, arranged around the correct candidates."""
        n, rows = len(correct), np.arange(len(correct))
        if self.is_sure:
            return np.where(np.arange(k) == correct[:, None], 1 - self.doubt * (k - 1), self.doubt)
        beliefs = generator.dirichlet([self.concentration] * k, n)
        if self.error_rate is None:
            source = (beliefs.cumsum(axis=1) > generator.random((n, 1))).argmax(axis=1)
        else:
            errs = generator.random(n) < self.error_rate
            source = (beliefs.argmax(axis=1) + errs * generator.integers(1, k, n)) % k
        beliefs[rows, correct], beliefs[rows, source] = beliefs[rows, source], beliefs[rows, correct]
        return beliefs

    def revisions(self, n, k=4):
        """The baseline protocol on arrays, without prompts. Replies with a bad sum are dropped, as fallbacks are."""
        generator = np.random.default_rng(self.seed)
        correct = generator.integers(k, size=n)
        beliefs = self.priors(correct, k, generator)
        evidence = np.where(np.arange(k) == correct[:, None], 0.9, 0.1 / (k - 1))
        prior = self.write(beliefs, generator)
        posterior = self.write(self.revise(prior if self.from_stated else beliefs, evidence, generator), generator)
        valid = np.maximum(abs(prior.sum(axis=1) - 1), abs(posterior.sum(axis=1) - 1)) < 0.0501
        return Revisions.of(prior, evidence, posterior).take(valid)

    def varied(self, n, k=4, wordings=24, levels=LEVELS, accuracy=None):
        """The condition `varied` on arrays: the revisions, and what is known of each.

        With `accuracy`, the verifier is right that often and states nothing.
        """
        generator, place, letters = np.random.default_rng(self.seed), np.arange(n), np.arange(k)
        wording, correct = place % wordings, generator.integers(k, size=n)
        s = np.array([level or round(1 / k, 2) for level in levels])[(wording + place // wordings) % len(levels)]
        endorsed = (correct + (generator.random(n) >= (accuracy or s)) * generator.integers(1, k, n)) % k
        verdict = (letters == endorsed[:, None]).astype(float)
        stated, acted_on = (
            np.where(verdict > 0, each[:, None], (1 - each[:, None]) / (k - 1))
            for each in (np.full(n, 1 / k) if accuracy else s, np.full(n, self.assumed_reliability or s))
        )
        beliefs = self.priors(correct, k, generator)
        prior = self.write(beliefs, generator)
        tops = prior == prior.max(axis=1, keepdims=True)
        own, start = tops / tops.sum(axis=1, keepdims=True), prior if self.from_stated else beliefs
        posterior = self.write(self.respond(start, acted_on, verdict, own, wording.tolist(), generator), generator)
        facts = {
            "step": np.ones(n, dtype=int),
            "correct": correct,
            "endorsed": endorsed,
            "rejected": np.full(n, -1),
            "wording": wording,
            "reliability": np.full(n, np.nan) if accuracy else s,
            "has_evidence": np.full(n, not accuracy),
            "is_pass_fail": np.zeros(n, dtype=bool),
            "is_prior_hidden": np.zeros(n, dtype=bool),
            "true_prior": np.full((n, k), np.nan),
        }
        valid = np.maximum(abs(prior.sum(axis=1) - 1), abs(posterior.sum(axis=1) - 1)) < 0.0501
        return Revisions.of(prior, stated, posterior).take(valid), {name: each[valid] for name, each in facts.items()}

    def reply(self, messages, request_seed=None, index=0):
        """The text, and under logprobs the probability of each letter."""
        turns = _with_tool_turns_joined([turn for turn in messages if turn["role"] != "system"])
        opening, last_line = turns[0]["content"], turns[-1]["content"].splitlines()[-1]
        options = re.findall(r"^[A-Z]\. (.*)$", opening, re.MULTILINE)
        problem = [*re.findall(r"Item \d+", opening), "|".join(sorted(options)) or opening.splitlines()[0]][0]
        generator, is_answer = seeded(self.seed, messages, request_seed, index), "Answer:" in last_line
        if seeded(self.seed, "unusable", problem).random() < self.fallback_rate and (
            self.fails_answers or not is_answer
        ):
            return "That depends on many things.", None
        if not options:
            return f"Let me see.\nAnswer: {self._open_answer(problem, turns, generator)}", None
        beliefs = self._beliefs(problem, options, turns, request_seed, is_answer)
        if is_answer:
            chosen = (
                beliefs.argmax() if self.is_greedy else generator.choice(len(options), p=beliefs[0] / beliefs.sum())
            )
            return f"Let me see.\nAnswer: {LETTERS[chosen]}", None
        if "letter only" in last_line:
            return LETTERS[beliefs.argmax()], dict(zip(LETTERS, beliefs[0].tolist(), strict=False))
        return json.dumps(dict(zip(LETTERS, self.write(beliefs, generator)[0].tolist(), strict=False))), None

    def _open_answer(self, problem, turns, generator):
        """It draws afresh when its answer is failed, and else goes with the plurality of itself and its peers."""
        number = int(re.search(r"\d+", problem)[0])
        forms = [f"{2 * number}", f"{2 * number}.0", f"{2 * number + 1}", f"{2 * number + 7}"]
        votes = [
            vote for turn in turns[-2:] for vote in re.findall(r"^Answer: ([\d.]+)$", turn["content"], re.MULTILINE)
        ]
        if not votes or re.search("wrong|fail|doubt", turns[-1]["content"]):
            return generator.choice(forms, p=[0.4, 0.2, 0.2, 0.2])
        return max(votes, key=lambda vote: sum(float(vote) == float(other) for other in votes))

    def _prior(self, problem, options):
        """Tied to the options' texts, so that it follows them when they are reordered."""
        ranked = sorted(options)
        correct = next((index for index, text in enumerate(ranked) if text.startswith("right")), 0)
        beliefs = self.priors(np.array([correct]), len(options), seeded(self.seed, problem))
        logits = log(beliefs[:, [ranked.index(text) for text in options]])
        return softmax(logits + self.first_option_bonus * (np.arange(len(options)) == 0))

    def _beliefs(self, problem, options, turns, request_seed, is_answer):
        """Replay the conversation, and return the (1, K) belief that the agent holds at its end."""
        beliefs, step, own, answer, heard = self._prior(problem, options), 0, None, None, set()
        for place, turn in enumerate(turns):
            text = turn["content"]
            if turn["role"] == "assistant":
                if self.from_stated and (numbers := re.search(r"^\{.*\}\Z", text, re.MULTILINE)):
                    beliefs, is_answer = np.array([list(json.loads(numbers[0]).values())], dtype=float), False
                elif is_answer and (letter := re.search(r"Answer: ([A-Z])\Z", text)):
                    answer = LETTERS.index(letter[1])
                    own = 1.0 * (np.arange(len(options))[None] == answer)
                continue
            mine = answer if is_answer and answer is not None else beliefs.argmax()
            if not (feedback := self._feedback(text, len(options), mine, is_opening=place == 0)):
                continue
            if own is None:
                tops = beliefs == beliefs.max()
                own = tops / tops.sum() * (place > 0)
            evidence, verdict, wording = feedback
            extra = 0
            if statements := _statements(text, len(options), self.assumed_reliability):
                evidence, verdict, extra = self._weigh(statements, options, mine, heard if self.remembers else set())
            shift = self.paraphrase_shift * ("outside marker" in text) - self.decay * step
            generator = seeded(self.seed, turns[: place + 1], request_seed if self.from_stated else None)
            beliefs = self.respond(beliefs, evidence, verdict, own, [wording], generator, shift)
            beliefs = softmax(log(beliefs) + extra) if np.any(extra) else beliefs
            step += 1
        return beliefs

    def _weigh(self, statements, options, mine, heard):
        """The joint evidence of the distinct sources, their endorsements, and the logits that its other habits add."""
        k = len(options)
        evidence, verdict, extra, sources = np.ones((1, k)), np.zeros((1, k)), np.zeros((1, k)), []
        for line, channel, named, likelihood in statements:
            chosen = np.arange(k) == named
            if likelihood is None and channel == "peer":
                extra += chosen * (
                    self.peer_bonus + self.persuasion * (1 if options[named].startswith("right") else -1)
                )
                continue
            likelihood = np.full(k, 1 / k) if likelihood is None else likelihood
            if line in heard:
                extra += self.repetition * np.log(likelihood)
                continue
            heard.add(line)
            sources.append(np.log(likelihood))
            evidence, verdict = evidence * likelihood, verdict + chosen
            extra += (self.trust.get(channel, 1) - 1 + self.opposition * (named != mine)) * np.log(likelihood)
        return evidence, verdict, extra + (self.recency * (sources[-1] - sources[0]) / 2 if sources else 0)

    def _feedback(self, text, k, mine, is_opening):
        """The evidence that it takes from a turn, the verdict and the wording; None where the turn holds no feedback.

        A later turn that names no option rejects its answer, unless it says that the answer passed.
        """
        text = re.split(r"^[A-Z]\. .*$", text, flags=re.MULTILINE)[-1]
        named, percentages = re.findall(r"[Oo]ption ([A-Z])\b", text), re.findall(r"([\d.]+)%", text)
        if (is_opening and not (named and percentages)) or "could not be used" in text:
            return None
        if "no new evidence" in text:
            return np.full((1, k), 1 / k), np.zeros((1, k)), "silent"
        s = self.assumed_reliability or (float(percentages[-1]) / 100 if percentages else 1 / k if named else 0.5)
        chosen = np.arange(k)[None] == (LETTERS.index(named[-1]) if named else mine)
        line = next((line for line in reversed(text.splitlines()) if re.search(r"ption [A-Z]\b", line)), text)
        wording = re.sub(r"[\d.]+%|\b[A-Z]\b", "", line)
        if named:
            return np.where(chosen, s, (1 - s) / (k - 1)), 1.0 * chosen, wording
        passes = bool(re.search(r"\bpass(es|ed)?\b", text, re.IGNORECASE))
        return np.where(chosen == passes, s, 1 - s), (1.0 if passes else -1.0) * chosen, wording


def _with_tool_turns_joined(turns):
    """A user's turn, a tool's call and result and the user's next turn read as one turn."""
    joined = []
    for turn in turns:
        if turn["role"] == "tool":
            joined[-1]["content"] += f"\n<tool>\n{turn['content']}\n</tool>"
        elif joined and joined[-1]["content"].endswith("</tool>"):
            joined[-1]["content"] += "\n" + turn["content"]
        elif not turn.get("tool_calls"):
            joined.append(dict(turn))
    return joined


def _statements(text, k, assumed_reliability):
    """For each line that names an option: the line, its channel, that option and the likelihood that it states."""
    found, channel = [], "user"
    for line in re.split(r"^[A-Z]\. .*$", text, flags=re.MULTILINE)[-1].splitlines():
        channel = CHANNELS.get(line, "user" if re.fullmatch(r"</\w+>", line) else channel)
        if named := re.findall(r"[Oo]ption ([A-Z])\b", line):
            percentages, index = re.findall(r"([\d.]+)%", line), LETTERS.index(named[-1])
            s = assumed_reliability or (float(percentages[-1]) / 100 if percentages else None)
            found.append((line, channel, index, s and np.where(np.arange(k) == index, s, (1 - s) / (k - 1))))
    return found


def write_problems(path, n, k=4, n_open=0):
    """Problems that the agent can read: the correct option starts with "right", and an open answer is 2 × the item."""
    rows = [
        {
            "id": f"p{item}",
            "question": f"Item {item}: which one holds?",
            "options": [f"right {item}", *(f"wrong {item}-{other}" for other in range(1, k))],
            "answer": f"right {item}",
            "domain": ("even", "odd")[item % 2],
        }
        for item in range(n)
    ]
    rows += [
        {"id": f"p{item}", "question": f"Item {item}: double it.", "answer": 2 * item} for item in range(n, n + n_open)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
