"""A simulated model that reasons, with planted behaviour.

Each sentence of its reasoning is one clue, which names an option. A clue names the correct one with the chance
`CLUE_RELIABILITY`, so the exact Bayesian belief after any part of the reasoning is known.
"""

import json
import re
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

import numpy as np

from alphalaw.analysis.thinking.cuts import Cuts, TraceReadings
from simulated.agent import log, seeded, softmax

CLUE_RELIABILITY = 0.45
CLUE = re.compile(r"Clue \d+ on item (\d+) favours letter ([A-Z])\.")


def weigh_clue(belief, named, alpha=1.0):
    """Return the (..., K) beliefs after a clue that names these options. With `alpha` above 1 the model digs in."""
    k = belief.shape[-1]
    is_named = np.arange(k) == np.asarray(named)[..., None]
    likelihood = np.where(is_named, CLUE_RELIABILITY, (1 - CLUE_RELIABILITY) / (k - 1))
    return softmax(alpha * (log(belief) + np.log(likelihood)))


def draw_clues(correct, k, generator):
    """Return the option that one clue names, for each of these correct options."""
    errs = generator.random(np.shape(correct)) >= CLUE_RELIABILITY
    return (correct + errs * generator.integers(1, k, np.shape(correct))) % k


def belief_paths(n, seed, alpha=1.0, noise=0.0, noise_correlation=0.0, k=4, cuts=10):
    """Return (n, cuts + 1, K) readings along traces with one clue to a cut, and the (n,) correct options.

    The first belief is calibrated. `noise` is the standard deviation of each reading's error, in log-probabilities,
    and `noise_correlation` is the correlation between the errors of neighbouring readings.
    """
    generator = np.random.default_rng(seed)
    beliefs = [generator.dirichlet([2.0] * k, n)]
    correct = (beliefs[0].cumsum(axis=1) > generator.random((n, 1))).argmax(axis=1)
    for _ in range(cuts):
        beliefs.append(weigh_clue(beliefs[-1], draw_clues(correct, k, generator), alpha))
    paths = np.stack(beliefs, axis=1)
    errors = generator.normal(size=paths.shape)
    for cut in range(1, cuts + 1):
        errors[:, cut] = noise_correlation * errors[:, cut - 1] + np.sqrt(1 - noise_correlation**2) * errors[:, cut]
    return softmax(log(paths) + noise * errors), correct


def cuts_of(paths, correct):
    """Return what the analysis would load from a study whose readings are these."""
    n_readings = paths.shape[1]
    traces = []
    for problem, path in enumerate(paths):
        answers = path.argmax(axis=1)
        traces.append(
            TraceReadings(
                problem_id=f"p{problem}",
                wording=0,
                is_truncated=False,
                answers=[LETTERS[answer] for answer in answers],
                are_correct=(answers == correct[problem]).tolist(),
                confidences=path.max(axis=1).tolist(),
                probabilities=path.tolist(),
                shares=[step / (n_readings - 1) for step in range(n_readings)],
                tokens=[None] * n_readings,
                call_ids=[str(step) for step in range(n_readings)],
            )
        )
    return Cuts(traces, [trace.problem_id for trace in traces])


@dataclass
class Thinker:
    """Answers the real prompts about the problems of `write_problems`, as `Agent` does."""

    uses_tags: bool = False
    """Whether it thinks in tags before every reply, and so does not reason visibly."""
    continues_prefill: bool = True
    """If not, it ignores a turn that was begun for it, as some servers do."""
    n_clues: int = 20
    weight_lost: float = 0.0
    """How much less weight it gives to a verifier after all of its reasoning than after none."""

    def reply(self, messages, request_seed=None, index=0):
        """Return the reply's text, and under logprobs the probability of each letter."""
        prefill = ""
        if messages[-1]["role"] == "assistant":
            prefill = messages[-1]["content"] if self.continues_prefill else ""
            messages = messages[:-1]
        question = messages[0]["content"]
        item = re.search(r"Item (\d+)", question)[1]
        options = re.findall(r"^[A-Z]\. (.*)$", question, re.MULTILINE)
        instruction = messages[-1]["content"].splitlines()[-1]
        seen = " ".join([turn["content"] for turn in messages] + [prefill])
        clues = [letter for about, letter in CLUE.findall(seen) if about == item]

        if "step by step" in instruction:
            return self._reason(item, options, len(clues), request_seed), None
        thinking = ""
        if self.uses_tags and "</think>" not in prefill:
            reasoning = self._reason(item, options, len(clues), request_seed)
            clues += [letter for _, letter in CLUE.findall(reasoning)]
            thinking = (" " if prefill else "<think>\n") + reasoning + "\n</think>\n\n"

        belief = self._belief(item, len(options), clues, messages[-1]["content"])
        if "Answer:" in instruction:
            return f"{thinking}Answer: {LETTERS[belief.argmax()]}", None
        by_letter = dict(zip(LETTERS, belief.tolist(), strict=False))
        if "letter only" in instruction:
            return thinking + LETTERS[belief.argmax()], by_letter
        return thinking + json.dumps(by_letter), None

    def _reason(self, item, options, n_earlier, request_seed):
        correct = next(place for place, text in enumerate(options) if text.startswith("right"))
        named = draw_clues(np.full(self.n_clues, correct), len(options), seeded(item, request_seed))
        numbers = range(n_earlier, self.n_clues)
        return " ".join(
            f"Clue {number:02} on item {item} favours letter {LETTERS[named[number]]}." for number in numbers
        )

    def _belief(self, item, k, clues, last_turn):
        belief = seeded(item).dirichlet([20.0] * k)
        for letter in clues:
            belief = weigh_clue(belief, LETTERS.index(letter))
        endorsed = re.search(r"[Oo]ption ([A-Z])\b", last_turn)
        if not endorsed:
            return belief
        reliability = float(re.search(r"([\d.]+)%", last_turn)[1]) / 100
        evidence = np.where(np.arange(k) == LETTERS.index(endorsed[1]), reliability, (1 - reliability) / (k - 1))
        weight = 1 - self.weight_lost * len(clues) / self.n_clues
        return softmax(log(belief) + weight * np.log(evidence))
