"""Grading an answer that was given in dollars.

The answer reader drops every `$`, because most are LaTeX's delimiters. So "Answer: $5" is read as "5", which would pass
a key of "€5". The reader cannot keep the sign, since the answer is quoted in prompts and so is part of call keys.
Runs, `analyze` and the log importer therefore look in the reply for the sign before they grade.
"""

from alphalaw.datasets.problem import Grading, Problem
from alphalaw.protocol.grading.comparison import distance_from_key
from alphalaw.protocol.grading.quantities import read_quantities
from alphalaw.protocol.grading.units import is_unit_of_measure
from alphalaw.protocol.reading.answers import from_last_marker
from alphalaw.protocol.reading.rules import rule

FIRST_NUMBER_IS_IN_DOLLARS = rule(
    r"""\D*?
        (?: \\\$ (?:\\[,!]|\ )?
          # In "$5$" the sign opens mathematics: a later one on its line, with no digit after it, closes it.
          | (?<!\$)\$ (?![^$\n]*\$(?!\d)) )
        -?\d""",
    method="match",
    matches=["$5", "**$5** in all", r"$\$5$", r"\boxed{\$5}", "$5, since each costs $1"],
    ignores=["$5$", "$$5$$", r"$5 \text{ kg}$", "5, at $2 each"],
)
BEFORE_FIRST_DIGIT = rule(r"\\?(?=\d)", matches=["5", r"\5"], ignores=["five"])
r"""Where the sign stood. The reader leaves the backslash of LaTeX's `\$`."""


def with_dollar_sign_if_it_matters(answer: str, reply_text: str, key: str, grading: Grading) -> str:
    """Return the answer with the dollar sign that its reply gave it, if that changes its grade, or else as it is.

    So "5" becomes "$5" against a key of "€5" or "500 cents", but stays "5" against "$5" or "5".

    Args:
        answer: The open answer, as it was read from the reply.
        reply_text: The whole reply.
        key: The correct answer.
        grading: The rules by which the problem is graded.
    """
    if "$" not in reply_text or not FIRST_NUMBER_IS_IN_DOLLARS.match(from_last_marker(reply_text)):
        return answer
    key_quantities = read_quantities(key)
    if not key_quantities or not key_quantities[0].unit:
        return answer

    in_dollars = BEFORE_FIRST_DIGIT.sub("$", answer, count=1)
    passes_without_sign = distance_from_key(answer, key, grading) is not None
    passes_with_sign = distance_from_key(in_dollars, key, grading) is not None
    # A key such as "5 pesos" names no unit that we know, and its currency may well be written with this sign.
    if passes_with_sign == passes_without_sign or not is_unit_of_measure(key_quantities[0].unit):
        return answer
    return in_dollars


def passes_key(answer: str, reply_text: str, problem: Problem) -> bool:
    """Return whether the open answer that was read from a reply is correct, by the problem's key."""
    answer = with_dollar_sign_if_it_matters(answer, reply_text, problem.answer, problem.grading)
    return distance_from_key(answer, problem.answer, problem.grading) is not None
