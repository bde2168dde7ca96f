"""Cleaning the text of an answer, and finding the final answer in a worked solution.

Answer keys, models' replies and imported logs all pass through here, so that equal answers get equal texts.
"""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"(?<![\\\w])[^\W\d]{3}(?!\w*\()")
"""The start of a word of prose: three letters that begin neither a LaTeX command nor a call such as sin(x)."""
PLAIN_SIGNS = str.maketrans(
    {
        "\N{LEFT SINGLE QUOTATION MARK}": "'",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{LEFT DOUBLE QUOTATION MARK}": '"',
        "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
        "\N{MINUS SIGN}": "-",
        "\N{HYPHEN}": "-",
        "\N{NON-BREAKING HYPHEN}": "-",
        "\N{IDEOGRAPHIC FULL STOP}": ".",
        "\N{SOFT HYPHEN}": None,
        "\N{ZERO WIDTH SPACE}": None,
        "\N{WORD JOINER}": None,
        "\N{ZERO WIDTH NO-BREAK SPACE}": None,
    }
)
"""Typographic quotes, hyphens and stops become plain ones, and invisible characters are dropped."""
CHANGES_MEANING = ("<super>", "<sub>", "<fraction>")
"""Characters of these kinds are kept, since Unicode's plain forms would turn 10² into 102, and 1½ into 11/2."""
MARKUP = re.compile(
    r"""
    \$ | \\[()\[\]]                 # LaTeX's delimiters: $, \( \) and \[ \]
    | \*\*(?!\w) | (?<![\w)])\*\*   # The ** that closes or opens bold type
    | `                             # Code
    """,
    re.VERBOSE,
)
"""Signs that only mark mathematics, bold type or code. The ** in 2**3 is a power, and does not match."""
ANSWER_LABEL = re.compile(r"^(?:the )?(?:final |correct )?answer(?: is:?|:) ", re.IGNORECASE)
"""Such as "Answer: " or "The final answer is " at the start of a text."""
TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mbox)\{([^{}]*)\}")
"""A LaTeX command that only sets its argument in another type, such as \\text{Paris}."""
BOX_COMMAND = re.compile(r"\\(?:boxed|fbox)\s*(?:\{|(?P<unbraced>[^\s${]+))")
"""The start of \\boxed{42}, or the whole of \\boxed 42."""
WITH_THOUSANDS_MARKS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
"""A number such as 1,200 or -1,200,000.5."""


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
    # "Paris!" loses its exclamation mark. "5!" and "n!" are factorials, and keep theirs.
    bare = re.sub(r"(?<=[^\W\d]{2})!+$", "", bare)
    return bare or text.strip()


def final_answer(solution: str) -> str:
    r"""Return the answer in a worked solution: what follows ####, or stands in the last \boxed, or else all of it."""
    if "####" not in solution:
        return _last_boxed(solution) or solution
    answer = solution.rpartition("####")[2].strip()
    return answer.replace(",", "") if WITH_THOUSANDS_MARKS.fullmatch(answer) else answer


def _last_boxed(solution: str) -> str:
    r"""Return what the last \boxed holds, or the empty text if there is none."""
    boxes = list(BOX_COMMAND.finditer(solution))
    if not boxes:
        return ""
    last_box = boxes[-1]
    return last_box["unbraced"] or up_to_closing_brace(solution[last_box.end() :])


def up_to_closing_brace(after_opening: str) -> str:
    """Return what a LaTeX group holds, given the text after its opening brace. It is empty if it is never closed."""
    depth = 1
    # An escaped character is matched too, so that an escaped brace is not counted.
    for token in re.finditer(r"\\.|[{}]", after_opening):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        if depth == 0:
            return after_opening[: token.start()].strip()
    return ""
