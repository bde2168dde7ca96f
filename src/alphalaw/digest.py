"""Stable hashes, for ids and for seeded choices that must not depend on order or on the machine."""

import hashlib
import json


def digest(*parts: object) -> str:
    """32 hex digits that follow from JSON-serialisable parts."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seeded_fraction(*parts: object) -> float:
    """A draw from [0, 1) seeded by the parts."""
    return int(digest(*parts)[:13], 16) / 16**13
