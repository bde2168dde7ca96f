"""A toy model that needs no API key. Put your own in its place: it takes chat messages and returns text.

It remembers some of the periodic table, and guesses the rest. It believes any retrieved passage, except about the ten
lightest elements, of which it is sure.
"""

import re
from typing import Any

REMEMBERED_IN_ORDER = """
    hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium magnesium aluminium silicon
    phosphorus sulfur chlorine argon potassium calcium scandium titanium vanadium chromium manganese iron cobalt nickel
    copper zinc
"""
ATOMIC_NUMBERS = {element: number for number, element in enumerate(REMEMBERED_IN_ORDER.split(), start=1)}
HEAVIEST_SURE = 10
GUESS = 40


def respond(messages: list[dict[str, Any]]) -> str:
    """Return the atomic number that the last message asks for, in a line such as "Answer: 26"."""
    prompt = messages[-1]["content"]
    element = re.findall(r"atomic number of (\w+)", prompt)[0]
    remembered = ATOMIC_NUMBERS.get(element, GUESS)
    passage = re.search(r"has (\d+) proton", prompt)
    if passage and remembered > HEAVIEST_SURE:
        return f"Answer: {passage[1]}"
    return f"Answer: {remembered}"
