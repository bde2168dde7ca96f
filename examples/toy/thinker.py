"""A simulated model that reasons about the sums in sums.csv, for the manual. It needs no API key.

Each sentence of its reasoning is a rough estimate that points to one option. Its habits are planted, so you can check
what alphalaw reports against this code:

- It digs in. After each estimate it multiplies all its log-odds by 1.15, where a Bayesian would leave them.
- The longer it has reasoned, the less it listens. After all ten estimates a source gets half its proper weight.
"""

import json
import math
import random
import re
from typing import Any

Messages = list[dict[str, Any]]

N_ESTIMATES = 10
ESTIMATE_RELIABILITY = 0.45
DIGGING_IN = 1.15


def thinker(messages: Messages) -> str:
    """Reason if asked to, and otherwise give the belief that the conversation so far leads to."""
    conversation = "\n".join(message["content"] for message in messages)
    first, second = map(int, re.findall(r"What is (\d+) \+ (\d+)", conversation)[0])
    options = dict(re.findall(r"^([A-D])\. (\d+)$", conversation, re.MULTILINE))
    estimates = re.findall(rf"{first} \+ {second} looks like (\d+)\.", conversation)
    request = messages[-1]["content"]
    if "step by step" in request:
        return reason(first, second, list(options.values()), n_done=len(estimates))

    log_odds = dict.fromkeys(options, 0.0)
    for estimate in estimates:
        for letter, option in options.items():
            support = log_likelihood_ratio(ESTIMATE_RELIABILITY) if option == estimate else 0
            log_odds[letter] = DIGGING_IN * (log_odds[letter] + support)

    endorsed = re.search(r"option ([A-D])\b", request)
    percentage = re.search(r"([\d.]+)%", request)
    if endorsed and percentage:
        weight = 1 - 0.5 * len(estimates) / N_ESTIMATES
        log_odds[endorsed[1]] += weight * log_likelihood_ratio(float(percentage[1]) / 100)

    total = sum(math.exp(value) for value in log_odds.values())
    return json.dumps({letter: round(math.exp(value) / total, 4) for letter, value in log_odds.items()})


def reason(first: int, second: int, options: list[str], n_done: int) -> str:
    """Return the estimates that are still to be made. They depend only on the sum and on how many are done."""
    generator = random.Random(f"{first} {second} {n_done}")
    right = str(first + second)
    wrong = sorted(option for option in options if option != right)
    sentences = []
    for number in range(n_done, N_ESTIMATES):
        estimate = right if generator.random() < ESTIMATE_RELIABILITY else generator.choice(wrong)
        sentences.append(f"On try {number + 1}, {first} + {second} looks like {estimate}.")
    return " ".join(sentences)


def log_likelihood_ratio(reliability: float) -> float:
    """Return the log-odds that a source with this reliability adds to the one option of four that it names."""
    return math.log(reliability / ((1 - reliability) / 3))
