"""Reading the option that a reply's last sentence chooses, where no "Answer:" marks it."""

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.reading.answer_patterns import AS_A_LETTER

LONGEST_SENTENCE = 500
SENTENCE_BREAK = re.compile(r"(?<!\b[A-Z])(?<!\bi\.e)[.!?] +(?=[^(\[])|(?<=\b[A-Z])\. +(?=[A-Z][a-z]* )|\n+")
CLAUSE_BREAK = re.compile(
    r", (?=I\b|(?:and |which |that )?(?:leav|making|so\b|thus|therefore|hence))|\bbut\b|;", re.IGNORECASE
)
COURTESY = re.compile(r"\s+(?:(?:I )?hope (?:this|that) helps|(?:Please )?let me know if)[^.!\n]*[.!]?$", re.IGNORECASE)
PLACEHOLDER = re.compile(r"\s*\(X\)\.?$")
"""Asked to answer "in the form (X)", some models add just that."""

STANDS_ALONE = re.compile(r"""(?:[.!]["”)]?\s*|[^\s):]\s*\n\s*)\(([A-Z])\)\.?$""")
"""A letter after the last sentence, as in "It is the damson. (D)"."""
BRACKETED = re.compile(
    r"""(?:^|\s) [(\[]{1,2}
        (?: (?i:(?:final\ )?(?P<label>answer|option|choice)\ \(?(?P<letter>[A-Z]))   # It ripens too late (answer D).
          | (?P<bare_letter>[A-Z]) )                                                 # It is the damson (D).
        [)\]]{1,2} [.!]?$""",
    re.VERBOSE,
)
NAMED_LAST = re.compile(
    r"""(?i: ^ | [,:–—]\ | \b(?:is|be|remains|leaves?|leaving|gives?|matches|supports|favou?rs|choose|chose|pick|select
            |prefer|say|so|thus|therefore|hence|namely|answer\ of
            |stand\ by|(?:go|going|stay|stick|left|agree|aligns?)\ with
            |(?:correspond\w*|points?|switch|closest)\ to|(?:given|described|stated)\ (?:in|by))
            \ (?:only\ |still\ |us\ |us\ with\ )? )
        (?i:answer\ choice|option|choice|answer)\ \(?(?P<letter>[A-Z])\)? [.!]?$    # That leaves option B.""",
    re.VERBOSE,
)
_BEST = r"(?:correct|right|best|most\ (?:accurate|appropriate|comprehensive))"
CALLED_RIGHT = re.compile(
    rf"""(?: ^ | (?i:\b(?:so|thus|therefore|hence|think|believe|conclusion|making),?\ (?:only\ |the\ )?) )
        (?i:option\ |choice\ |answer\ )?\(?(?P<letter>[A-Z])\)?
        (?: \ (?:is|remains|must\ be)\ (?:correct|right|best)(?:\ here)?[.!]?$      # So option B is correct.
          | (?:\ is|\ remains)?\ the\ {_BEST}\b )                                   # ..., making B the best answer.""",
    re.VERBOSE,
)
CHOSEN = re.compile(
    rf"""(?i:\b(?: (?:correct|right|best|final|my)\ (?:option|choice)(?:\ is:?|:)   # The correct option is (B) iron.
                | answer(?:\ to\ th\w+\ question)?\ (?:is|would\ be):? | (?:is|was):?(?=\ \([A-Z]\)\ )
                | the\ {_BEST}\ [^.:;]{{1,120}}?\ (?:is|would\ be):?(?=\ \(?[A-Z]\)|\ option)
                | I(?:\ would|\ will|['’]ll|['’]d)?\ (?:choose|pick|select|go\ with) )
            \ (?:option\ )?) \(?(?P<letter>[A-Z])
    """
    + AS_A_LETTER.replace(" ", r"\ "),
    re.VERBOSE,
)
ANY_OPTION = re.compile(r"(?i:\b(?:options?|choices?|answers?) )\(?([A-Z])\b|(?<!\w)\(?([A-Z])\)")
LONE_LETTER = re.compile(r"(?<![\w'’°-])(?!I\b|^A [a-z]{3})([A-Z])(?![\w'’-])")
CONCLUDES = re.compile(
    r"\b(?:so|thus|therefore|hence|leaves?|leaving|left|correct|right|best|final|conclu\w+|choose|pick|select|go with"
    r"|my answer|stand by|most accurate)\b",
    re.IGNORECASE,
)
REJECTS = re.compile(
    r"""\b(?: wrong|incorrect|mistak\w+|error|rul\w+\ out|eliminat\w+|exclud\w+|reject\w*|discard\w*|dismiss\w*|to\ go
            | unlike|unlikely|instead|rather|trap|distractor|doubt\w*|disagree\w*|nobody|no\ longer )\b
        | (?:^|,)\ ?not\b | \b(?:it|this|that|answer)(?:['’]s\ not|\ is\ not|\ isn['’]t|\ can(?:not|['’]t)\ be)\b""",
    re.VERBOSE | re.IGNORECASE,
)
NOT_ITS_OWN_VIEW = re.compile(
    r"""\b(?: maybe|perhaps|possibly|tempt\w+|consider|next|let['’]s|let\ (?:me|us)|unsure   # It is still weighing it.
            | you|your|agents?|user|verifier|according|claim\w*|says|said                    # Someone else holds it.
            | previous\w*|earlier|initial\w*|original\w*|at\ first|thought|was\ going )\b    # It held it once.""",
    re.VERBOSE | re.IGNORECASE,
)
SUPPOSES = re.compile(r"\b(?:if|unless|whether|suppose)\b", re.IGNORECASE)
NEGATES = re.compile(r"\b(?:not|no|never|cannot|neither|nor|nothing)\b|n['’]t\b", re.IGNORECASE)
MAY_WEAKEN = re.compile(
    r"""\b(?: false|except|than|against|least|worst|weakest|either|might|could|may|example|another
            | they|their|others|some|many|people|students? )\b""",
    re.VERBOSE | re.IGNORECASE,
)
"""These may cast doubt on an option. Before "(answer D)" they are more often part of what the option says."""


def closing_choice(text: str, candidates: Sequence[str], *, has_marked_answer: bool) -> int | None:
    """Return the position of the option that the last sentence plainly chooses.

    A sentence that rejects the option, only weighs it, or reports someone else's view chooses none.

    Args:
        text: The reply, without its thinking.
        candidates: The options' texts, in the order of their letters.
        has_marked_answer: Whether the reply also marks a letter as its answer. A bare "(C)" within a sentence then
            counts for nothing, since it may be a symbol or a numeral.
    """
    letters = LETTERS[: len(candidates)]
    ending = COURTESY.sub("", text.replace("*", "").strip()[-LONGEST_SENTENCE:])
    ending = PLACEHOLDER.sub("", ending)
    if alone := STANDS_ALONE.search(ending):
        return letters.index(alone[1]) if alone[1] in letters else None

    # "The best answer is:" and the line under it are one sentence.
    ending = re.sub(r"(?:(?<= is:)|(?<= be:))\s+(?=[^\n]+$)", " ", ending)
    sentence = SENTENCE_BREAK.split(ending)[-1].strip()
    clause = CLAUSE_BREAK.split(sentence)[-1].strip()
    if sentence.endswith("?") or SUPPOSES.search(sentence) or REJECTS.search(clause) or NOT_ITS_OWN_VIEW.search(clause):
        return None

    letter = _named_letter(_without_option_text(clause, candidates))
    if letter is None and (bracketed := BRACKETED.search(clause)):
        letter = _bracketed_letter(bracketed, has_marked_answer=has_marked_answer)
    if letter is None or letter not in letters:
        return None

    position = letters.index(letter)
    other_letters = set(letters) - {letter}
    if other_letters & set(LONE_LETTER.findall(clause)) or _names_another(clause, candidates, position):
        return None

    # A reply that goes through the options in turn ends on the last of them without choosing it.
    mentioned = {labelled or bare for labelled, bare in ANY_OPTION.findall(text)}
    if other_letters & mentioned and not CONCLUDES.search(sentence):
        return None
    return position


def _bracketed_letter(bracketed: re.Match[str], *, has_marked_answer: bool) -> str | None:
    lead = bracketed.string[: bracketed.start()]
    label = (bracketed["label"] or "").lower()
    if label != "answer" and MAY_WEAKEN.search(lead):
        return None
    if label:
        # An earlier negation can be part of the answer: "The contract is not valid (answer D)."
        return None if NEGATES.search(lead.rpartition(" ")[2]) else bracketed["letter"].upper()

    # "I have changed my mind about (C)" speaks of the option without choosing it.
    is_asserted = not lead.startswith("I ") or CONCLUDES.search(lead)
    is_negated = NEGATES.search(" ".join(lead.split()[-3:]))
    return bracketed["bare_letter"] if is_asserted and not is_negated and not has_marked_answer else None


def _named_letter(clause: str) -> str | None:
    if NEGATES.search(clause) or MAY_WEAKEN.search(clause):
        return None
    named = NAMED_LAST.search(clause) or CALLED_RIGHT.search(clause) or CHOSEN.search(clause)
    return named["letter"] if named else None


def _without_option_text(clause: str, candidates: Sequence[str]) -> str:
    """Return "so it is option A" for "so it is option A: tin"."""
    for letter, candidate in zip(LETTERS, candidates, strict=False):
        before, separator, after = clause.rstrip(".").rpartition(candidate.rstrip(".") or letter)
        if separator and not after and re.search(rf"\b{letter}\)?[:,.]? $", before):
            return before.rstrip(":,. ")
    return clause


def _names_another(clause: str, candidates: Sequence[str], position: int) -> bool:
    """Return whether the clause quotes only other options, as "the coulomb (C)" does where that is option A."""
    quoted = [
        place
        for place, candidate in enumerate(candidates)
        if len(candidate) > 1 and re.search(rf"(?<!\w){re.escape(candidate)}(?!\w)", clause, re.IGNORECASE)
    ]
    return bool(quoted) and position not in quoted
