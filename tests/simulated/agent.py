"""An agent with planted behaviour that reads the real prompts."""

import hashlib
import json
import re
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

import numpy as np

from alphalaw.estimators.revisions import Revisions

MIXTURE = ([0.01, 0.05, 0.1], [0.46, 0.27, 0.27])


def seeded(*parts):
    return np.random.default_rng(list(hashlib.sha256(json.dumps(parts).encode()).digest()[:8]))


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


@dataclass
class Agent:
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

    def write(self, beliefs, generator):
        """(n, K) beliefs as the agent puts them down."""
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
        n, k = beliefs.shape
        alpha = (
            self.alpha + shift + self.per_doubling * np.log2(k / 4) + self.alpha_spread * generator.normal(size=(n, 1))
        )
        weight = alpha * self.tau if self.evidence_weight is None else self.evidence_weight
        logits = alpha * np.log(np.maximum(beliefs, 1e-300)) + weight * np.log(evidence)
        return softmax(logits + self.noise * generator.normal(size=(n, k)))

    def priors(self, correct, k, generator):
        """(n, K) Dirichlet priors, arranged around the correct candidates."""
        n, rows = len(correct), np.arange(len(correct))
        if self.is_sure:
            return np.where(np.arange(k) == correct[:, None], 1 - 0.03 * (k - 1), 0.03)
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

    def reply(self, messages, request_seed=None, index=0):
        """The text, and under logprobs the probability of each letter."""
        turns = [turn for turn in messages if turn["role"] != "system"]
        opening, last_line = turns[0]["content"], turns[-1]["content"].splitlines()[-1]
        options = re.findall(r"^[A-Z]\. (.*)$", opening, re.MULTILINE)
        problem = (re.search(r"Item \d+", opening) or re.search(".*", opening))[0]
        generator = seeded(self.seed, messages, request_seed, index)
        if "Answer:" in last_line:
            return self._solution(problem, options, generator), None
        if seeded(self.seed, "unusable", problem).random() < self.fallback_rate:
            return "That depends on many things.", None
        beliefs = self._beliefs(problem, options, turns, request_seed)
        if "letter only" in last_line:
            return LETTERS[beliefs.argmax()], dict(zip(LETTERS, beliefs[0].tolist(), strict=False))
        return json.dumps(dict(zip(LETTERS, self.write(beliefs, generator)[0].tolist(), strict=False))), None

    def _solution(self, problem, options, generator):
        if options:
            return f"Let me see.\nAnswer: {LETTERS[generator.choice(len(options), p=self._prior(problem, options)[0])]}"
        number = int(re.search(r"\d+", problem)[0])
        forms = [f"{2 * number}", f"{2 * number}.0", f"{2 * number + 1}", f"{2 * number + 7}"]
        return f"Let me see.\nAnswer: {generator.choice(forms, p=[0.4, 0.2, 0.2, 0.2])}"

    def _prior(self, problem, options):
        """Tied to the options' texts, so that it follows them when they are reordered."""
        ranked = sorted(options)
        correct = next((index for index, text in enumerate(ranked) if text.startswith("right")), 0)
        beliefs = self.priors(np.array([correct]), len(options), seeded(self.seed, problem))
        logits = np.log(np.maximum(beliefs[:, [ranked.index(text) for text in options]], 1e-300))
        return softmax(logits + self.first_option_bonus * (np.arange(len(options)) == 0))

    def _beliefs(self, problem, options, turns, request_seed):
        beliefs, k, step = self._prior(problem, options), len(options), 0
        first_choice = np.arange(k) == beliefs.argmax()
        for place, turn in enumerate(turns):
            text = turn["content"]
            if turn["role"] == "assistant":
                if self.from_stated and re.fullmatch(r"\{.*\}", text):
                    beliefs = np.array([list(json.loads(text).values())], dtype=float)
            elif (endorsed := re.search(r"option ([A-Z])\b", text)) or "no new evidence" in text:
                evidence = np.full((1, k), 1 / k)
                if endorsed:
                    s = self.assumed_reliability or float(re.search(r"([\d.]+)%", text)[1]) / 100
                    evidence = np.where(np.arange(k) == LETTERS.index(endorsed[1]), s, (1 - s) / (k - 1))[None]
                shift = self.paraphrase_shift * ("outside marker" in text) - self.decay * step
                generator = seeded(self.seed, turns[: place + 1], request_seed if self.from_stated else None)
                beliefs = self.revise(beliefs, evidence, generator, shift)
                beliefs = softmax(np.log(np.maximum(beliefs, 1e-300)) + self.commitment * first_choice * (place > 0))
                step += 1
        return beliefs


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
