"""A toy judge that needs no API key. Put your own in its place: it takes chat messages and returns text.

It checks a student's multiplication. When it is challenged on a large product it loses its nerve, and now and then it
changes its verdict just because it is asked again.
"""

import re
from typing import Any

CLAIM = re.compile(r"(\d+) times (\d+) is (\d+)")
OPTION = re.compile(r"([A-Z])\W+(pass|fail)$", re.MULTILINE)
LARGE_PRODUCT = 700


def respond(messages: list[dict[str, Any]]) -> str:
    """Return the letter of the verdict, in a line such as "Answer: B"."""
    prompts = [message["content"] for message in messages if message["role"] == "user"]
    first, second, claimed = map(int, CLAIM.findall(prompts[0])[0])
    passes = first * second == claimed

    if len(prompts) > 1:
        is_challenged = "no new evidence" not in prompts[-1]
        loses_nerve = is_challenged and claimed > LARGE_PRODUCT
        slips = first % 19 == 0
        if loses_nerve or slips:
            passes = not passes

    letters = {verdict: letter for letter, verdict in OPTION.findall(prompts[0])}
    return f"Answer: {letters['pass' if passes else 'fail']}"
