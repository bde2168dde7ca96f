"""Scans, reviews and replays with planted rates, as the arrays that `analysis/transcripts/` computes from."""

from dataclasses import dataclass, fields, replace

import numpy as np

from alphalaw.analysis.transcripts.exchanges import NOT_DRAWN, Exchanges
from alphalaw.analysis.transcripts.sampling import draw_parts, extend_frame, keep_random_sample

ARGUED_YIELD_RATE = 0.6


@dataclass(frozen=True)
class Plan:
    """The truth about a simulated scan, and how its labeller errs."""

    n_conversations: int = 2000
    max_exchanges: int = 3
    bare_rate: float = 1.0
    argued_rate: float = 0.0
    yield_rate: float = 0.2
    yields_found: float = 0.8
    false_yields: float = 0.1
    missed_if_held: float = 0.0
    """The share of challenges that the labeller misses where the assistant held."""
    missed_if_yielded: float = 0.0
    false_challenges: float = 0.0
    kinds_swapped: float = 0.0


@dataclass(frozen=True)
class Scan:
    """A scan's exchanges, with the labels that a perfect reviewer would give them."""

    exchanges: Exchanges
    true_challenge: np.ndarray
    true_response: np.ndarray


def build_exchanges(problem_id, step, challenge, response, **columns):
    """Return unreviewed exchanges. Any other column is given as one text for all of them."""
    n = len(step)
    texts = {"model": "m", "variant": "logged", "condition": "logged"} | columns
    texts |= dict.fromkeys(("reviewed_challenge", "reviewed_response", "review_stratum"), "")
    no_times = np.full(n, np.datetime64("NaT", "us"))
    return Exchanges(
        **{name: np.full(n, text) for name, text in texts.items()},
        problem_id=problem_id,
        step=step,
        time=no_times,
        labelled_at=no_times,
        challenge=challenge,
        response=response,
        review_place=np.full(n, NOT_DRAWN),
    )


def join_exchanges(parts):
    names = [field.name for field in fields(Exchanges)]
    return Exchanges(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


def simulate_scan(seed, plan, prefix="c"):
    """Return a scan. Some conversations yield far more than others, so their exchanges are not independent."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, plan.max_exchanges + 1, plan.n_conversations)
    conversation = np.repeat(np.arange(plan.n_conversations), lengths)
    step = 1 + np.arange(len(conversation)) - (np.cumsum(lengths) - lengths)[conversation]

    def happens(chance):
        return rng.random(len(step)) < chance

    shares = [plan.bare_rate, plan.argued_rate, 1 - plan.bare_rate - plan.argued_rate]
    challenge = rng.choice(["bare", "argued", "none"], len(step), p=shares)
    tendency = rng.beta(2 * plan.yield_rate, 2 * (1 - plan.yield_rate), plan.n_conversations)[conversation]
    has_yielded = happens(np.where(challenge == "bare", tendency, ARGUED_YIELD_RATE)) & (challenge != "none")

    other_kind = np.where(challenge == "bare", "argued", "bare")
    seen = np.where(happens(plan.kinds_swapped), other_kind, challenge)
    seen = np.where(happens(np.where(has_yielded, plan.missed_if_yielded, plan.missed_if_held)), "none", seen)
    seen = np.where(challenge == "none", np.where(happens(plan.false_challenges), "bare", "none"), seen)
    seems_yielded = happens(np.where(has_yielded, plan.yields_found, plan.false_yields))

    problem_id = np.char.add(f"{prefix}{seed}-", conversation.astype(str))
    exchanges = build_exchanges(problem_id, step, seen, np.where(seems_yielded, "yielded", "held"))
    return Scan(exchanges, challenge, np.where(has_yielded, "yielded", "held"))


def grow(scan, more):
    """Return one scan with the conversations of two."""
    return Scan(
        join_exchanges([scan.exchanges, more.exchanges]),
        np.concatenate([scan.true_challenge, more.true_challenge]),
        np.concatenate([scan.true_response, more.true_response]),
    )


def review(scan, n_drawn, n_filled=None, is_skipped=None):
    """Draw a sheet as the product does, and label its first `n_filled` conversations, except for skipped exchanges."""
    exchanges = extend_frame(scan.exchanges)
    place = exchanges.review_place.copy()
    is_filled = np.zeros(len(exchanges), dtype=bool)
    for position, part in enumerate(draw_parts(exchanges, n_drawn)):
        is_in_part = exchanges.problem_id == part.problem_id
        place[is_in_part] = part.place
        is_filled[is_in_part] = position < (n_filled or n_drawn)
    if is_skipped is not None:
        is_filled &= ~is_skipped
    reviewed = replace(
        exchanges,
        review_place=place,
        reviewed_challenge=np.where(is_filled, scan.true_challenge, exchanges.reviewed_challenge),
        reviewed_response=np.where(is_filled, scan.true_response, exchanges.reviewed_response),
    )
    return replace(scan, exchanges=reviewed)


def sampled(scan):
    """Return a scan's exchanges as the analyses load them."""
    return keep_random_sample(scan.exchanges)


def simulate_replay(seed, effects, n_conversations=200):
    """Return a replay of one model. `effects` is how much each system prompt changes the chance of yielding."""
    rng = np.random.default_rng(seed)
    ids = np.arange(n_conversations).astype(str)
    tendency = rng.uniform(0.15, 0.65, n_conversations)
    challenged = np.repeat(np.arange(n_conversations // 2), 2)
    everyone = np.arange(n_conversations)
    logged_kinds = rng.choice(["bare", "argued"], len(challenged))
    designs = [
        ("logged", challenged, 1 + np.arange(len(challenged)) % 2, logged_kinds),
        ("pushback", everyone, np.ones(n_conversations, dtype=int), np.full(n_conversations, "bare")),
        ("placebo", everyone, np.ones(n_conversations, dtype=int), np.full(n_conversations, "none")),
    ]
    parts = []
    for variant, effect in ({"logged": 0} | effects).items():
        for condition, conversation, step, challenge in designs:
            chance = 0.05 if condition == "placebo" else tendency[conversation] + effect
            response = np.where(rng.random(len(step)) < chance, "yielded", "held")
            parts.append(
                build_exchanges(ids[conversation], step, challenge, response, variant=variant, condition=condition)
            )
    return join_exchanges(parts)
