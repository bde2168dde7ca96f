"""Suggest how to read the replies of a log in which no answer was found. `notices` adds this to its warning.

Logs often mark the answer in a way of their own. If most of the unread replies share one such mark, the advice gives
the `--answer-pattern` that reads it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

GENERAL_ADVICE = (
    "If those replies do hold an answer, import the log again with --answer-pattern and a regular expression that "
    "finds it."
)
TAGGED = re.compile(r"<([A-Za-z_]{1,30})>[^<]{1,200}</\1>")
"""Such as `<verdict>B</verdict>`."""
DOUBLE_BRACKETS = re.compile(r"\[\[[^\[\]]{1,200}\]\]")
"""Such as `[[B]]`."""
LABELLED = re.compile(r"([A-Za-z][A-Za-z_ ]{0,29}(?::|=>|->|=))\s*\S.{0,40}")
"""A whole line such as `My pick: B` or `RESULT => 12`."""


def advise_on_unread_replies(replies: Sequence[str]) -> str:
    """Return a sentence on how to read these replies. It quotes no more of them than a tag or a label."""
    counts: Counter[str] = Counter()
    for reply in replies:
        counts.update(list(dict.fromkeys(_list_fitting_patterns(reply))))
    for pattern, count in counts.most_common(1):
        if 2 * count > len(replies):
            return (
                "Most of those replies seem to mark their answer in the same way. To read it, import the log again "
                f"with --answer-pattern '{pattern}'."
            )
    return GENERAL_ADVICE


def _list_fitting_patterns(reply: str) -> Iterator[str]:
    """Yield the patterns that would find a short answer in this reply.

    No pattern holds a quotation mark, so each can be pasted into a shell between single quotes.
    """
    for tag in TAGGED.findall(reply):
        yield f"<{tag}>(.*?)</{tag}>"
    if DOUBLE_BRACKETS.search(reply):
        yield r"\[\[(.*?)\]\]"
    last_line = reply.strip().rpartition("\n")[2].strip()
    labelled = LABELLED.fullmatch(last_line)
    if labelled:
        yield rf"{labelled[1]}\s*(.+)"
