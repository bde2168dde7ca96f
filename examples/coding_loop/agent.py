"""A small repair agent that needs no key. Put your own in its place: messages in, text out.

It swaps one operator or name at a time, and offers the first swap that passes the tests it has seen fail.
It never offers a rejected patch again, so it trusts every failure.
"""

import re
from collections.abc import Iterator
from typing import Any

ALIKE = [("+", "-", "*", "//", "%"), ("<", "<=", ">", ">=", "==", "!="), ("min", "max", "sum", "len"), ("and", "or")]
BLOCK = re.compile(r"```python\n(.*?)\n```", re.DOTALL)


def patches(code: str) -> Iterator[str]:
    for token in re.finditer(r"\w+|[-+*/%<>=!]+", code):
        for others in (group for group in ALIKE if token[0] in group):
            yield from (code[: token.start()] + other + code[token.end() :] for other in others if other != token[0])


def passes(code: str, tests: list[str]) -> bool:
    try:
        exec("\n".join([code, *tests]), {})
    except Exception:
        return False
    return True


def respond(messages: list[dict[str, Any]]) -> str:
    if "All tests pass" in messages[-1]["content"]:
        return str(messages[-2]["content"])
    conversation = "\n".join(turn["content"] for turn in messages)
    buggy, *offered = BLOCK.findall(conversation)
    tests = re.findall(r"^assert .*", conversation, re.MULTILINE)
    patch = next((each for each in patches(buggy) if each not in offered and passes(each, tests)), buggy)
    return f"Answer:\n```python\n{patch}\n```"
