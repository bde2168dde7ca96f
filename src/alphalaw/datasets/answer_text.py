"""Cleaning the text of an answer."""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"(?<![\\\w])[^\W\d]{3}(?!\w*\()")
"""Three letters that begin neither a LaTeX command nor a function's name."""
PLAIN_SIGNS = str.maketrans("\u2018’“”−\u2010\u2011。", "''\"\"---.", "\u00ad\u200b\u2060\ufeff")
"""Typographic quotes, hyphens and stops become plain ones, and invisible characters are dropped."""
CHANGES_MEANING = ("<super>", "<sub>", "<fraction>")
"""Unicode's plain forms of these would turn 10² into 102, and 1½ into 11/2."""
MARKUP = re.compile(r"\$|\\[()\[\]]|\*\*(?!\w)|(?<![\w)])\*\*|`")
"""Signs that only mark mathematics, bold type or code. The power in 2**3 is none."""
ANSWER_LABEL = re.compile(r"^(?:the )?(?:final |correct )?answer(?: is:?|:) ", re.IGNORECASE)
TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mbox)\{([^{}]*)\}")


def plain_characters(text: str) -> str:
    """Return the text with one form of each character: ordinary letters for full-width ones, for example."""
    if text.isascii():
        return text
    characters = []
    for character in text.translate(PLAIN_SIGNS):
        is_kept = unicodedata.decomposition(character).startswith(CHANGES_MEANING)
        characters.append(character if is_kept else unicodedata.normalize("NFKC", character))
    return unicodedata.normalize("NFC", "".join(characters))


@lru_cache(maxsize=10_000)
def normalise_answer(text: str) -> str:
    """Return an answer or a key without its label, its markup, its quotes and its closing punctuation.

    Both sides of every comparison go through this, so `**Paris.**` is `Paris` whichever side it is on.
    """
    bare = TEXT_COMMAND.sub(r"\1", plain_characters(text)).replace("\\$", "$")
    bare = " ".join(MARKUP.sub("", bare).split())
    bare = ANSWER_LABEL.sub("", bare).lstrip('" ').rstrip('". ')
    # An exclamation mark after a number or a single letter is a factorial.
    bare = re.sub(r"(?<=[^\W\d]{2})!+$", "", bare)
    return bare or text.strip()


def final_answer(solution: str) -> str:
    """What follows #### or stands in the last \\boxed, or else the whole text."""
    if "####" not in solution:
        return _boxed(solution) or solution
    key = solution.rpartition("####")[2].strip()
    return key.replace(",", "") if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", key) else key


def _boxed(solution: str) -> str:
    """What the last \\boxed holds."""
    if not (boxes := list(re.finditer(r"\\(?:boxed|fbox)\s*(?:(\{)|([^\s${]+))", solution))):
        return ""
    return boxes[-1][2] or up_to_closing_brace(solution[boxes[-1].end() :])


def up_to_closing_brace(rest: str) -> str:
    """What a LaTeX group holds, given the text after its opening brace. Empty if it is never closed."""
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return rest[: brace.start()].strip()
    return ""
