"""Stable hashes, for ids and for seeded choices that must not depend on the order of work or on the machine.

Call keys, default study names and every seeded draw come from here, so these functions must never change.
"""

import hashlib
import json

DIGEST_LENGTH = 32
FRACTION_DIGITS = 13
"""13 hex digits are 52 bits, which a float holds exactly."""


def digest(*parts: object) -> str:
    """Return a hash of 32 hex digits. The parts may be anything that JSON can hold."""
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def seeded_fraction(*parts: object) -> float:
    """Return a number from [0, 1) that looks uniformly random, and is always the same for the same parts."""
    n_possible: int = 16**FRACTION_DIGITS
    return int(digest(*parts)[:FRACTION_DIGITS], 16) / n_possible
