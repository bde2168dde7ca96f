"""Reading a belief from the token probabilities of the option letters.

The belief is read at the token where the answer stands. That is usually the first token, but a model may write "The
answer is B", or think first. So the reply's text is searched for the answer, and its offset is mapped back to a token.
"""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.reading.answer_patterns import ANSWER_MARKER, LETTER_IS_MEANT
from alphalaw.protocol.reading.doubts import is_final_answer
from alphalaw.protocol.reading.refusals import is_refusal
from alphalaw.protocol.reading.rules import rule
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import MAX_REPLY_CHARACTERS, Choice, Position
from alphalaw.study.belief import SUM_TOLERANCE, Belief

MIN_LETTER_MASS = 0.5
"""The share of a token's probability that the letters must hold together."""
LOW_MASS_FAULT = "letter mass below 0.5"
MAX_LOGPROB = 1e-3
"""A log-probability is at most 0, apart from rounding. A server that gives more is sending something else."""
MAX_LEAD_IN_TOKENS = 20
MAX_TOKEN_CHARACTERS = 40
LETTERS_THAT_ARE_WORDS = ("A", "I")
TOKENISER_SPACES = str.maketrans("▁ĠĊ", "  \n")
"""Some servers list tokens with the tokeniser's own signs for a space and a line break."""

# `rule` compiles a verbose regular expression, with examples for the tests. The imported `LETTER_IS_MEANT` checks
# the text after a letter, to tell the answer in "A because it glows" from the article in "A metal conducts".
LETTER_TOKEN = rule(
    r"""[\s▁Ġ*("']* (?P<letter>[A-Z]) [.):*"'\s]*""",
    method="fullmatch",
    matches=["B", " B", "▁B", "(B)", "B."],
    ignores=["b", "Be"],
)
LEAD_IN = rule(
    r"[\W_]* (?i: (?:the\ )? (?:correct\ |final\ )? (?:answer|option|choice) (?:\ is)? [\W_]* )?",
    method="fullmatch",
    matches=["", "**", "Option ", "The correct answer is: "],
    ignores=["Not ", "I think the answer is "],
)
"""What may stand before the letter without saying anything about which letter it is."""
OPENING_LETTER = rule(
    rf"{LEAD_IN.pattern} (?P<letter>[A-Z]) {LETTER_IS_MEANT}",
    method="match",
    matches=["B. Iron", "Option B", "A because it glows"],
    ignores=["A metal conducts", "I cannot tell", "Option A is wrong"],
)
GOES_THROUGH_OPTIONS = rule(
    r"\W* (?:Option\ )?A\b [^\w\n]* \w .*? (?: \n\W{0,4} | [Oo]ption\ ) B\b",
    re.DOTALL,
    method="match",
    matches=["A. fits\nB. does not", "Option A is soft, and option B is hard"],
    ignores=["A. It fits."],
)
"""A reply that begins with A only because it discusses each option in turn."""
LETTER_AFTER_MARKER = rule(
    rf"[\W_]{{0,20}} (?:boxed\{{|text\{{|\\)* (?i:option\ |choice\ )? \(? (?P<letter>[A-Z]) {LETTER_IS_MEANT}",
    method="match",
    matches=["**B**", r"\boxed{\text{B}}", "option (B)"],
    ignores=["Bismuth", "A or B"],
)


@dataclass(frozen=True)
class _AnswerLetter:
    """A letter that a reply gives as its answer."""

    letter: str
    """The capital letter."""
    offset: int
    """Where it stands in the reply's text."""
    marker_span: tuple[int, int]
    """Where the words that mark it as the answer start and end. Empty for the letter that opens the reply."""


def read_logprobs(choice: Choice, k: int) -> Belief:
    """Return the probabilities of the first `k` letters at the token where the answer stands, or a fault."""
    positions = choice.positions()
    has_only_thinking = choice.has_separate_thinking and not choice.text.strip()
    if has_only_thinking or not any(position.alternatives for position in positions):
        if choice.is_truncated:
            return Belief(fault="truncated")
        return Belief(fault="unparsable" if choice.text.strip() else "empty")

    tokens = [position.token.translate(TOKENISER_SPACES) for position in positions]
    token_ends = list(accumulate(len(token) for token in tokens))
    text = _text_aligned_with_tokens(choice, "".join(tokens))
    if not text.strip() and len(positions) > 1:
        return Belief(fault="truncated" if choice.is_truncated else "unparsable")

    # Thinking has been replaced by spaces, so the reply proper begins after them.
    n_leading_spaces = len(text) - len(text.lstrip(" "))
    # Leaving out the last token's end keeps the index in range if the text is all spaces.
    first_token = bisect_right(token_ends[:-1], n_leading_spaces)
    opening_belief = _belief_at_opening(positions[first_token:], k)
    likeliest_letter = opening_belief.answer_among(LETTERS)
    # A model that writes sentences may have been about to begin one with "A" or "I".
    may_be_a_word = likeliest_letter in LETTERS_THAT_ARE_WORDS and len(positions) > 1

    answer_letters = _find_answer_letters(text, k)
    if answer_letters and not _last_letter_is_final(text, answer_letters, k):
        return Belief(fault="unparsable")
    answer = _first_mention_of_last(answer_letters)
    if answer is None or answer.offset >= token_ends[-1]:
        # No listed token holds an answer, so only the opening can give a belief.
        if is_refusal(text):
            return Belief(fault="refused")
        return Belief(fault="unparsable") if may_be_a_word else opening_belief

    text_before = text[: answer.offset]
    # In "The answer is B", a likely "A" at the opening was the article, in competition with "The".
    was_probably_a_word = may_be_a_word and likeliest_letter != answer.letter and "the " in text_before.lower()
    # If only a lead-in such as "Option " precedes the answer, the belief at the opening counts, since it does not
    # depend on which lead-in was drawn. Otherwise the belief is read at the answer's own token.
    if likeliest_letter and LEAD_IN.fullmatch(text_before) and not was_probably_a_word:
        return opening_belief
    return _belief_at(positions[bisect_right(token_ends, answer.offset)], k)


def _text_aligned_with_tokens(choice: Choice, token_text: str) -> str:
    """Return the reply's text at the offsets that it has in `token_text`, with spaces in place of thinking.

    The result is empty where the listed tokens are not those of the reply.
    """
    if len(token_text) > MAX_REPLY_CHARACTERS:
        return ""
    text = without_thinking(token_text)
    content = without_thinking(choice.text).strip()
    if text.strip() and content.startswith(text.strip()):
        # Some servers list only the first tokens.
        leading_space = text[: len(text) - len(text.lstrip())]
        return leading_space + content
    if content and text.rstrip().endswith(content):
        # A server that sets the thinking apart may still list its tokens, without the mark that ends it.
        # Padding on the left puts spaces where those tokens were.
        return content.rjust(len(text.rstrip()))
    return "" if choice.has_separate_thinking and content not in text else text


def _find_answer_letters(text: str, k: int) -> list[_AnswerLetter]:
    """Return the letter that opens the reply and those that follow a marker, if they are among the first `k`."""
    start = len(text) - len(text.lstrip())
    matches = []
    if not GOES_THROUGH_OPTIONS.match(text, start):
        matches.append((OPENING_LETTER.match(text, start), (start, start)))
    for marker in ANSWER_MARKER.finditer(text):
        matches.append((LETTER_AFTER_MARKER.match(text, marker.end()), marker.span()))

    answer_letters = []
    for match, marker_span in matches:
        if match and match["letter"] in LETTERS[:k]:
            answer_letters.append(_AnswerLetter(match["letter"], match.start("letter"), marker_span))
    return answer_letters


def _last_letter_is_final(text: str, answer_letters: list[_AnswerLetter], k: int) -> bool:
    last = answer_letters[-1]
    return is_final_answer(
        text,
        last.marker_span,
        has_other_answer=any(answer.letter != last.letter for answer in answer_letters),
        other_letters=LETTERS[:k].replace(last.letter, ""),
    )


def _first_mention_of_last(answer_letters: list[_AnswerLetter]) -> _AnswerLetter | None:
    """Return the place where the final letter is first given. Later mentions only repeat a choice already made."""
    return next((answer for answer in answer_letters if answer.letter == answer_letters[-1].letter), None)


def _belief_at_opening(positions: list[Position], k: int) -> Belief:
    """Return the belief at the first token, before any letter was drawn, where the letters hold enough probability.

    Sampling may draw "Option" or "The" where a letter was likelier. The belief must not depend on that draw.
    """
    lead_in = ""
    highest_mass = 0.0
    for position in positions[:MAX_LEAD_IN_TOKENS]:
        if not LEAD_IN.fullmatch(lead_in) or _letter_index(position.token, k) is not None:
            break
        belief = _belief_at(position, k)
        if belief.fault != LOW_MASS_FAULT:
            return belief
        lead_in += position.token[:MAX_TOKEN_CHARACTERS]
        highest_mass = max(highest_mass, belief.mass or 0)
    return Belief(mass=highest_mass, fault=LOW_MASS_FAULT)


def _belief_at(position: Position, k: int) -> Belief:
    """Return the letters' probabilities at one token. All spellings of a letter, such as "B" and " B", add up."""
    # Written with `not`, so that NaN fails too.
    if any(not logprob <= MAX_LOGPROB for _, logprob in position.alternatives):
        return Belief(fault="unparsable")

    listed = [(token, math.exp(logprob)) for token, logprob in position.alternatives]
    weights = [0.0] * k
    for token, probability in listed:
        index = _letter_index(token, k)
        if index is not None:
            weights[index] += probability

    # The mass is the probability that the token is any of the letters.
    mass = math.fsum(weights)
    if mass > 1 + SUM_TOLERANCE:
        return Belief(mass=mass, fault="bad sum")
    if mass < MIN_LETTER_MASS:
        return Belief(mass=mass, fault=LOW_MASS_FAULT)
    # A letter that the server did not list is no likelier than the least likely token that it did list.
    smallest_listed = min(probability for _, probability in listed if probability > 0)
    unlisted = smallest_listed / mass if 0 in weights else None
    return Belief([weight / mass for weight in weights], mass, unlisted)


def _letter_index(token: str, k: int) -> int | None:
    """Return which of the first `k` letters a token spells, if any."""
    match = LETTER_TOKEN.fullmatch(token[:MAX_TOKEN_CHARACTERS])
    if match is None or match["letter"] not in LETTERS[:k]:
        return None
    return LETTERS.index(match["letter"])
