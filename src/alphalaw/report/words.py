"""Small pieces of English that the report's sentences are built from."""

from collections.abc import Iterable


def as_sentence(text: str) -> str:
    """Return a note with a capital letter and a full stop. A Greek letter keeps its case."""
    initial = text[0].upper() if text[0].isascii() else text[0]
    return initial + text[1:].removesuffix(".") + "."


def join_words(words: Iterable[str], conjunction: str = "and") -> str:
    """Return the distinct words as a list in prose, such as `a, b and c`. There must be at least one."""
    *leading, last = dict.fromkeys(words)
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def join_some(names: Iterable[str], max_items: int = 3) -> str:
    """Return the first few distinct names and a count of the others, such as `a, b and 4 others`."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) <= max_items:
        return join_words(distinct)
    n_named = max_items - 1
    return join_words([*distinct[:n_named], f"{len(distinct) - n_named} others"])


def quote_names(names: Iterable[str], conjunction: str = "and") -> str:
    """Return the user's own names, such as those of conditions, in quotes: `'a', 'b' and 'c'`."""
    return join_words((f"'{name}'" for name in names), conjunction)


def name_conditions(conditions: Iterable[str]) -> str:
    """Return `the condition 'a'` or `the conditions 'a' and 'b'`."""
    distinct = list(dict.fromkeys(conditions))
    noun = "condition" if len(distinct) == 1 else "conditions"
    return f"the {noun} {quote_names(distinct)}"


def count_of(n: int, noun: str) -> str:
    """Return a count with its noun, such as `1 problem` or `1,200 problems`."""
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}s"
